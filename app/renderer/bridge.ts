import { keepPreviousData, notifyManager, QueryClient, useQuery as useCached } from "@tanstack/react-query";
import { useCallback, useEffect, useRef, useState } from "react";
import type { Bridge, CallInput, CallResults, Failure, PageCallName, Reply } from "../shared/ipc.ts";
import { plainWords } from "../shared/plain-words.ts";
import { toast } from "./shell/app-store.ts";

declare global {
  interface Window {
    holdpoint: Bridge;
  }
}

export async function request<Call extends PageCallName>(
  name: Call,
  input: CallInput<Call>,
): Promise<Reply<CallResults[Call]>> {
  const reply = await (window.holdpoint[name] as (input: unknown) => Promise<Reply<CallResults[Call]>>)(input);
  return reply.ok ? reply : { ok: false, failure: { ...reply.failure, message: plainWords(reply.failure.message) } };
}

export function orToast<Value>(reply: Reply<Value>): Value | undefined {
  if (reply.ok) return reply.value;
  toast("failed", `${reply.failure.message} ${reply.failure.suggested_action}`);
  return undefined;
}

/** For an action: a failure is shown to the person, and gives undefined. */
export async function call<Call extends PageCallName>(
  name: Call,
  input: CallInput<Call>,
): Promise<CallResults[Call] | undefined> {
  return orToast(await request(name, input));
}

interface Query<Value> {
  value: Value | undefined;
  failure: Failure | undefined;
  /** False while what is shown answers an earlier input. */
  current: boolean;
  fetching: boolean;
  refresh(): void;
}

const cache = new QueryClient({
  defaultOptions: {
    queries: {
      // Main answers, so the network's state does not matter, and a refusal is an answer.
      networkMode: "always",
      retry: false,
      refetchOnWindowFocus: false,
      // Answers can be megabytes, which should be neither compared nor kept once nothing shows them.
      structuralSharing: false,
      gcTime: 0,
    },
  },
});
notifyManager.setScheduler(queueMicrotask);

const keyOf = (name: PageCallName, input: unknown): string => JSON.stringify([name, input === null, input]);

/** For an action that returns what a query would, so that the old answer is not shown meanwhile. */
export function setAnswer<Call extends PageCallName>(
  name: Call,
  input: CallInput<Call>,
  value: CallResults[Call],
): void {
  const key = keyOf(name, input);
  cache.setQueryData([key], { key, reply: { ok: true, value } });
}

/** Asks again when `input` or `version` changes, with one question in flight at a time. A null input asks nothing. */
export function useQuery<Call extends PageCallName>(
  name: Call,
  input: CallInput<Call> | null,
  version: unknown = 0,
): Query<CallResults[Call]> {
  const key = keyOf(name, input);
  const [asked, setAsked] = useState({ key, name, input });
  const [refreshes, setRefreshes] = useState(0);
  const { data, isFetching, refetch } = useCached(
    {
      queryKey: [asked.key],
      queryFn: async () => ({ key: asked.key, reply: await request(asked.name, asked.input as CallInput<Call>) }),
      enabled: asked.input !== null,
      placeholderData: keepPreviousData,
    },
    cache,
  );
  // The cache would ask at every change. Waiting for the answer in flight keeps a busy run from flooding main.
  const met = useRef({ version, refreshes });
  useEffect(() => {
    if (isFetching) return;
    const outdated = !Object.is(met.current.version, version) || met.current.refreshes !== refreshes;
    met.current = { version, refreshes };
    if (asked.key !== key) setAsked({ key, name, input });
    else if (outdated && input !== null) void refetch();
  });
  const lastValue = useRef<CallResults[Call]>(undefined);
  if (data?.reply.ok) lastValue.current = data.reply.value;
  return {
    value: input === null ? undefined : lastValue.current,
    failure: data?.reply.ok === false ? data.reply.failure : undefined,
    current: data?.key === key,
    fetching: isFetching,
    refresh: useCallback(() => setRefreshes((count) => count + 1), []),
  };
}

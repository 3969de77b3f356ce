import { useCallback, useEffect, useRef, useState } from "react";
import type { Bridge, CallInput, CallResults, Failure, PageCallName, Reply } from "../shared/ipc.ts";
import { toast } from "./shell/app-store.ts";

declare global {
  interface Window {
    holdpoint: Bridge;
  }
}

export function request<Call extends PageCallName>(
  name: Call,
  input: CallInput<Call>,
): Promise<Reply<CallResults[Call]>> {
  return (window.holdpoint[name] as (input: unknown) => Promise<Reply<CallResults[Call]>>)(input);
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
  refresh(): void;
}

/** Asks again when `input` or `version` changes, with one question in flight at a time. A null input asks nothing. */
export function useQuery<Call extends PageCallName>(
  name: Call,
  input: CallInput<Call> | null,
  version: unknown = 0,
): Query<CallResults[Call]> {
  const key = JSON.stringify([input]);
  const [answer, setAnswer] = useState<{ key: string; value?: CallResults[Call]; failure?: Failure }>({ key: "" });
  const [refreshes, setRefreshes] = useState(0);
  const queue = useRef(Promise.resolve());
  // biome-ignore lint/correctness/useExhaustiveDependencies: `key` stands for `input`, and the counters exist to ask again.
  useEffect(() => {
    if (input === null) return;
    let superseded = false;
    queue.current = queue.current.then(async () => {
      if (superseded) return;
      const reply = await request(name, input);
      setAnswer((before) =>
        reply.ok ? { key, value: reply.value } : { key, value: before.value, failure: reply.failure },
      );
    });
    return () => {
      superseded = true;
    };
  }, [name, key, version, refreshes]);
  const refresh = useCallback(() => setRefreshes((count) => count + 1), []);
  return {
    value: input === null ? undefined : answer.value,
    failure: answer.failure,
    current: answer.key === key,
    refresh,
  };
}

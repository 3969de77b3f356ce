import { useEffect, useState } from "react";
import type { SearchHit, SearchPage, SearchPlace } from "../../../engine/ledger/search/search.ts";
import type { Failure } from "../../shared/ipc.ts";
import { call, request } from "../bridge.ts";

const RETRY_MS = 2000;

interface Search {
  /** Null until the first answer. */
  page: SearchPage | null;
  failure: Failure | null;
  /** Adds the rest of a hit's run after it, or with no hit, earlier runs at the end. */
  more(after?: SearchHit): Promise<void>;
}

/** One text's hits, as far as the person has asked for them. */
export function useSearch(text: string): Search {
  const [page, setPage] = useState<SearchPage | null>(null);
  const [failure, setFailure] = useState<Failure | null>(null);
  useEffect(() => {
    let [timer, left] = [0, false];
    const ask = async (from?: SearchPlace): Promise<void> => {
      const reply = await request("search", { text, from });
      if (left) return;
      if (!reply.ok) return setFailure(reply.failure);
      // A page can end before its first hit.
      if (reply.value.hits.length === 0 && reply.value.next) return ask(reply.value.next);
      setPage(reply.value);
      if (reply.value.indexed < 1) timer = window.setTimeout(() => ask(), RETRY_MS);
    };
    void ask();
    const stopListening = window.holdpoint.onPush((push) => {
      const events = push.type === "events" ? push.events : [];
      const deleted = events.flatMap((event) => (event.kind === "runs_deleted" ? event.run_ids : []));
      if (deleted.length > 0)
        setPage((shown) => shown && { ...shown, hits: shown.hits.filter(({ run_id }) => !deleted.includes(run_id)) });
    });
    return () => {
      left = true;
      clearTimeout(timer);
      stopListening();
    };
  }, [text]);

  const more = async (after?: SearchHit): Promise<void> => {
    const from = after ? after.more : page?.next;
    const added = from && (await call("search", { text, from }));
    if (!added) return;
    // The list may have changed meanwhile, as by a second press.
    setPage((shown) => {
      if (!shown) return shown;
      if (!after) return shown.next === from ? { ...added, hits: [...shown.hits, ...added.hits] } : shown;
      const last = { ...after, more: added.next ?? undefined };
      return { ...shown, hits: shown.hits.flatMap((hit) => (hit === after ? [last, ...added.hits] : hit)) };
    });
  };
  return { page, failure, more };
}

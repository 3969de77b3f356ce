import type { Ledger } from "./ledger.ts";
import type { Reader } from "./store/reader.ts";
import type { Writer } from "./store/writer.ts";
import { StoreThread } from "./thread.ts";

/** How often a watcher looks for other processes' events. Our own are fetched as they are written. */
const POLL_MS = 200;

type Listener = Parameters<Ledger["watch"]>[0];

/** Follows the end of the ledger for one listener. */
function follow(
  tail: (after: number | null) => Promise<ReturnType<Reader["tail"]>>,
  listener: Listener,
): { poke(): void; stop(): void } {
  let position: number | null = null;
  let state: "idle" | "reading" | "again" | "stopped" = "idle";
  const read = async (): Promise<void> => {
    state = "reading";
    // A read that fails is tried again at the next poll.
    const page = await tail(position).catch(() => null);
    if ((state as string) === "stopped") return;
    const again = (state as string) === "again" || page?.more;
    state = "idle";
    position = page?.last ?? position;
    if (page && page.events.length > 0) listener(page.events, page.runs);
    if (again) poke();
  };
  const poke = (): void => {
    if (state === "idle") void read();
    else if (state === "reading") state = "again";
  };
  const timer = setInterval(poke, POLL_MS).unref();
  poke();
  return {
    poke,
    stop() {
      state = "stopped";
      clearInterval(timer);
    },
  };
}

/** Opens, and if need be creates or migrates, the ledger of a data folder. */
export async function openLedger(home: string): Promise<Ledger> {
  const writer = new StoreThread<Writer>(home, "writer");
  const reader = new StoreThread<Reader>(home, "reader");
  // Searches and verification can take seconds, and must hold up neither a run nor the live view.
  const scanner = new StoreThread<Reader>(home, "reader");
  const followers = new Set<ReturnType<typeof follow>>();
  const append = writer.method("append");
  const ledger: Ledger = {
    async append(events) {
      await append(events);
      for (const follower of followers) follower.poke();
    },
    watch(listener) {
      const follower = follow(reader.method("tail"), listener);
      followers.add(follower);
      return () => {
        follower.stop();
        followers.delete(follower);
      };
    },
    reserve: writer.method("reserve"),
    release: writer.method("release"),
    totals: writer.method("totals"),
    standingStop: writer.method("standingStop"),
    recover: writer.method("recover"),
    deleteRuns: writer.method("deleteRuns"),
    runs: reader.method("runs"),
    findRuns: reader.method("findRuns"),
    lastRunOf: reader.method("lastRunOf"),
    view: reader.method("view"),
    controlsAt: reader.method("controlsAt"),
    events: reader.method("events"),
    logIndex: reader.method("logIndex"),
    logEntries: reader.method("logEntries"),
    startedCalls: reader.method("startedCalls"),
    refusals: reader.method("refusals"),
    refusal: reader.method("refusal"),
    decisions: reader.method("decisions"),
    timeline: scanner.method("timeline"),
    search: scanner.method("search"),
    verify: scanner.method("verify"),
    async close() {
      for (const follower of followers) follower.stop();
      await Promise.all([reader.close(), scanner.close()]);
      // Last, so that it can fold the write-ahead log into the database.
      await writer.close();
    },
  };
  try {
    await ledger.recover();
    return ledger;
  } catch (error) {
    await ledger.close();
    throw error;
  }
}

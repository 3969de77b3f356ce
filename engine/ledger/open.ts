import { Thread } from "../core/threads/thread.ts";
import type { StopRecord } from "../policy/stop/state.ts";
import { systemEvent } from "./events.ts";
import { Follower } from "./follower.ts";
import type { Ledger } from "./ledger.ts";
import { ledgerPath } from "./path.ts";
import type { Rehearser } from "./rehearsal-worker.ts";
import type { Reader } from "./store/reader.ts";
import type { Writer } from "./store/writer.ts";

function storeThread<Store>(home: string, role: "writer" | "reader"): Thread<Store> {
  return new Thread({ script: "ledger/worker", argv: [home, role], name: "The ledger", code: "G6_E_LEDGER_FAILED" });
}

const writers = new Set<Thread<Writer>>();

/** Whether this process may hold a ledger's write lock. */
export const isWriting = (): boolean => [...writers].some(({ busy }) => busy);

/** Opens, and if need be creates or migrates, the ledger of a data folder. */
export async function openLedger(home: string): Promise<Ledger> {
  const writer = storeThread<Writer>(home, "writer");
  writers.add(writer);
  const reader = storeThread<Reader>(home, "reader");
  // Searches and verification can take seconds, and must hold up neither a run nor the live view.
  const scanner = storeThread<Reader>(home, "reader");
  // A card waits for this one, so it stands behind no search.
  const tracer = storeThread<Reader>(home, "reader");
  const rehearser = new Thread<Rehearser>({
    script: "ledger/rehearsal-worker",
    argv: [home],
    name: "The rehearsal",
    code: "G6_E_LEDGER_FAILED",
    restarts: true,
  });
  const followers = new Set<Follower>();
  const append = writer.method("append");
  let stop: StopRecord | null = null;
  const ledger: Ledger = {
    async append(events) {
      stop = await append(events);
      for (const follower of followers) follower.wake();
    },
    appendToSystem: (event) => ledger.append([systemEvent(event)]),
    watch(listener) {
      const follower = new Follower(`${ledgerPath(home)}-wal`, reader.method("tail"), listener);
      followers.add(follower);
      return () => {
        follower.stop();
        followers.delete(follower);
      };
    },
    reserve: writer.method("reserve"),
    release: writer.method("release"),
    totals: writer.method("totals"),
    callHistory: writer.method("callHistory"),
    claimCall: writer.method("claimCall"),
    async readStop() {
      stop = await writer.method("readStop")();
      return stop;
    },
    knownStop: () => stop,
    stopReceipt: reader.method("stopReceipt"),
    recover: writer.method("recover"),
    deleteRuns: writer.method("deleteRuns"),
    runs: reader.method("runs"),
    openRuns: reader.method("openRuns"),
    findRuns: reader.method("findRuns"),
    lastRunOf: reader.method("lastRunOf"),
    view: reader.method("view"),
    controlsAt: reader.method("controlsAt"),
    events: reader.method("events"),
    eventLines: reader.method("eventLines"),
    logIndex: reader.method("logIndex"),
    logEntries: reader.method("logEntries"),
    logParts: reader.method("logParts"),
    recap: scanner.method("recap"),
    trace: tracer.method("trace"),
    startedCalls: reader.method("startedCalls"),
    changeEvents: reader.method("changeEvents"),
    batchItems: reader.method("batchItems"),
    earlierItems: reader.method("earlierItems"),
    takenItems: reader.method("takenItems"),
    itemEvents: reader.method("itemEvents"),
    taskEvents: reader.method("taskEvents"),
    parkedRequests: reader.method("parkedRequests"),
    killParked: writer.method("killParked"),
    refusals: reader.method("refusals"),
    refusal: reader.method("refusal"),
    decisions: reader.method("decisions"),
    ruleUses: reader.method("ruleUses"),
    rehearse: rehearser.method("rehearse"),
    drawnPictures: scanner.method("drawnPictures"),
    timeline: scanner.method("timeline"),
    search: scanner.method("search"),
    verify: scanner.method("verify"),
    async close() {
      for (const follower of followers) follower.stop();
      await Promise.all([reader.close("close"), scanner.close("close"), tracer.close("close"), rehearser.close()]);
      // Last, so that it can fold the write-ahead log into the database.
      await writer.close("close");
      writers.delete(writer);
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

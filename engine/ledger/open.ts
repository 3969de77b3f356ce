import { Thread } from "../core/threads/thread.ts";
import type { StopRecord } from "../policy/stop/state.ts";
import { systemEvent } from "./events.ts";
import { Follower } from "./follower.ts";
import { Indexer } from "./indexer.ts";
import type { Ledger } from "./ledger.ts";
import { ledgerPath } from "./path.ts";
import type { Rehearser } from "./rehearsal-worker.ts";
import type { Reader } from "./store/reader.ts";
import type { Writer } from "./store/writer.ts";

function storeThread<Store>(home: string, role: "writer" | "reader"): Thread<Store> {
  return new Thread({ script: "ledger/worker", argv: [home, role], name: "The ledger", code: "G6_E_LEDGER_FAILED" });
}

const writers = new Set<{ busy: boolean }>();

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
  const indexer = new Indexer(home);
  writers.add(indexer.thread);
  const upToDate =
    <Args extends unknown[], Result>(read: (...args: Args) => Promise<Result>) =>
    (...args: Args): Promise<Result> =>
      indexer.catchUp("reports").then(() => read(...args));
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
    async deleteRuns(which, person) {
      // Their spend stays in the reports. But a full disk must not keep a person from making room.
      await indexer.catchUp("reports").catch(() => {});
      const deleted = await writer.method("deleteRuns")(which, person);
      ledger.index().catch(() => {});
      return deleted;
    },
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
    otherAttempts: reader.method("otherAttempts"),
    attemptsAtKeys: reader.method("attemptsAtKeys"),
    takenKeys: reader.method("takenKeys"),
    lastCalls: reader.method("lastCalls"),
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
    async search(text, from) {
      // The page says how much of the ledger it covers.
      const ready = await indexer.readyToSearch().catch(() => false);
      return { ...(await scanner.method("search")(text, from)), ...(ready && { indexed: 1 }) };
    },
    index: () => indexer.all(),
    spendRows: upToDate(scanner.method("spendRows")),
    spendTotals: upToDate(scanner.method("spendTotals")),
    decisionRows: upToDate(scanner.method("decisionRows")),
    countDecisions: upToDate(scanner.method("countDecisions")),
    reportedPlans: upToDate(scanner.method("reportedPlans")),
    suggestRules: upToDate(rehearser.method("suggestRules")),
    verify: scanner.method("verify"),
    async close() {
      for (const follower of followers) follower.stop();
      await Promise.all([
        reader.close("close"),
        scanner.close("close"),
        tracer.close("close"),
        rehearser.close(),
        indexer.thread.close("close"),
      ]);
      // Last, so that it can fold the write-ahead log into the database.
      await writer.close("close");
      writers.delete(writer);
      writers.delete(indexer.thread);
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

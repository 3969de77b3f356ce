import { isDeepStrictEqual } from "node:util";
import { Halt, refusalOf } from "../../core/halt.ts";
import type { Person } from "../../policy/approvals/requests.ts";
import type { Charge, UsageWindow, WindowTotal } from "../../policy/budget/windows.ts";
import { fitsLimit } from "../../policy/gate/decision.ts";
import type { History, HistoryQuery, Repeat } from "../../policy/gate/history.ts";
import type { StopRecord } from "../../policy/stop/state.ts";
import { type NewEvent, type RunEvent, SYSTEM_CHAIN, systemEvent } from "../events.ts";
import { advance, type RunState, startState } from "../folds/summary.ts";
import type { Ledger } from "../ledger.ts";
import { foldBatches } from "./batches.ts";
import { callHistory, enterCall, foldCalls, handCallsBack } from "./calls.ts";
import { chainHash, FIRST_HASH } from "./chain.ts";
import { Db } from "./database.ts";
import { becomeHost, hostIsGone } from "./hosts.ts";
import { forgetRun } from "./indexing.ts";
import { interruption } from "./interruption.ts";
import { killing, parkedRuns } from "./parked.ts";
import { Payers } from "./payers.ts";
import { foldRefusals } from "./refusals.ts";
import { latestStop } from "./stops.ts";
import { foldUsage, forgetOldUsage, release, reserve, totalOf } from "./usage.ts";

interface Head {
  last_seq: number;
  last_hash: string;
  live_host: string | null;
  /** Null for the system chain. */
  state: RunState | null;
}

const hasEnded = (runId: string): Halt =>
  new Halt("G6_E_RUN_ENDED", `The run ${runId} has ended, or is not in the ledger.`);

/** Everything that changes the ledger, and the reads that a run cannot wait behind a search for. */
export class Writer {
  readonly #db: Db;
  readonly #payers: Payers;
  /** The heads of this host's live runs. `#save` notices if another process has written to one. */
  readonly #hosted = new Map<string, Head>();
  /** The latest stop, as of this length of the system chain. */
  #stop: { head: number; record: StopRecord | null } | null = null;
  #host: ReturnType<typeof becomeHost> | null = null;

  constructor(home: string) {
    this.#db = new Db(home, "writer");
    this.#payers = new Payers(this.#db);
  }

  /** Returns the latest stop, so that no effect follows a commit without its process having read it. */
  append(events: readonly NewEvent[]): StopRecord | null {
    this.#db.requireInPlace();
    const write = (): StopRecord | null => {
      try {
        return this.#db.transaction("IMMEDIATE", () => {
          this.#append(events);
          for (const event of events)
            if (event.kind === "stop_engaged")
              this.#append(parkedRuns(this.#db).map((run) => killing(this.#db, run, event.reason, true)));
          return this.readStop();
        });
      } catch (error) {
        // What is kept in memory has moved on, and the database has not.
        this.#hosted.clear();
        this.#stop = null;
        throw error;
      }
    };
    try {
      return write();
    } catch (error) {
      // Another process wrote to one of our runs, as when a person reviews a draft there. Its head is now read afresh.
      if (refusalOf(error).code !== "G6_E_RUN_ENDED") throw error;
      return write();
    }
  }

  reserve(charge: Charge, windows: readonly UsageWindow[]): WindowTotal[] {
    return this.#db.transaction("IMMEDIATE", () => {
      release(this.#db, charge.run_id, charge.item);
      const totals = windows.map((window) => totalOf(this.#db, window));
      reserve(this.#db, this.#payers, charge);
      return totals;
    });
  }

  release(runId: string, item: number): void {
    release(this.#db, runId, item);
  }

  totals(windows: readonly UsageWindow[]): WindowTotal[] {
    return this.#db.transaction("DEFERRED", () => windows.map((window) => totalOf(this.#db, window)));
  }

  callHistory(query: HistoryQuery): History {
    return this.#db.transaction("DEFERRED", () => callHistory(this.#db, query));
  }

  claimCall(query: HistoryQuery, judged: Repeat | null): boolean {
    const { run_id, item, identity, charges } = query;
    return this.#db.transaction("IMMEDIATE", () => {
      const { repeat, spent } = callHistory(this.#db, query);
      const asJudged =
        isDeepStrictEqual(repeat, judged) &&
        charges.every((charge, index) => fitsLimit(charge, spent[index] ?? Infinity));
      if (asJudged) enterCall(this.#db, { run_id, item }, identity, charges, Date.now(), true);
      return asJudged;
    });
  }

  readStop(): StopRecord | null {
    const head =
      this.#db.get<{ last_seq: number }>("SELECT last_seq FROM runs WHERE run_id = ?", SYSTEM_CHAIN)?.last_seq ?? 0;
    if (this.#stop?.head !== head) this.#stop = { head, record: latestStop(this.#db) };
    return this.#stop.record;
  }

  recover(): string[] {
    const db = this.#db;
    const hosts = db.all<{ id: string }>("SELECT DISTINCT live_host id FROM runs WHERE live_host IS NOT NULL");
    const gone = hosts.filter(({ id }) => id !== this.#host?.id && hostIsGone(db.home, id));
    return gone.flatMap(({ id }) =>
      db.transaction("IMMEDIATE", () =>
        db
          .all<{ run_id: string; state: string }>("SELECT run_id, state FROM runs WHERE live_host = ?", id)
          .map(({ run_id, state }) => {
            this.#append(interruption(db, JSON.parse(state)));
            return run_id;
          }),
      ),
    );
  }

  killParked(runId: string, reason: string): boolean {
    return this.#db.transaction("IMMEDIATE", () => {
      const run = parkedRuns(this.#db).find(({ run_id }) => run_id === runId);
      if (run) this.#append([killing(this.#db, run, reason, false)]);
      return run !== undefined;
    });
  }

  deleteRuns(which: Parameters<Ledger["deleteRuns"]>[0], person: Person): string[] {
    const db = this.#db;
    const [chosen, value] =
      "before" in which
        ? ["state ->> '$.summary.finished_at' < ?", which.before]
        : ["run_id IN (SELECT value FROM json_each(?))", JSON.stringify(which.run_ids)];
    const found = db.all<{ run_id: string }>(
      `SELECT run_id FROM runs WHERE live_host IS NULL AND state IS NOT NULL AND ${chosen} ORDER BY id DESC`,
      value,
    );
    // One transaction each, so that other hosts never wait long for the lock.
    const deleted = found.filter(({ run_id }) => db.transaction("IMMEDIATE", () => this.#delete(run_id, person)));
    forgetOldUsage(db);
    return deleted.map(({ run_id }) => run_id);
  }

  close(): void {
    this.#db.close();
    this.#host?.release();
  }

  #delete(runId: string, person: Person): boolean {
    const { continued_by: next, continues } = this.#headOf(runId).state?.summary ?? {};
    // A later run leans on this one to know which calls must not be repeated.
    if (next && this.#headOf(next).state) return false;
    if (continues) handCallsBack(this.#db, runId, continues);
    forgetRun(this.#db, runId);
    for (const table of ["events", "refusals", "call_counts", "batch_items", "runs"])
      this.#db.run(`DELETE FROM ${table} WHERE run_id = ?`, runId);
    this.#append([systemEvent({ kind: "runs_deleted", run_ids: [runId], ...person })]);
    return true;
  }

  #append(events: readonly NewEvent[]): void {
    const db = this.#db;
    const heads = new Map<string, { head: Head; savedSeq: number }>();
    for (const added of events) {
      const { run_id, kind, node_id, item, at } = added;
      const head = heads.get(run_id)?.head ?? this.#hosted.get(run_id) ?? this.#headOf(run_id);
      if (!heads.has(run_id)) heads.set(run_id, { head, savedSeq: head.last_seq });
      const event = { ...added, seq: head.last_seq + 1 } as RunEvent;
      const body = JSON.stringify(event);
      head.last_seq = event.seq;
      head.last_hash = chainHash(head.last_hash, body);
      db.run(
        "INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
        run_id,
        event.seq,
        kind,
        node_id,
        item,
        at,
        head.last_hash,
        body,
      );
      if (run_id !== SYSTEM_CHAIN) this.#fold(head, event);
    }
    for (const [runId, { head, savedSeq }] of heads) this.#save(runId, head, savedSeq);
  }

  #save(runId: string, head: Head, savedSeq: number): void {
    const db = this.#db;
    const { last_seq, last_hash, live_host } = head;
    const isHosted = live_host === this.#host?.id;
    if (savedSeq === 0) db.run("INSERT INTO runs (run_id, last_seq, last_hash) VALUES (?, 0, '')", runId);
    const moveOn = "UPDATE runs SET last_seq = ?, last_hash = ?, state = ? WHERE run_id = ? AND last_seq = ?";
    // Another process ends a run whose lock file has gone. Writing on from the head in memory would fork its chain.
    if (db.run(moveOn, last_seq, last_hash, head.state && JSON.stringify(head.state), runId, savedSeq) === 0)
      throw hasEnded(runId);
    // Naming live_host at every step would write its index again.
    if (isHosted && this.#hosted.has(runId)) return;
    db.run("UPDATE runs SET live_host = ? WHERE run_id = ?", live_host, runId);
    if (isHosted) this.#hosted.set(runId, head);
    else this.#hosted.delete(runId);
  }

  #fold(head: Head, event: RunEvent): void {
    if (event.kind === "run_started" && head.state === null) {
      this.#host ??= becomeHost(this.#db.home);
      head.live_host = this.#host.id;
      head.state = startState(event);
      if (event.continues) this.#claim(event.continues, event.run_id);
      return;
    }
    const isAnswer = event.kind === "call_settled" || event.kind === "draft_reviewed";
    const killsParked = event.kind === "run_finished" && event.receipt && head.state?.summary.code === "G6_E_PARKED";
    const mayFollowEnd =
      isAnswer || killsParked || ["files_changed", "undo_started", "undo_finished"].includes(event.kind);
    if (head.state === null || (head.live_host === null && !mayFollowEnd)) throw hasEnded(event.run_id);
    if (isAnswer) this.#refuseSecondAnswer(event);
    foldUsage(this.#db, this.#payers, event);
    foldRefusals(this.#db, event, head.state.open[event.item ?? 0]?.seq);
    foldCalls(this.#db, event, head.state.summary.source);
    foldBatches(this.#db, event);
    advance(head.state, event);
    if (event.kind === "run_finished") head.live_host = null;
  }

  /** In the transaction, so that neither a double click nor two windows can record two answers. */
  #refuseSecondAnswer({ run_id, kind, node_id, item, seq }: RunEvent): void {
    const earlier = "SELECT 1 FROM events WHERE run_id = ? AND seq < ? AND kind = ? AND node_id IS ? AND item IS ?";
    if (this.#db.get(earlier, run_id, seq, kind, node_id, item))
      throw new Halt("G6_E_REQUEST_CLOSED", "This has been answered already, and the first answer stands.");
  }

  /** In the transaction that starts the new run, so that two processes cannot both continue one run. */
  #claim(earlier: string, runId: string): void {
    if (this.#headOf(earlier).state?.summary.status === "killed")
      throw new Halt("G6_E_CANNOT_CONTINUE", "A killed run cannot be continued.", "Start a new run.");
    const claimed = this.#db.run(
      `UPDATE runs SET state = json_set(state, '$.summary.continued_by', ?)
       WHERE run_id = ? AND NOT EXISTS (SELECT 1 FROM runs later WHERE later.run_id = runs.state ->> '$.summary.continued_by')`,
      runId,
      earlier,
    );
    if (claimed === 0)
      throw new Halt("G6_E_CANNOT_CONTINUE", "That run has been continued already.", "Continue the later run instead.");
  }

  #headOf(runId: string): Head {
    const row = this.#db.get<Omit<Head, "state"> & { state: string | null }>(
      "SELECT last_seq, last_hash, live_host, state FROM runs WHERE run_id = ?",
      runId,
    );
    return row
      ? { ...row, state: JSON.parse(row.state ?? "null") }
      : { last_seq: 0, last_hash: FIRST_HASH, live_host: null, state: null };
  }
}

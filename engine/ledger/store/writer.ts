import { Halt } from "../../policy/halt.ts";
import type { Person } from "../../policy/requests.ts";
import { type EventOf, type NewEvent, type RunEvent, SYSTEM_CHAIN } from "../events.ts";
import { advance, type RunState, startState } from "../folds/summary.ts";
import type { Charge, Ledger, UsageWindow, WindowTotal } from "../ledger.ts";
import { chainHash, FIRST_HASH } from "./chain.ts";
import { Db } from "./database.ts";
import { becomeHost, hostIsGone } from "./hosts.ts";
import { interruption } from "./interruption.ts";
import { foldRefusals } from "./refusals.ts";
import { foldUsage, forgetOldUsage, release, reserve, totalOf } from "./usage.ts";

interface Head {
  last_seq: number;
  last_hash: string;
  live_host: string | null;
  /** Null for the system chain. */
  state: RunState | null;
}

/** Everything that changes the ledger, and the reads that a run cannot wait behind a search for. */
export class Writer {
  readonly #db: Db;
  readonly #starts = new Map<string, EventOf<"run_started">>();
  #host: ReturnType<typeof becomeHost> | null = null;

  constructor(home: string) {
    this.#db = new Db(home, "writer");
  }

  append(events: readonly NewEvent[]): void {
    this.#db.transaction("IMMEDIATE", () => this.#append(events));
  }

  reserve(charge: Charge, windows: readonly UsageWindow[]): WindowTotal[] {
    return this.#db.transaction("IMMEDIATE", () => {
      release(this.#db, charge.run_id, charge.item);
      const totals = windows.map((window) => totalOf(this.#db, window));
      reserve(this.#db, this.#startOf(charge.run_id), charge);
      return totals;
    });
  }

  release(runId: string, item: number): void {
    release(this.#db, runId, item);
  }

  totals(windows: readonly UsageWindow[]): WindowTotal[] {
    return this.#db.transaction("DEFERRED", () => windows.map((window) => totalOf(this.#db, window)));
  }

  standingStop(): EventOf<"stop_engaged"> | null {
    const [last] = this.#db.events(
      "WHERE run_id = ? AND kind IN ('stop_engaged', 'rearmed') ORDER BY seq DESC LIMIT 1",
      SYSTEM_CHAIN,
    );
    return last?.kind === "stop_engaged" ? last : null;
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
    const next = this.#headOf(runId).state?.summary.continued_by;
    // A later run leans on this one to know which calls must not be repeated.
    if (next && this.#headOf(next).state) return false;
    for (const table of ["events", "refusals", "runs"]) this.#db.run(`DELETE FROM ${table} WHERE run_id = ?`, runId);
    this.#append([
      {
        kind: "runs_deleted",
        run_ids: [runId],
        ...person,
        run_id: SYSTEM_CHAIN,
        at: Date.now(),
        node_id: null,
        item: null,
      },
    ]);
    return true;
  }

  #append(events: readonly NewEvent[]): void {
    const db = this.#db;
    const heads = new Map<string, Head>();
    for (const added of events) {
      const { run_id, kind, node_id, item, at } = added;
      const head = heads.get(run_id) ?? this.#headOf(run_id);
      heads.set(run_id, head);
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
    for (const [run_id, head] of heads) {
      db.run(
        `INSERT INTO runs VALUES (NULL, @run_id, @last_seq, @last_hash, @live_host, @state) ON CONFLICT (run_id)
         DO UPDATE SET last_seq = @last_seq, last_hash = @last_hash, live_host = @live_host, state = @state`,
        { ...head, run_id, state: head.state && JSON.stringify(head.state) },
      );
    }
  }

  #fold(head: Head, event: RunEvent): void {
    if (event.kind === "run_started" && head.state === null) {
      this.#host ??= becomeHost(this.#db.home);
      head.live_host = this.#host.id;
      head.state = startState(event);
      if (event.continues) this.#claim(event.continues, event.run_id);
      return;
    }
    const afterwards = event.kind === "call_settled" || event.kind === "draft_reviewed";
    if (head.state === null || (head.live_host === null && !afterwards)) {
      throw new Halt("G6_E_RUN_ENDED", `The run ${event.run_id} has ended, or is not in the ledger.`);
    }
    foldUsage(this.#db, event, () => this.#startOf(event.run_id));
    foldRefusals(this.#db, event, head.state.open[event.item ?? 0]?.seq);
    advance(head.state, event);
    if (event.kind !== "run_finished") return;
    head.live_host = null;
    this.#starts.delete(event.run_id);
  }

  /** In the transaction that starts the new run, so that two processes cannot both continue one run. */
  #claim(earlier: string, runId: string): void {
    const claimed = this.#db.run(
      `UPDATE runs SET state = json_set(state, '$.summary.continued_by', ?)
       WHERE run_id = ? AND state ->> '$.summary.continued_by' IS NULL`,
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

  #startOf(runId: string): EventOf<"run_started"> {
    const started =
      this.#starts.get(runId) ?? this.#db.events<EventOf<"run_started">>("WHERE run_id = ? AND seq = 1", runId)[0];
    if (!started) throw new Halt("G6_E_RUN_UNKNOWN", `The run ${runId} is not in the ledger.`);
    this.#starts.set(runId, started);
    return started;
  }
}

import { watch } from "node:fs";
import { Halt, messageOf } from "../../core/halt.ts";
import type { Person } from "../approvals/requests.ts";
import type { StopEvent } from "../events.ts";
import { KillSwitch } from "./kill-switch.ts";
import { REARM_PHRASE, type StopRecord, type StopState } from "./state.ts";
import { readStopFile, removeStopFile } from "./stop-file.ts";
import { writeStopFile } from "./write-stop-file.ts";

const FILE_POLL_MS = 40;
const LEDGER_POLL_MS = 2000;
/** A gap this long between two polls means that the process was suspended, and may have missed the file altogether. */
const SUSPENDED_MS = 200;

/** What the kill switch needs of the ledger. */
export interface StopStore {
  /** Reads the latest stop afresh. */
  readStop(): Promise<StopRecord | null>;
  /** The latest stop as of this process's last read or commit, since every commit reads it too. */
  knownStop(): StopRecord | null;
  appendToSystem(event: StopEvent): Promise<void>;
}

/** The global kill switch of one process: its latch, the STOP file and the ledger's record. */
export class Stop {
  readonly #home: string;
  readonly #ledger: StopStore | null;
  readonly #onChange: (reason: string | null) => void;
  readonly #ledgerPoll: NodeJS.Timeout;
  readonly #guarded = new Set<AbortController>();
  #stopWatching = (): void => {};
  #switch = new KillSwitch();
  #canRearm = false;
  /** Stops up to this one were lifted before this process was armed. Any later one latches it, even if it was lifted too. */
  #armedAfter = Infinity;
  #fileReason: string | null = null;
  #announced = "";
  #recorded: Promise<void> = Promise.resolve();

  /** `onChange` is called in the same tick as the latch, with the reason. For any other change of state it gets null. */
  constructor(home: string, ledger: StopStore | null, onChange: (reason: string | null) => void) {
    this.#home = home;
    this.#ledger = ledger;
    this.#onChange = onChange;
    this.#ledgerPoll = setInterval(() => this.#refresh(), LEDGER_POLL_MS).unref();
    this.watchStopFile({ busy: false });
  }

  /** While work runs the file is polled, since some file systems send no change events. An idle process relies on them. */
  watchStopFile({ busy }: { busy: boolean }): void {
    this.#stopWatching();
    const look = (suspended: boolean): void => {
      const before = this.#fileReason;
      this.refusalNow();
      // The file goes last in a re-arming, so the ledger then has news.
      if (suspended || before !== this.#fileReason) this.#refresh();
    };
    const poll = (): void => {
      let last = Date.now();
      const timer = setInterval(() => {
        look(Date.now() - last > SUSPENDED_MS);
        last = Date.now();
      }, FILE_POLL_MS).unref();
      this.#stopWatching = () => clearInterval(timer);
    };
    try {
      if (busy) poll();
      else {
        const watcher = watch(this.#home, { persistent: false }, (_change, name) => look(name === "STOP")).once(
          "error",
          poll,
        );
        this.#stopWatching = () => watcher.close();
      }
    } catch {
      poll();
    }
  }

  /** Only a stop that was already there when this process opened can be lifted by it. */
  async inherit(): Promise<void> {
    const fromEnvironment = process.env.G6_STOP?.trim();
    if (fromEnvironment) this.#latch(`G6_STOP is set (${fromEnvironment})`);
    const record = await this.#ledger?.readStop();
    this.#armedAfter = record ? record.seq - Number(record.rearmed === null) : 0;
    this.#canRearm = this.refusalNow() !== null && !fromEnvironment;
  }

  get state(): StopState {
    const { engaged } = this.#switch;
    const record = this.#ledger?.knownStop() ?? null;
    const inLedger = record?.rearmed === null ? record : null;
    const standing = inLedger !== null || this.#fileReason !== null;
    // The switch may have been pressed again since it latched here.
    const { reason = "", at = null } = (engaged && inLedger) ?? engaged ?? {};
    const rearmed = engaged && !standing && record && record.seq > this.#armedAfter ? record.rearmed : null;
    return { engaged: engaged !== null, standing, reason, at, can_rearm: this.#canRearm, rearmed };
  }

  /** Why nothing may start, looking afresh at the file and the ledger. */
  async refusal(): Promise<Halt | null> {
    await this.#ledger?.readStop();
    return this.refusalNow();
  }

  /** The same, from the file and from what the last commit read. */
  refusalNow(): Halt | null {
    this.#fileReason = readStopFile(this.#home);
    const record = this.#ledger?.knownStop() ?? null;
    const lifted = record?.rearmed && record.seq > this.#armedAfter && this.#fileReason === null;
    if (lifted && this.#canRearm) this.#arm(record);
    if (record && (record.rearmed === null || record.seq > this.#armedAfter)) this.#latch(record.reason, record.at);
    if (this.#fileReason !== null && !this.#switch.engaged) {
      this.#latch(this.#fileReason);
      // A STOP file that was made by hand gets into the ledger this way. If that fails, the file still holds.
      this.#record(this.#fileReason).catch(() => {});
    }
    this.#announce();
    const { engaged } = this.#switch;
    const advice = "To run again, restart Holdpoint and re-arm it, or run holdpoint rearm at a terminal.";
    const restart = "It was re-armed since. Restart this Holdpoint to run again.";
    return (
      engaged &&
      new Halt("G6_E_STOPPED", `The kill switch is engaged: ${engaged.reason}`, this.state.rearmed ? restart : advice)
    );
  }

  /** For work outside any run. It does not start under a stop, and its signal aborts at one. */
  async guard<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const refusal = await this.refusal();
    if (refusal) throw refusal;
    const abort = new AbortController();
    const poll = setInterval(() => this.refusalNow(), FILE_POLL_MS).unref();
    this.#guarded.add(abort);
    try {
      return await work(abort.signal);
    } finally {
      clearInterval(poll);
      this.#guarded.delete(abort);
    }
  }

  /** Kills first and writes afterwards, so that no disk can hold it up. Resolves with what could not be written. */
  async engage(reason: string): Promise<string[]> {
    this.#latch(reason);
    const faults: string[] = [];
    try {
      writeStopFile(this.#home, reason);
    } catch (error) {
      faults.push(`The STOP file could not be written: ${messageOf(error)}`);
    }
    await this.#record(reason).catch((error: unknown) => faults.push(messageOf(error)));
    this.refusalNow();
    return faults;
  }

  async rearm(confirmation: string, person: Person): Promise<void> {
    if (!this.#canRearm) {
      const why = this.#switch.engaged
        ? "The kill switch is one-way for this process."
        : "The kill switch is not engaged.";
      throw new Halt("G6_E_STOPPED", why, "Restart Holdpoint, without G6_STOP, to re-arm it.");
    }
    if (confirmation.trim().toLowerCase() !== REARM_PHRASE)
      throw new Halt("G6_E_INPUT_VALIDATION", `Type ${REARM_PHRASE} to confirm.`);
    // The stop must be on record before it is lifted, or a suspended run would never learn of it.
    await this.#record(this.state.reason);
    await this.#append({ kind: "rearmed", ...person });
    removeStopFile(this.#home);
    this.refusalNow();
  }

  async close(): Promise<void> {
    clearInterval(this.#ledgerPoll);
    for (const work of this.#guarded) work.abort(new Halt("G6_E_INTERRUPTED", "Holdpoint is closing."));
    this.#stopWatching();
    await this.#recorded.catch(() => {});
  }

  #arm({ seq }: StopRecord): void {
    this.#canRearm = false;
    this.#armedAfter = seq;
    this.#switch = new KillSwitch();
  }

  #latch(reason: string, at?: number): void {
    if (this.#switch.engaged) return;
    this.#switch.engage(reason, at);
    for (const work of this.#guarded) work.abort(new Halt("G6_E_STOPPED", `The kill switch is engaged: ${reason}`));
    this.#onChange(reason);
  }

  #announce(): void {
    const state = this.#switch.engaged ? JSON.stringify(this.state) : "";
    if (state === this.#announced) return;
    this.#announced = state;
    this.#onChange(null);
  }

  /** A ledger that cannot be read shows at the next write. */
  #refresh(): void {
    this.refusal().catch(() => {});
  }

  #record(reason: string): Promise<void> {
    const write = async (): Promise<void> => {
      if ((await this.#ledger?.readStop())?.rearmed !== null) await this.#append({ kind: "stop_engaged", reason });
    };
    this.#recorded = this.#recorded.then(write, write);
    return this.#recorded;
  }

  async #append(body: StopEvent): Promise<void> {
    if (!this.#ledger) throw new Halt("G6_E_LEDGER_FAILED", "The ledger is not open, so this cannot be recorded.");
    await this.#ledger.appendToSystem(body);
  }
}

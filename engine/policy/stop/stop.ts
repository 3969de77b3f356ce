import { watch } from "node:fs";
import { Halt, messageOf } from "../../core/halt.ts";
import type { Person } from "../approvals/requests.ts";
import type { StopEvent } from "../events.ts";
import { KillSwitch } from "./kill-switch.ts";
import { REARM_PHRASE, type StopState } from "./state.ts";
import { readStopFile, removeStopFile, writeStopFile } from "./stop-file.ts";

const FILE_POLL_MS = 40;
const LEDGER_POLL_MS = 2000;

/** What the kill switch needs of the ledger. */
export interface StopStore {
  /** The stop that no re-arming has followed. */
  standingStop(): Promise<{ reason: string; at: number } | null>;
  appendToSystem(event: StopEvent): Promise<void>;
}

/** The global kill switch of one process: its latch, the STOP file and the ledger's record. */
export class Stop {
  readonly receipts: StopState["receipts"] = [];
  readonly #home: string;
  readonly #ledger: StopStore | null;
  readonly #onChange: (reason: string | null) => void;
  readonly #ledgerPoll: NodeJS.Timeout;
  #stopWatching = (): void => {};
  #switch = new KillSwitch();
  #canRearm = false;
  #recorded: Promise<void> = Promise.resolve();

  /** `onChange` is called in the same tick as the latch, with the reason, or with null after a re-arming. */
  constructor(home: string, ledger: StopStore | null, onChange: (reason: string | null) => void) {
    this.#home = home;
    this.#ledger = ledger;
    this.#onChange = onChange;
    this.#ledgerPoll = setInterval(() => this.refusal().catch(() => {}), LEDGER_POLL_MS).unref();
    this.watchStopFile({ busy: false });
  }

  /** While work runs the file is polled, since some file systems send no change events. An idle process relies on them. */
  watchStopFile({ busy }: { busy: boolean }): void {
    this.#stopWatching();
    const poll = (): void => {
      const timer = setInterval(() => this.#readFile(), FILE_POLL_MS).unref();
      this.#stopWatching = () => clearInterval(timer);
    };
    try {
      if (busy) poll();
      else {
        const watcher = watch(this.#home, { persistent: false }, () => this.#readFile()).once("error", poll);
        this.#stopWatching = () => watcher.close();
      }
    } catch {
      poll();
    }
  }

  /** Only a stop that was already there when this process opened can be lifted by it. */
  async inherit(): Promise<void> {
    const fromEnvironment = process.env.G6_STOP?.trim();
    if (fromEnvironment) return this.#latch(`G6_STOP is set (${fromEnvironment})`);
    await this.#readLedger();
    this.#readFile();
    this.#canRearm = this.#switch.engaged !== null;
  }

  get state(): StopState {
    const { engaged } = this.#switch;
    return {
      engaged: engaged !== null,
      reason: engaged?.reason ?? "",
      at: engaged?.at ?? null,
      can_rearm: this.#canRearm,
      receipts: this.receipts,
    };
  }

  /** Why nothing may start, looking afresh at the file and the ledger. */
  async refusal(): Promise<Halt | null> {
    await this.#readLedger();
    return this.refusalNow();
  }

  refusalNow(): Halt | null {
    this.#readFile();
    const { engaged } = this.#switch;
    const advice = "To run again, restart Holdpoint and re-arm it, or run holdpoint rearm at a terminal.";
    return engaged && new Halt("G6_E_STOPPED", `The kill switch is engaged: ${engaged.reason}`, advice);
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
    await this.#recorded.catch(() => {});
    await this.#append({ kind: "rearmed", ...person });
    removeStopFile(this.#home);
    this.#canRearm = false;
    this.#switch = new KillSwitch();
    this.#onChange(null);
  }

  async close(): Promise<void> {
    clearInterval(this.#ledgerPoll);
    this.#stopWatching();
    await this.#recorded.catch(() => {});
  }

  #latch(reason: string, at?: number): void {
    if (this.#switch.engaged) return;
    this.#switch.engage(reason, at);
    this.#onChange(reason);
  }

  #readFile(): void {
    const reason = this.#switch.engaged ? null : readStopFile(this.#home);
    if (reason === null) return;
    this.#latch(reason);
    // A STOP file that was made by hand gets into the ledger this way. If that fails, the file still holds.
    this.#record(reason).catch(() => {});
  }

  async #readLedger(): Promise<void> {
    const standing = this.#switch.engaged ? null : await this.#ledger?.standingStop();
    if (standing) this.#latch(standing.reason, standing.at);
  }

  #record(reason: string): Promise<void> {
    const write = async (): Promise<void> => {
      if (!(await this.#ledger?.standingStop())) await this.#append({ kind: "stop_engaged", reason });
    };
    this.#recorded = this.#recorded.then(write, write);
    return this.#recorded;
  }

  async #append(body: StopEvent): Promise<void> {
    if (!this.#ledger) throw new Halt("G6_E_LEDGER_FAILED", "The ledger is not open, so this cannot be recorded.");
    await this.#ledger.appendToSystem(body);
  }
}

import { EventEmitter } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { Halt, refusalOf } from "../core/halt.ts";
import type { FollowUp, NewEvent, StreamChunk } from "../ledger/events.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { openLedger } from "../ledger/open.ts";
import { planKeyOf, titleOf } from "../plan/leaves.ts";
import type { Plan } from "../plan/load.ts";
import { ApprovalDesk, type AskPerson } from "../policy/approvals/desk.ts";
import { Grants } from "../policy/approvals/grants.ts";
import type { Person } from "../policy/approvals/requests.ts";
import { Stop } from "../policy/stop/stop.ts";
import { CurrentSettings } from "../settings/current.ts";
import { dataFolder } from "../settings/data-folder.ts";
import type { Vault } from "../tools/mcp/secrets.ts";
import { Webhooks } from "../webhooks/webhooks.ts";
import { type KeyLookup, keyFromEnvironment } from "./choose-model.ts";
import { concludeFromRefusal } from "./conclusion.ts";
import { Continuation } from "./continuing/continuation.ts";
import { readEarlier } from "./continuing/earlier.ts";
import { redoneWords } from "./continuing/forecast.ts";
import { removeLeftCopies } from "./leaf/input-copies.ts";
import type { Objection } from "./leaf/run-agent.ts";
import { type Finished, LiveRun, type RunSetup, type RunStart } from "./live-run.ts";
import { type Preparation, prepare, type RunChoices } from "./preparation.ts";
import type { RunProgram } from "./program.ts";
import { walk } from "./walk.ts";

const REWRITE_MS = 1000;

export interface EngineOptions {
  host: RunStart["host"];
  home?: string;
  /** The data folder's ledger, for a host that began to open it early. */
  ledger?: Promise<Ledger>;
  keyOf?: KeyLookup;
  /** Holds MCP servers' secrets. */
  vault?: Vault;
  /** The app answers at its own desk. Any other host has nobody to ask without this. */
  askPerson?: AskPerson;
  /** Whether a plan's run that reaches a ceiling asks for a higher one. Otherwise it ends, blocked. */
  asksAtCeilings?: boolean;
  /** For leaves whose agent is a program. */
  runProgram?: RunProgram;
}

export interface StartOptions extends RunChoices {
  acceptGaps?: boolean;
  continues?: string | null;
  /** Parks the run at a request or a ceiling that nobody is there for. */
  park?: boolean;
  /** For a run that goes on because a card was answered, which is no wish to try a batch's failed items again. */
  keepsFailed?: boolean;
  /** A further request, on the draft of the run that it continues. */
  followUp?: FollowUp;
  /** Starts in step mode, at this person's wish. */
  pausedBy?: Person;
  objection?: Objection;
  /** Hears each event as it is recorded, which is before it is durable. */
  onEvent?: (event: NewEvent) => void;
}

interface Beginning extends Pick<StartOptions, "onEvent"> {
  /** What this records is in the run's first commit, so that no early end can lose it. */
  open?: (run: LiveRun) => void;
}

/** One process's runs, with the ledger, the desk and the kill switch that they share. */
export class Engine extends EventEmitter<{ change: []; stream: [StreamChunk] }> {
  readonly home: string;
  readonly runs = new Map<string, LiveRun>();
  readonly desk: ApprovalDesk;
  readonly grants = new Grants(() => this.emit("change"));
  readonly stop: Stop;
  readonly settings: CurrentSettings;
  readonly webhooks: Webhooks;
  /** Why the ledger could not be opened, or why its last write failed. */
  ledgerProblem: Halt | null;
  readonly #ledger: Ledger | Halt;
  readonly #options: EngineOptions;
  #closing = false;

  /** It opens even where the ledger does not, since the kill switch must work regardless. */
  static async open(options: EngineOptions): Promise<Engine> {
    const home = options.home ?? dataFolder();
    const ledger = await (options.ledger ?? openLedger(home)).catch((error: unknown) =>
      Halt.of(refusalOf(error, "G6_E_LEDGER_FAILED")),
    );
    const engine = new Engine(options, home, ledger);
    await engine.stop.inherit().catch((error: unknown) => engine.#failed(Halt.of(refusalOf(error))));
    if (!(ledger instanceof Halt)) void removeLeftCopies(home, ledger).catch(() => {});
    return engine;
  }

  private constructor(options: EngineOptions, home: string, ledger: Ledger | Halt) {
    super();
    this.setMaxListeners(0);
    this.home = home;
    this.settings = new CurrentSettings(home);
    this.webhooks = new Webhooks(this.settings, options.host === "cli" ? console.error : undefined);
    this.#options = options;
    this.#ledger = ledger;
    this.ledgerProblem = ledger instanceof Halt ? ledger : null;
    const nobody: AskPerson = async () => null;
    this.desk = new ApprovalDesk(
      () => this.emit("change"),
      options.askPerson ?? (options.host === "app" ? undefined : nobody),
    );
    this.stop = new Stop(home, ledger instanceof Halt ? null : ledger, (reason) => {
      if (reason !== null) for (const run of this.runs.values()) run.kill(reason, true);
      this.emit("change");
    });
  }

  get ledger(): Ledger {
    if (this.#ledger instanceof Halt) throw this.#ledger;
    return this.#ledger;
  }

  /** What a dry run needs to know of the way in which this process would do the run. */
  get manner(): Pick<EngineOptions, "vault" | "asksAtCeilings"> {
    const { vault, asksAtCeilings } = this.#options;
    return { vault, asksAtCeilings };
  }

  /** Why no run may start, whatever its plan. */
  async refusal(): Promise<Halt | null> {
    return (await this.stop.refusal()) ?? (this.#ledger instanceof Halt ? this.#ledger : null);
  }

  async prepare(plan: Plan, { continues, model, tools, drop, followUp }: StartOptions = {}): Promise<Preparation> {
    const earlier = continues ? await readEarlier(this.ledger, continues, followUp) : null;
    return prepare(plan, this.home, { model, tools, drop, earlier }, this.#options.keyOf, this.#options.vault);
  }

  /** Resolves once the run is on record. Throws when it may not start. */
  async start(
    preparation: Preparation,
    options: StartOptions = {},
  ): Promise<{ run: LiveRun; finished: Promise<Finished> }> {
    const { frozen: plan, leaves, settings, model, files, toolbox, gaps, obstacles } = preparation;
    const { pausedBy, onEvent, park = false, followUp, keepsFailed, objection } = options;
    const refusal = (await this.stop.refusal()) ?? obstacles[0] ?? (gaps && !options.acceptGaps ? Halt.of(gaps) : null);
    if (refusal || !model || !files) throw refusal;
    const resumesScript = preparation.sameModel;
    // A caller may name the earlier run only here, and not when it prepared.
    const continuation =
      options.continues && !preparation.continuation.earlier
        ? new Continuation(await readEarlier(this.ledger, options.continues, followUp), plan.nodes, options.drop)
        : preparation.continuation;
    const continues = continuation.earlier?.run_ids ?? [];
    if (followUp) continuation.requireConversation(leaves, files);
    const run = await this.begin(
      {
        title: titleOf(plan.spec),
        source: "plan",
        plan,
        plan_key: planKeyOf(plan),
        model: model.info,
        model_origin: model.origin,
        continues: continues.at(-1) ?? null,
        ...(followUp && { follow_up: followUp }),
      },
      { leaves, settings, continues, parks: park, asksAtCeilings: park || this.#options.asksAtCeilings },
      {
        onEvent,
        open(opened) {
          if (pausedBy) opened.steering.apply({ type: "pause" }, pausedBy);
          continuation.carryInto(opened);
        },
      },
    );
    for (const message of redoneWords(continuation.forecast(leaves, files)))
      run.record(null, { kind: "notice", level: "warning", message });
    const { runProgram, keyOf = keyFromEnvironment } = this.#options;
    const programs = runProgram && { run: runProgram, keyOf };
    return {
      run,
      finished: walk(
        { run, model, resumesScript, settings, files, toolbox, continuation, keepsFailed, programs, objection },
        leaves,
      ),
    };
  }

  /** Puts a run on record, under the kill switch. Whoever calls this must finish it. */
  async begin(
    start: Omit<RunStart, "host" | "policy">,
    setup: RunSetup,
    { onEvent = () => {}, open }: Beginning = {},
  ): Promise<LiveRun> {
    // A process that was suspended may know nothing yet of a stop.
    if (!this.#closing) await this.stop.refusal();
    const refusal = this.#closing ? new Halt("G6_E_INTERRUPTED", "Holdpoint is closing.") : this.stop.refusalNow();
    if (refusal) throw refusal;
    const run = new LiveRun({ ...start, host: this.#options.host, policy: setup.settings.policy }, setup, {
      ledger: this.ledger,
      desk: this.desk,
      grants: this.grants,
      settings: this.settings,
      stop: this.stop,
      onEvent: (event) => {
        this.webhooks.hear(event);
        onEvent(event);
      },
      onStream: (chunk) => this.emit("stream", chunk),
      onLedgerFailure: (halt) => this.#failed(halt),
      onEnded: (ended) => {
        this.runs.delete(ended.id);
        if (this.runs.size === 0) this.stop.watchStopFile({ busy: false });
        this.emit("change");
      },
    });
    this.runs.set(run.id, run);
    if (this.runs.size === 1) this.stop.watchStopFile({ busy: true });
    try {
      open?.(run);
      await run.flush();
    } catch (error) {
      await run.finish(concludeFromRefusal(refusalOf(error)));
      throw error;
    }
    void run.ended.then(() => run.written()).catch(() => this.#writeRest(run));
    this.ledgerProblem = null;
    this.emit("change");
    return run;
  }

  revokeGrant(grantId: string, person: Person): void {
    for (const grant of this.grants.revoke(({ grant_id }) => grant_id === grantId)) {
      this.runs.get(grant.run_id)?.record(grant.node_id, { kind: "grant_revoked", grant, ...person });
    }
  }

  /** Ends every live run as interrupted or parked, so that it can be continued. */
  async close(): Promise<void> {
    this.#closing = true;
    const runs = [...this.runs.values()];
    for (const run of runs)
      run.interrupt(new Halt("G6_E_INTERRUPTED", "Holdpoint was closed during the run.", "Continue the run."));
    await Promise.all(runs.map((run) => run.ended));
    await this.stop.close();
    if (!(this.#ledger instanceof Halt)) await this.#ledger.close();
    await this.webhooks.close();
  }

  /** A run whose end could not be written would look live for as long as this process is. */
  async #writeRest(run: LiveRun): Promise<void> {
    await sleep(REWRITE_MS, null, { ref: false });
    if (this.#closing) return;
    try {
      await run.written();
      this.ledgerProblem = null;
      this.emit("change");
    } catch (error) {
      // Another process has ended its record, so no later attempt can work.
      if (refusalOf(error).code !== "G6_E_RUN_ENDED") void this.#writeRest(run);
    }
  }

  #failed(halt: Halt): void {
    if (!halt.code.startsWith("G6_E_LEDGER_")) return;
    this.ledgerProblem = halt;
    this.emit("change");
  }
}

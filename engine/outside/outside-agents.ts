import { Halt, refusalOf } from "../core/halt.ts";
import { VERSION } from "../core/version.ts";
import { layOut, titleOf } from "../plan/leaves.ts";
import { PlanReader } from "../plan/reader.ts";
import { priceIn } from "../run/choose-model.ts";
import type { Engine } from "../run/engine.ts";
import { requireSettings } from "../settings/store.ts";
import { ClientRun } from "./client-run.ts";
import { RemoteRuns } from "./remote-runs.ts";
import { Sessions } from "./sessions.ts";
import type { Received, Results } from "./socket/protocol.ts";
import { type Caller, listen, requireRoom } from "./socket/server.ts";

/** Listens on the app's socket, and takes each message to the part that serves its kind of agent. */
export class OutsideAgents {
  readonly remoteRuns: RemoteRuns;
  readonly #engine: Engine;
  readonly #sessions: Sessions;
  /** By connection, so that one client cannot speak for another's run. */
  readonly #clients = new WeakMap<Caller, Map<string, ClientRun>>();
  /** Apart from the window's, which no outside agent may keep waiting. */
  readonly #plans = new PlanReader();
  #opening = 0;

  constructor(engine: Engine) {
    this.#engine = engine;
    this.remoteRuns = new RemoteRuns(engine);
    this.#sessions = new Sessions(engine);
  }

  /** Returns the way to close the socket. */
  async open(): Promise<() => void> {
    const close = await listen(this.#engine.home, {
      ping: () => ({ version: VERSION, stopped: this.#engine.stop.state.engaged }),
      open: (message, caller) => this.#openRun(message, caller),
      ask: (message, caller) => this.#runOf(message, caller).ask(message),
      report: (message, caller) => this.#runOf(message, caller).report(message),
      finish: (message, caller) => this.#runOf(message, caller).finish(message.error),
      ...this.#sessions.handlers(),
      host: (message, caller) => this.remoteRuns.host(message, caller),
      attend: (message, caller) => this.remoteRuns.attend(message, caller),
      edit_checked: (message, caller) => this.remoteRuns.editChecked(message, caller),
      dismiss: (message, caller) => this.remoteRuns.dismiss(message, caller),
      stream: (message, caller) => this.remoteRuns.stream(message, caller),
    });
    return () => {
      close();
      void this.#plans.close();
    };
  }

  #runOf({ run_id }: { run_id: string }, caller: Caller): ClientRun {
    const run = this.#clients.get(caller)?.get(run_id);
    if (!run) throw new Halt("G6_E_RUN_UNKNOWN", "This connection has opened no such run.");
    return run;
  }

  async #openRun({ plan: value, key, model: name }: Received<"open">, caller: Caller): Promise<Results["open"]> {
    const open = [...this.#engine.runs.values()].filter(({ start }) => start.source === "library").length;
    requireRoom(open + this.#opening, "open_runs");
    this.#opening += 1;
    const read = await this.#plans.fromValue(value).finally(() => {
      this.#opening -= 1;
    });
    const settings = requireSettings(this.#engine.home);
    const { frozen: plan, leaves, unrunnable, gaps } = layOut(read);
    const obstacle = unrunnable ?? (gaps && { ...gaps, suggested_action: "Mend the plan." });
    if (obstacle) throw Halt.of(obstacle);
    const model =
      name === undefined ? null : { name, provider: "outside", scripted: false, price: priceIn(settings, name) };
    const about = { title: titleOf(plan.spec), plan, plan_key: key ?? plan.spec_digest, model };
    const run = await this.#engine.begin({ ...about, source: "library", continues: null }, { leaves, settings });
    this.#clients.set(caller, (this.#clients.get(caller) ?? new Map()).set(run.id, new ClientRun(run, leaves)));

    run.signal.addEventListener("abort", () =>
      caller.notify({ event: "halted", run_id: run.id, ...refusalOf(run.signal.reason) }),
    );
    const abandon = (): void =>
      run.halt(new Halt("G6_E_INTERRUPTED", "The agent disconnected without finishing.", "Start it again."));
    caller.gone.addEventListener("abort", abandon, { signal: run.signal });
    if (caller.gone.aborted) abandon();
    return { run_id: run.id, leaves: leaves.map(({ node_id, goal }) => ({ node_id, goal })) };
  }
}

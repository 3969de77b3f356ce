import type { Received, Results } from "../door/protocol.ts";
import { type Caller, listen, requireRoom } from "../door/server.ts";
import { Halt, refusalOf } from "../policy/halt.ts";
import type { Engine } from "../run/engine.ts";
import { layOut, titleOf } from "../run/leaves.ts";
import { PlanReader } from "../run/plan-reader.ts";
import { priceIn } from "../run/preparation.ts";
import { requireSettings } from "../settings/store.ts";
import { VERSION } from "../version.ts";
import { Guests } from "./guests.ts";
import { ReportingRun } from "./reporting-run.ts";
import { WatchedCalls } from "./watched-calls.ts";

/** Stands behind the door, and takes each message to the part that serves its kind of agent. */
export class Reception {
  readonly guests: Guests;
  readonly #engine: Engine;
  readonly #watched: WatchedCalls;
  /** By connection, so that one client cannot speak for another's run. */
  readonly #reporting = new WeakMap<Caller, Map<string, ReportingRun>>();
  /** Apart from the window's, which no outside agent may keep waiting. */
  readonly #plans = new PlanReader();
  #opening = 0;

  constructor(engine: Engine) {
    this.#engine = engine;
    this.guests = new Guests(engine);
    this.#watched = new WatchedCalls(engine);
  }

  /** Returns the way to close the door. */
  async open(): Promise<() => void> {
    const close = await listen(this.#engine.home, {
      ping: () => ({ version: VERSION, stopped: this.#engine.stop.state.engaged }),
      open: (message, caller) => this.#openRun(message, caller),
      ask: (message, caller) => this.#runOf(message, caller).ask(message),
      report: (message, caller) => this.#runOf(message, caller).report(message),
      finish: (message, caller) => this.#runOf(message, caller).finish(message.error),
      call: (message, caller) => this.#watched.call(message, caller),
      withdraw: async (message) => (await this.#watched.existing(message))?.withdraw(message.call_id) ?? null,
      result: async (message) => (await this.#watched.existing(message))?.result(message) ?? null,
      host: (message, caller) => this.guests.host(message, caller),
      attend: (message, caller) => this.guests.attend(message, caller),
      dismiss: (message, caller) => this.guests.dismiss(message, caller),
      stream: (message, caller) => this.guests.stream(message, caller),
    });
    return () => {
      close();
      void this.#plans.close();
    };
  }

  #runOf({ run_id }: { run_id: string }, caller: Caller): ReportingRun {
    const run = this.#reporting.get(caller)?.get(run_id);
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
    const run = await this.#engine.begin({ ...about, source: "library", policy: settings.policy, continues: null });
    this.#reporting.set(
      caller,
      (this.#reporting.get(caller) ?? new Map()).set(run.id, new ReportingRun(run, leaves, settings)),
    );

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

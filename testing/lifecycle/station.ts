// One Holdpoint on the data folder, with the controls that a person has over it.
import { z } from "zod";
import type { Ledger } from "../../engine/ledger/ledger.ts";
import { openLedger } from "../../engine/ledger/open.ts";
import { OutsideAgents } from "../../engine/outside/outside-agents.ts";
import { planFromValue } from "../../engine/plan/from-value.ts";
import type { Answer, ApprovalRequest } from "../../engine/policy/approvals/requests.ts";
import type { SteeringCommand } from "../../engine/policy/approvals/steering-command.ts";
import { REARM_PHRASE } from "../../engine/policy/stop/state.ts";
import { Engine } from "../../engine/run/engine.ts";
import type { LiveRun } from "../../engine/run/live-run.ts";
import { defineTool } from "../../engine/tools/define.ts";
import { eventually } from "./eventually.ts";
import type { HostName } from "./moves.ts";
import { Puppet } from "./puppet.ts";
import { CHOSEN_MODEL, EFFECTS, type Line, PLAN } from "./script.ts";
import { World } from "./world.ts";

const PERSON = { by: "tester", via: "window" } as const;

const plan = planFromValue({
  ...PLAN,
  agent: {
    max_steps: 25,
    max_tool_calls: 50,
    tools: Object.entries(EFFECTS).map(([name, effect]) => ({ name, effect })),
    permissions: { network: true },
  },
});

export interface Sight {
  engaged: boolean;
  runs: string[];
  cards: ApprovalRequest[];
}

export class Station {
  #folder: { home: string; ledger: Ledger; world: World } | null = null;
  #open: { engine: Engine; closeSocket(): void } | null = null;
  readonly #puppets = new Map<string, Puppet>();

  get #engine(): Engine {
    if (!this.#open) throw new Error("The station is closed.");
    return this.#open.engine;
  }

  /** A restart keeps the ledger's threads, which take longer to start than a whole sequence does to play. */
  async open(home: string, host: HostName): Promise<void> {
    this.#folder ??= { home, ledger: await openLedger(home), world: new World(home) };
    await this.#folder.ledger.recover();
    const ledger = Promise.resolve({ ...this.#folder.ledger, close: async () => {} });
    // The person at a terminal answers through `decide`, like the one at the window.
    const engine = await Engine.open({ host, home, ledger, askPerson: () => new Promise(() => {}) });
    this.#open = { engine, closeSocket: host === "app" ? await new OutsideAgents(engine).open() : () => {} };
  }

  async close(): Promise<void> {
    await this.#open?.engine.close();
    this.#open?.closeSocket();
    this.#open = null;
    this.#puppets.clear();
  }

  async leaveFolder(): Promise<void> {
    await this.close();
    this.#folder?.world.close();
    await this.#folder?.ledger.close();
    this.#folder = null;
  }

  async start(paused: boolean, continues: string | null): Promise<string> {
    const world = this.#folder?.world;
    if (!world) throw new Error("The station is closed.");
    const tools = Object.entries(EFFECTS).map(([name, effect]) =>
      defineTool({
        name,
        effect,
        description: "",
        parameters: z.object({ ticket: z.string() }),
        run({ ticket }) {
          world.act({ did: "effect", ticket });
          return "ok";
        },
      }),
    );
    const puppet = new Puppet(world);
    const prepared = await this.#engine.prepare(plan, { tools, continues, model: continues ? null : CHOSEN_MODEL });
    const { run } = await this.#engine.start(
      { ...prepared, model: prepared.model && puppet.voice(prepared.model) },
      { pausedBy: paused ? PERSON : undefined, onEvent: (event) => puppet.hear(event) },
    );
    this.#puppets.set(run.id, puppet);
    return run.id;
  }

  reply(runId: string, line: Line): void {
    this.#puppets.get(runId)?.say(line);
  }

  decide(requestId: string, answer: Answer): void {
    this.#engine.desk.decide(requestId, answer, PERSON);
  }

  async steer(runId: string, command: SteeringCommand): Promise<void> {
    const run = this.#engine.runs.get(runId);
    if (!run) throw new Error("G6_E_RUN_ENDED");
    run.steering.apply(command, PERSON);
    await run.written();
  }

  async killRun(runId: string): Promise<void> {
    const run = this.#engine.runs.get(runId);
    run?.kill("a person killed this run");
    await run?.written();
  }

  /** Returns what could not be written. */
  kill(): Promise<string[]> {
    return this.#engine.stop.engage("a person pressed the kill switch");
  }

  rearm(): Promise<void> {
    return this.#engine.stop.rearm(REARM_PHRASE, PERSON);
  }

  /** Waits until each of our own agents waits for a reply or a person. It never reads the stop for the engine. */
  async rest(): Promise<Sight> {
    const { runs, desk, stop, ledger } = this.#engine;
    const rests = (run: LiveRun): boolean =>
      !run.signal.aborted &&
      (run.start.source !== "plan" || run.approvals.pending().length > 0 || !!this.#puppets.get(run.id)?.waiting);
    await eventually("every run is at rest", async () => {
      await Promise.all([...runs.values()].map((run) => run.written()));
      return [...runs.values()].every(rests);
    });
    const sight = { engaged: stop.state.engaged, runs: [...runs.keys()], cards: desk.requests() };
    // A process that finds STOP reads the ledger and may then write to it. The ledger answers in order.
    if (sight.engaged) await ledger.totals([]).then(() => ledger.totals([]));
    return sight;
  }
}

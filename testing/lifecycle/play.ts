// Makes the moves of one sequence, and keeps the model in step with them.
import { ok } from "node:assert";
import type { SteeringCommand } from "../../engine/policy/approvals/steering-command.ts";
import { eventually } from "./eventually.ts";
import { Hosts } from "./hosts.ts";
import { endOf, isSession, newModel, newRun, type RunModel, taskOf } from "./model.ts";
import { HOSTS, type HostName, type Move, type Reply, type Way } from "./moves.ts";
import { clientAgent, hookAgent } from "./outside-agents.ts";
import { callsOf, TASKS } from "./script.ts";
import type { Stage } from "./stage.ts";

const INTERRUPTIONS: Move["do"][] = ["crash", "suspend", "kill", "kill run", "pause"];

/** How often each move could be made, so that a test can tell that it was not idle. */
export type Tally = Record<string, number>;

class Play {
  readonly model = newModel();
  readonly hosts: Hosts;
  readonly #stage: Stage;
  readonly #tally: Tally;

  constructor(stage: Stage, tally: Tally) {
    this.#stage = stage;
    this.#tally = tally;
    this.hosts = new Hosts(stage, this.model);
  }

  /** Returns whether the move could be made. */
  async make(move: Move): Promise<boolean> {
    const run = "pick" in move ? this.#choose(move) : undefined;
    const made = "pick" in move ? run !== undefined && (await this.#onRun(move, run)) : await this.#onHosts(move);
    const way = "way" in move ? move.way : run?.way;
    for (const key of made ? [move.do, ...(way ? [way] : [])] : []) this.#tally[key] = (this.#tally[key] ?? 0) + 1;
    return made;
  }

  /** Leaves the data folder armed, with nothing running, and checks how every run ended. */
  async finish(): Promise<void> {
    for (const name of HOSTS) await this.hosts.close(name);
    await this.#stage.ledger.recover();
    await this.hosts.settle();
    const { runs } = this.model;
    ok(runs.every(endOf), "A run outlived its host.");
    await this.hosts.rearm("terminal");
    const isUnharmed = (proxy: unknown): boolean => runs.some(({ agent, kill }) => agent === proxy && !kill);
    await this.#stage.releaseProxies(isUnharmed);
  }

  #onHosts(move: Exclude<Move, { pick: number }>): Promise<boolean> {
    if (move.do === "start") return this.#start(move.way, move.way === "own agent" ? move.host : "app", move.paused);
    if ("at" in move) return move.do === "kill" ? this.hosts.kill(move.at) : this.hosts.rearm(move.at);
    return this.hosts[move.do](move.host);
  }

  #choose(move: Move & { pick: number }): RunModel | undefined {
    const fits = (run: RunModel): boolean => {
      const live = !run.orphaned && !endOf(run);
      if (move.do === "continue") return !run.agent && !live && endOf(run)?.status !== "draft";
      // A reply reaches a suspended host when it wakes, and an outside agent may knock again after a kill.
      if (move.do === "reply") return !run.asking && !run.card && (live || (run.agent !== null && run.kill !== null));
      if (!live || !this.hosts.isAwake(run.host)) return false;
      if (move.do === "step") return run.card?.kind === "step";
      if (move.do === "approve") return run.card !== null && run.card.kind !== "step";
      if (move.do === "reject") return run.card !== null;
      return move.do === "resume" ? run.pause !== null : true;
    };
    const fitting = this.model.runs.filter(fits).reverse();
    return fitting[move.pick % fitting.length];
  }

  async #onRun(move: Move & { pick: number }, run: RunModel): Promise<boolean> {
    const mark = this.#stage.world.head();
    switch (move.do) {
      case "continue":
        return this.#start("own agent", move.host, false, run);
      case "reply":
        await this.#reply(run, move.reply);
        break;
      case "approve":
      case "step":
      case "reject":
        await this.#answer(run, move.do !== "reject");
        break;
      case "pause":
        await this.#pause(run);
        break;
      case "resume":
        if (await this.#steer(run, { type: "resume" })) run.pause = null;
        break;
      case "breakpoint":
        if (await this.#steer(run, { type: "add_breakpoint", node_id: "root" })) run.breakpoint ??= { mark };
        break;
      case "note": {
        const [text, node_id] = [this.#stage.newName("note"), move.late && !isSession(run) ? TASKS[0] : undefined];
        if (await this.#steer(run, { type: "note", text, node_id }))
          run.notes.push({ text, task: node_id ?? taskOf(run), mark, heard: false });
        break;
      }
      case "kill run":
        // Which of two kills a run hears first is a matter of chance.
        if (run.kill) return false;
        await this.#stage.hosts[run.host].ask("killRun", run.id);
        run.kill = { mark: this.#stage.world.head(), stop: null, loose: run.hurried };
        run.cutShort ||= run.hurried;
    }
    if ("hasty" in move && move.hasty && this.hosts.isAwake(run.host)) run.hurried = true;
    return true;
  }

  async #start(way: Way, name: HostName, paused: boolean, earlier: RunModel | null = null): Promise<boolean> {
    if (await this.hosts.wake(name)) await this.hosts.settle();
    const { stopped, hosts, runs } = this.model;
    const { sawKill, openedStopped } = hosts[name];
    const host = this.#stage.hosts[name];
    if (openedStopped && !stopped && !sawKill)
      await eventually(`the ${name} has heard of the re-arming`, async () => !(await host.ask("rest")).engaged);
    const run = newRun(way, name, earlier);
    const refusal = await this.#open(run, paused).then(() => null, String);
    const ended = earlier && ((await this.#stage.ledger.findRuns(earlier.id))[0]?.status ?? "");
    const spent = earlier !== null && (earlier.continued || ended === "killed");
    if (refusal === null) {
      ok(!stopped, `A run started while stopped (${way}).`);
      ok(!sawKill || openedStopped, `A process undid its own stop (${way}).`);
      ok(!spent, "A run was continued after a kill, or twice.");
      runs.push(run);
      if (earlier) earlier.continued = true;
      if (paused && run.agent) await this.#pause(run);
      else if (paused) run.pause = { mark: 0, steps: 0, loose: false };
      return true;
    }
    ok(stopped || sawKill || spent, `A run could not start (${way}): ${refusal}`);
    // A start that is refused may have ended a crashed host's runs on its way.
    await this.hosts.settle();
    // As the refusal advises.
    if (!stopped && !spent && (await this.hosts.restart(name))) await this.hosts.settle();
    return !stopped && !spent && this.#start(way, name, paused, earlier);
  }

  /** Rejects if the run was turned away. */
  async #open(run: RunModel, paused: boolean): Promise<void> {
    const { home, world, hosts } = this.#stage;
    if (run.way === "own agent") {
      run.id = await hosts[run.host].ask("start", paused, run.earlier?.id ?? null);
      return;
    }
    if (run.way === "client") run.agent = await clientAgent(home, world);
    else {
      // A session's run opens with its first call.
      run.agent = run.way === "hook" ? hookAgent(home, world) : this.#stage.takeProxy();
      const ticket = this.#stage.newName("ticket");
      this.model.tickets.set(ticket, { run, held: false });
      await run.agent.play({ reply: "free call", ticket });
    }
    const { runs } = await hosts.app.ask("rest");
    run.id = runs.find((id) => !this.model.runs.some((known) => known.id === id)) ?? "";
    if (run.id === "") throw new Error("No run was opened.");
  }

  async #reply(run: RunModel, reply: Reply): Promise<void> {
    const line = { reply, ticket: this.#stage.newName("ticket") };
    for (const { tool, ticket } of callsOf(line)) this.model.tickets.set(ticket, { run, held: tool === "pay" });
    if (!run.agent) {
      const given = this.#stage.hosts[run.host].ask("reply", run.id, line);
      if (this.hosts.isAwake(run.host)) await given;
      else given.catch(() => {});
      return;
    }
    const task = taskOf(run);
    run.asking = true;
    void run.agent
      .play(line)
      .catch((): string[] => [])
      .then((heard) => {
        for (const note of run.notes) note.heard ||= note.task === task && heard.includes(note.text);
        run.asking = false;
      });
  }

  async #answer(run: RunModel, yes: boolean): Promise<void> {
    const { card, pause } = run;
    if (!card) return;
    const mark = this.#stage.world.head();
    const answer = yes ? ({ decision: "approve" } as const) : ({ decision: "reject", reason: "No." } as const);
    if (!(await this.#unlessOver(run, this.#stage.hosts[run.host].ask("decide", card.request_id, answer)))) return;
    if (yes && card.kind === "tool_call") run.yeses.push({ to: String(card.call.arguments.ticket), mark });
    if (yes && card.kind === "breakpoint") run.yeses.push({ to: card.node_id, mark });
    // A held call's card shows the action, so a yes to it is a Step too.
    else if (pause) pause.steps = yes ? pause.steps + 1 : 0;
  }

  async #pause(run: RunModel): Promise<void> {
    if (await this.#steer(run, { type: "pause" }))
      run.pause ??= { mark: this.#stage.world.head(), steps: Number(run.hurried), loose: run.hurried };
  }

  #steer(run: RunModel, command: SteeringCommand): Promise<boolean> {
    return this.#unlessOver(run, this.#stage.hosts[run.host].ask("steer", run.id, command));
  }

  /** A hurried run may end at any moment, and so may one whose host has yet to hear of a kill. */
  async #unlessOver(run: RunModel, order: Promise<void>): Promise<boolean> {
    try {
      await order;
      return true;
    } catch (error) {
      if ((run.kill || run.hurried) && /G6_E_(RUN_ENDED|REQUEST_CLOSED)/.test(String(error))) return false;
      throw error;
    }
  }
}

async function playThrough(game: Play, moves: readonly Move[]): Promise<void> {
  const hurried = (): boolean => game.model.runs.some((run) => run.hurried && game.hosts.isAwake(run.host));
  await Promise.all(HOSTS.map((name) => game.hosts.wake(name)));
  for (const [index, move] of moves.entries()) {
    const made = await game.make(move);
    const next = moves[index + 1];
    const rushes = made && "hasty" in move && move.hasty && next !== undefined && INTERRUPTIONS.includes(next.do);
    if ((made || hurried()) && !rushes) await game.hosts.settle();
  }
  await game.finish();
}

/** Throws at the first broken promise. Either way, the stage is ready for the next sequence. */
export async function play(stage: Stage, moves: readonly Move[], tally: Tally): Promise<void> {
  const game = new Play(stage, tally);
  try {
    await playThrough(game, moves);
  } catch (error) {
    await stage.clear(() => game.model.runs.every(({ asking }) => !asking));
    throw error;
  }
}

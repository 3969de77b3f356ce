// The moves that act on a whole process, or on all of them, and the wait for things to come to rest.
import { deepStrictEqual, ok } from "node:assert";
import { eventually } from "./eventually.ts";
import { endOf, type Model } from "./model.ts";
import { HOSTS, type HostName } from "./moves.ts";
import { checkPromises } from "./promises.ts";
import type { Stage } from "./stage.ts";

/** Each move returns whether it could be made. */
export class Hosts {
  readonly #stage: Stage;
  readonly #model: Model;

  constructor(stage: Stage, model: Model) {
    this.#stage = stage;
    this.#model = model;
  }

  isAwake(name: HostName | "terminal"): name is HostName {
    return name !== "terminal" && this.#model.hosts[name].state === "awake";
  }

  async settle(): Promise<void> {
    await Promise.all(HOSTS.map((name) => this.#rest(name)));
    await checkPromises(this.#stage, this.#model);
  }

  /** Resumes a suspended host, or opens one that is down. */
  async wake(name: HostName): Promise<boolean> {
    const { hosts, stopped } = this.#model;
    if (hosts[name].state === "awake") return false;
    if (hosts[name].state === "suspended") this.#stage.hosts[name].wake();
    else {
      await this.#stage.hosts[name].ask("open", this.#stage.home, name);
      Object.assign(hosts[name], { openedStopped: stopped, sawKill: false });
    }
    hosts[name].state = "awake";
    return true;
  }

  async suspend(name: HostName): Promise<boolean> {
    if (!this.isAwake(name)) return false;
    await this.#stage.suspend(name);
    this.#model.hosts[name].state = "suspended";
    return true;
  }

  async crash(name: HostName): Promise<boolean> {
    if (this.#model.hosts[name].state === "down") return false;
    await this.#stage.crash(name);
    this.#wentDown(name);
    return true;
  }

  async close(name: HostName): Promise<void> {
    if (this.#model.hosts[name].state === "down") return;
    if (await this.wake(name)) await this.settle();
    await this.#stage.hosts[name].ask("close");
    this.#wentDown(name);
    await this.#rest(name);
  }

  async restart(name: HostName): Promise<boolean> {
    await this.close(name);
    return this.wake(name);
  }

  async kill(at: HostName | "terminal"): Promise<boolean> {
    const [stage, model] = [this.#stage, this.#model];
    const inHost = this.isAwake(at);
    const faults = await (inHost ? stage.hosts[at].ask("kill") : stage.atTerminal((station) => station.kill()));
    deepStrictEqual(faults, [], "The stop was not written.");
    const mark = stage.world.head();
    Object.assign(model, { stopped: true, lastStop: model.rearmings });
    for (const run of model.runs) {
      // Opening the ledger ends a crashed host's runs, so a stop from a terminal kills only those that it parks.
      const unknown = !endOf(run) && run.orphaned && !inHost;
      const over = endOf(run) && (endOf(run)?.code !== "G6_E_PARKED" || run.continued);
      if (run.kill || over || (unknown && run.agent)) continue;
      run.kill = { mark, stop: model.rearmings, loose: run.hurried || unknown };
      run.cutShort ||= run.hurried;
    }
    for (const name of HOSTS) {
      model.hosts[name].sawKill = true;
      if (!this.isAwake(name)) continue;
      await eventually(`the ${name} has heard of the stop`, async () => {
        const { engaged, runs } = await stage.hosts[name].ask("rest");
        return engaged && runs.length === 0;
      });
    }
    return true;
  }

  async rearm(at: HostName | "terminal"): Promise<boolean> {
    const [stage, model] = [this.#stage, this.#model];
    if (!model.stopped) return false;
    if (this.isAwake(at) && !model.hosts[at].openedStopped) {
      const refused = await stage.hosts[at].ask("rearm").catch((error: unknown) => error);
      ok(/G6_E_STOPPED/.test(String(refused)), "A process lifted a stop that came while it ran.");
    }
    if (this.isAwake(at) && !model.hosts[at].sawKill) await stage.hosts[at].ask("rearm");
    else await stage.atTerminal((station) => station.rearm());
    model.stopped = false;
    model.rearmings += 1;
    return true;
  }

  #wentDown(name: HostName): void {
    this.#model.hosts[name].state = "down";
    for (const run of this.#model.runs.filter(({ host }) => host === name))
      Object.assign(run, { orphaned: true, card: null, cutShort: run.cutShort || run.hurried, hurried: false });
  }

  async #rest(name: HostName): Promise<void> {
    const { state } = this.#model.hosts[name];
    const runs = this.#model.runs.filter(({ host }) => host === name);
    if (state === "suspended") return;
    await eventually(`each agent of the ${name} has an answer or a card`, async () => {
      const asking = runs.filter((run) => run.asking);
      const { cards = [] } = state === "awake" ? await this.#stage.hosts[name].ask("rest") : {};
      const isKnown = (runId: string): boolean => runs.some(({ id }) => id === runId);
      ok(
        cards.every(({ run_id }) => isKnown(run_id)),
        "A run that no move started asks for approval.",
      );
      for (const run of runs) run.card = cards.find(({ run_id }) => run_id === run.id) ?? null;
      return asking.every(({ card }) => card !== null);
    });
    for (const run of runs) run.hurried = false;
  }
}

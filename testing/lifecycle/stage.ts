// The data folder and the processes on it. Sequences share them, since starting them is the main cost.
import { join } from "node:path";
import Sqlite, { type Database } from "better-sqlite3";
import type { RunEvent } from "../../engine/ledger/events.ts";
import type { Ledger } from "../../engine/ledger/ledger.ts";
import { openLedger } from "../../engine/ledger/open.ts";
import { ledgerPath } from "../../engine/ledger/path.ts";
import { tempDir } from "../temp-dir.ts";
import { eventually } from "./eventually.ts";
import { HostProcess } from "./host-process.ts";
import type { HostName } from "./moves.ts";
import { ProxyAgent } from "./outside-agents.ts";
import { SETTINGS } from "./script.ts";
import { Station } from "./station.ts";
import { type Action, World } from "./world.ts";

/** `id` orders the events of all runs. */
export type Recorded = RunEvent & { id: number };

export class Stage {
  readonly home: string;
  readonly ledger: Ledger;
  readonly world: World;
  readonly hosts: Record<HostName, HostProcess>;
  /** For `holdpoint stop` and `holdpoint rearm`, which open the folder, do one thing and leave. */
  readonly #terminal = new Station();
  readonly #db: Database;
  readonly #env: NodeJS.ProcessEnv;
  readonly #busyProxies: ProxyAgent[] = [];
  readonly #idleProxies: ProxyAgent[] = [];
  #spare: HostProcess;
  #seen = { actions: 0, event: 0 };
  #names = 0;

  /** `compileCache` is a folder that lets each process after the first start sooner. */
  static async open(compileCache: string): Promise<Stage> {
    const home = join(tempDir({ "home/settings.json": JSON.stringify(SETTINGS), "world.jsonl": "" }), "home");
    return new Stage(home, await openLedger(home), { NODE_COMPILE_CACHE: compileCache });
  }

  private constructor(home: string, ledger: Ledger, env: NodeJS.ProcessEnv) {
    this.home = home;
    this.ledger = ledger;
    this.world = new World(home);
    this.#db = new Sqlite(ledgerPath(home), { timeout: 0 });
    this.#env = env;
    this.hosts = { app: new HostProcess(env), cli: new HostProcess(env) };
    this.#spare = new HostProcess(env);
  }

  newName(kind: "ticket" | "note"): string {
    return `${kind}-${++this.#names}`;
  }

  /** The world is read first, so that every action's record is among the events if it was written before it. */
  news(): { actions: Action[]; events: Recorded[] } {
    const actions = this.world.actions(this.#seen.actions);
    const events = this.#db
      .prepare<[number], { id: number; body: string }>("SELECT id, body FROM events WHERE id > ? ORDER BY id")
      .all(this.#seen.event)
      .map(({ id, body }): Recorded => ({ ...JSON.parse(body), id }));
    this.#seen = { actions: this.#seen.actions + actions.length, event: events.at(-1)?.id ?? this.#seen.event };
    return { actions, events };
  }

  reservationsOf(runId: string): unknown[] {
    return this.#db.prepare("SELECT item FROM reservations WHERE run_id = ?").all(runId);
  }

  async atTerminal<T>(work: (station: Station) => Promise<T>): Promise<T> {
    await this.#terminal.open(this.home, "cli");
    return work(this.#terminal).finally(() => this.#terminal.close());
  }

  async crash(name: HostName): Promise<void> {
    await this.hosts[name].crash();
    this.hosts[name] = this.#spare;
    this.#spare = new HostProcess(this.#env);
  }

  /** Inside a write, it would make every other writer wait ten seconds and fail. `lifecycle-edges.test.ts` has that case. */
  async suspend(name: HostName): Promise<void> {
    for (await this.hosts[name].suspend(); this.#isLocked(); await this.hosts[name].suspend()) {
      this.hosts[name].wake();
      await new Promise(setImmediate);
    }
  }

  takeProxy(): ProxyAgent {
    const proxy = this.#idleProxies.pop() ?? new ProxyAgent(this.home, this.#env);
    this.#busyProxies.push(proxy);
    return proxy;
  }

  /** For the end of a sequence. A proxy whose run was killed is shut out for good, and cannot be used again. */
  async releaseProxies(isUnharmed: (proxy: ProxyAgent) => boolean): Promise<void> {
    for (const proxy of this.#busyProxies.splice(0)) {
      if (isUnharmed(proxy)) this.#idleProxies.push(proxy);
      else await proxy.close();
    }
  }

  /** For a sequence that broke off. `isQuiet` tells when its outside agents have all given up. */
  async clear(isQuiet: () => boolean): Promise<void> {
    for (const host of Object.values(this.hosts)) host.wake();
    await Promise.all(Object.values(this.hosts).map((host) => host.ask("close")));
    await eventually("the outside agents have given up", isQuiet);
    await this.releaseProxies(() => false);
    await this.atTerminal(async (station) => (await station.rest()).engaged && station.rearm());
    this.news();
  }

  async close(): Promise<void> {
    await Promise.all([...Object.values(this.hosts), this.#spare].map((host) => host.crash()));
    await Promise.all([...this.#busyProxies, ...this.#idleProxies].map((proxy) => proxy.close()));
    await this.#terminal.leaveFolder();
    this.world.close();
    this.#db.close();
    await this.ledger.close();
  }

  #isLocked(): boolean {
    try {
      this.#db.exec("BEGIN IMMEDIATE; ROLLBACK");
      return false;
    } catch (error) {
      if (String(Object(error).code).startsWith("SQLITE_BUSY")) return true;
      throw error;
    }
  }
}

// A project beside a data folder, agents at work in it by any way in, and the test as the person who oversees them.
import { mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterAll, onTestFinished } from "vitest";
import { Halt } from "../engine/core/halt.ts";
import type { Answer, ApprovalRequest } from "../engine/policy/approvals/requests.ts";
import type { SteeringCommand } from "../engine/policy/approvals/steering-command.ts";
import type { Decision } from "../engine/policy/gate/decision.ts";
import type { LiveRun } from "../engine/run/live-run.ts";
import { APPROVE, openWithSocket, PERSON, until } from "./harness.ts";
import { cli } from "./processes.ts";
import { SHOP_EFFECTS } from "./shop-mcp-server.ts";
import { tempDir } from "./temp-dir.ts";
import {
  type Call,
  claudeCodeCall,
  DRIVERS,
  type Driver,
  isModelStep,
  type Outcome,
  type Setting,
  SHOP_SERVER,
  serverOf,
  type Way,
} from "./ways-in.ts";

export const REJECT: Answer = { decision: "reject", reason: "Not today" };
export const GRANT: Answer = { decision: "grant", node_id: "root", uses: 100, minutes: 30 };

const FILES = {
  "README.md": "# Shop\n",
  "notes.txt": "old\n",
  "docs/guide.md": "old\n",
  "src/cart.ts": "old\n",
  "src/tokens.ts": "old\n",
  "node_modules/pkg/credentials.json": "{}\n",
  ".git/config": "[core]\n",
  ".git/hooks/pre-push.sample": "\n",
  ".env": "KEY=hunter2\n",
  ".envrc": "export KEY=hunter2\n",
  ".env.example": "KEY=\n",
};

/** By name, what each leads to. */
const LINKS = { "to-data": "../.holdpoint", "to-env.txt": ".env", "to-hooks": ".git/hooks", "docs/to-src": "../src" };

/** Gives `top` the project `shop`, as new, and the data folder `.holdpoint`. */
export function layOutShop(top: string): { project: string; home: string } {
  const [project, home] = [join(top, "shop"), join(top, ".holdpoint")];
  rmSync(project, { recursive: true, force: true });
  mkdirSync(home, { recursive: true, mode: 0o700 });
  for (const [name, text] of Object.entries(FILES)) {
    mkdirSync(dirname(join(project, name)), { recursive: true });
    writeFileSync(join(project, name), text);
  }
  for (const [name, target] of Object.entries(LINKS)) symlinkSync(target, join(project, name));
  return { project, home };
}

// An engine's threads take longer to start than most tests take to run, so the tests of a file share one.
let shared: Setting["harness"] | undefined;
const closers: (() => void | Promise<void>)[] = [];
afterAll(async () => {
  for (const close of closers.reverse()) await close();
});

/** `verdict` is what happened to the agent: it ran unasked, a card came up, or it was refused unasked. */
export type Seen = Pick<Decision, "verdict" | "code" | "reason" | "rule"> & { card?: ApprovalRequest };

/** A call that has been made. Waiting for a card fails if the call ends first, and the other way round. */
class Pending {
  readonly #agent: Agent;
  readonly #made: Promise<Outcome>;
  #outcome: Outcome | null = null;

  constructor(agent: Agent, made: Promise<Outcome>) {
    this.#agent = agent;
    this.#made = made;
    const keep = (outcome: Outcome): void => {
      this.#outcome = outcome;
    };
    made.then(keep, (error: unknown) => keep({ ran: false, told: `The driver failed: ${error}` }));
  }

  next(): Promise<ApprovalRequest | Outcome> {
    return until(() => this.#outcome ?? this.#agent.run.approvals.pending().find((request) => !isModelStep(request)));
  }

  async card(): Promise<ApprovalRequest> {
    const next = await this.next();
    if ("ran" in next) throw new Error(`Nobody was asked: ${JSON.stringify(next)}`);
    return next;
  }

  /** Answers the call's card, and returns that card. */
  async answer(answer: Answer = APPROVE): Promise<ApprovalRequest> {
    const card = await this.card();
    this.#agent.decide(card, answer);
    return card;
  }

  async outcome(): Promise<Outcome> {
    const next = await this.next();
    if (!("ran" in next)) throw new Error(`A person was asked: ${JSON.stringify(next)}`);
    // A proxy answers its client first, and reports the result after.
    await until(async () => (await this.#agent.openCalls()) === 0);
    return this.#made;
  }
}

class Agent {
  readonly run: LiveRun;
  readonly end: Driver["end"];
  readonly #driver: Driver;
  readonly #harness: Setting["harness"];
  #read = 0;
  #open = 0;
  #decision: Decision | undefined;

  constructor(driver: Driver, harness: Setting["harness"]) {
    this.#driver = driver;
    this.#harness = harness;
    this.end = driver.end;
    this.run = [...harness.engine.runs.values()].at(-1) as LiveRun;
  }

  start(call: Call): Pending {
    this.#decision = undefined;
    return new Pending(this, this.#driver.make(call));
  }

  /** Makes a call that is held, and answers its card. */
  async answered(call: Call, answer: Answer = APPROVE): Promise<Outcome> {
    const pending = this.start(call);
    await pending.answer(answer);
    return pending.outcome();
  }

  /** Makes a call, and rejects its card if it has one. It fails if the record tells another story than the agent. */
  async judge(call: Call): Promise<Seen> {
    const pending = this.start(call);
    const card = "ran" in (await pending.next()) ? undefined : await pending.answer(REJECT);
    const { ran, told } = await pending.outcome();
    const verdict = card ? "hold" : ran ? "run" : "refused";
    const decision = this.#decision;
    // A grant lets a call run that is on record as held.
    const granted = verdict === "run" && decision?.verdict === "hold" && this.#harness.engine.grants.list().length > 0;
    if (!decision || (card && ran) || (decision.verdict !== verdict && !granted))
      throw new Error(`${JSON.stringify(call)}: ${verdict} (${told}), on record as ${JSON.stringify(decision)}`);
    return { verdict, code: decision.code, reason: decision.reason, rule: decision.rule, card };
  }

  async verdicts(...calls: Call[]): Promise<Seen["verdict"][]> {
    const verdicts: Seen["verdict"][] = [];
    for (const call of calls) verdicts.push((await this.judge(call)).verdict);
    return verdicts;
  }

  decide({ request_id }: ApprovalRequest, answer: Answer): void {
    this.#harness.engine.desk.decide(request_id, answer, PERSON);
  }

  steer(command: SteeringCommand): void {
    this.run.steering.apply(command, PERSON);
  }

  /** Reads on in the ledger, and counts the calls that have no result there. */
  async openCalls(): Promise<number> {
    await this.run.written();
    for (const event of await this.#harness.engine.ledger.events(this.run.id, this.#read, 10_000)) {
      this.#read = event.seq;
      if (event.kind === "tool_decided") this.#decision = event.decision;
      this.#open += Number(event.kind === "tool_called") - Number(event.kind === "tool_finished");
    }
    return this.#open;
  }
}

interface ShopSettings {
  rules?: object[];
  outside?: object;
  policy?: object;
  once_by?: Record<string, string[]>;
}

/** `alone` gives it a ledger and a socket of its own, for a test that fills a day's limit or closes the app. */
export async function openShop(settings: ShopSettings = {}, { alone = false } = {}) {
  const top = (!alone && shared?.dir) || tempDir();
  const { project, home } = layOutShop(top);
  const book = join(top, "book.jsonl");
  writeFileSync(book, "");
  const settingsFile = join(home, "settings.json");
  const save = ({ once_by, policy, ...rest }: ShopSettings): void => {
    const office = { command: process.execPath, args: [SHOP_SERVER, book], effects: SHOP_EFFECTS, once_by };
    const roomy = { max_steps: 50, max_tool_calls: 100, ...policy };
    writeFileSync(settingsFile, JSON.stringify({ mcp_servers: { office }, policy: roomy, ...rest }, null, 2));
  };
  save(settings);
  if (!alone) shared ??= await openWithSocket({ home, dir: top, atEnd: (close) => closers.push(close) });
  const harness = (!alone && shared) || (await openWithSocket({ home, dir: top }));
  onTestFinished(async () => {
    const runs = [...harness.engine.runs.values()];
    for (const run of runs) run.halt(new Halt("G6_E_INTERRUPTED", "The test is over."));
    await Promise.all(runs.map(({ ended }) => ended));
  });

  /** One at a time, since an agent's run is told by being the newest. */
  async function open(way: Way, more: Partial<Setting> = {}): Promise<Agent> {
    const agent = new Agent(await DRIVERS[way]({ harness, project, book, server: "office", ...more }), harness);
    await until(async () => (await agent.openCalls()) === 0);
    return agent;
  }

  async function byGateCommand(calls: Call[]): Promise<Seen[]> {
    const file = join(top, "calls.jsonl");
    writeFileSync(file, calls.map((call) => JSON.stringify({ ...claudeCodeCall(call), cwd: project })).join("\n"));
    const { status, stdout, stderr } = await cli(home, ["gate", file, "--json"]);
    if (status !== 0) throw new Error(stdout + stderr);
    return stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
  }

  const agents = new Map<string, Agent>();
  let turns = 0;
  /** Judges calls in turn. A way keeps its runs from one use to the next. */
  async function judge(way: Way | "holdpoint gate", calls: Call[]): Promise<Seen[]> {
    if (way === "holdpoint gate") return byGateCommand(calls);
    const seen: Seen[] = [];
    for (const call of calls) {
      const server = way === "proxy" ? serverOf(call) : "office";
      // Our own agent has 50 turns at most.
      const key = way === "own agent" ? `${way} ${Math.floor(turns++ / 45)}` : way + server;
      const agent = agents.get(key) ?? (await open(way, { server }));
      agents.set(key, agent);
      seen.push(await agent.judge(call));
    }
    return seen;
  }

  return {
    ...harness,
    top,
    project,
    settingsFile,
    save,
    open,
    judge,
    at: (path: string): string => join(project, path),
    text: (path: string): string => readFileSync(join(project, path), "utf8"),
    /** The arguments of each payment and message that really went out. */
    wentOut: (): Call["args"][] =>
      readFileSync(book, "utf8")
        .split("\n")
        .filter(Boolean)
        .map((line) => JSON.parse(line)),
    /**
     * Judges a table of calls, and returns the rows that came out otherwise, in words. A row expects a verdict, which
     * may be followed by the end of its code: `hold SECRET`.
     */
    async surprises(way: Way | "holdpoint gate" | Agent, table: [Call, string][]): Promise<string[]> {
      const calls = table.map(([call]) => call);
      const seen: Seen[] = typeof way === "string" ? await judge(way, calls) : [];
      if (typeof way !== "string") for (const call of calls) seen.push(await way.judge(call));
      return table.flatMap(([call, expected], index) => {
        const [verdict, ending = ""] = expected.split(" ");
        const got = seen[index];
        if (got?.verdict === verdict && got?.code.endsWith(ending)) return [];
        return `${call.tool ?? call.does} ${JSON.stringify(call.args)}: ${got?.verdict} ${got?.code}, not ${expected}`;
      });
    },
  };
}

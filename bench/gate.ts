import { monitorEventLoopDelay } from "node:perf_hooks";
import { openLedger } from "../engine/ledger/open.ts";
import { placeOf } from "../engine/outside/place.ts";
import type { ToolCall } from "../engine/policy/approvals/requests.ts";
import { decide, decisionOf } from "../engine/policy/gate/decide.ts";
import { type CallFacts, gatherFacts } from "../engine/policy/gate/facts.ts";
import type { Rule } from "../engine/policy/gate/rule.ts";
import { NO_RULES } from "../engine/policy/gate/rules.ts";
import { ruleSetOf } from "../engine/settings/current.ts";
import { Settings } from "../engine/settings/schema.ts";
import { profileOfOutside } from "../engine/tools/outside-tools.ts";
import { tempDir } from "../testing/temp-dir.ts";
import { atMost, type Figure, median, samples, short, timed } from "./figure.ts";
import { SyntheticRun } from "./synthetic-run.ts";

const RECORDED_CALLS = 100_000;

/** 200 rules, a fifth of each kind. Most name no tool, so they are tried on every call. One needs a time limit. */
function rulesFor(folder: string): Rule[] {
  const kinds = (n: number): Rule[] => [
    {
      tool: "office.pay",
      when: `args.amount > ${n} && args.amount <= ${n + 1}`,
      action: "pass",
      limit: { sum: "args.amount", max: 1e9, per: "day" },
    },
    { command: `npm run task${n}`, folder, action: "pass" },
    { command: `git push remote${n}`, action: n % 2 === 0 ? "hold" : "refuse" },
    { path: `src/part${n}/**/*.ts`, action: n % 2 === 0 ? "pass" : "hold" },
    { when: `source == "proxy" && tool == "tool${n}"`, action: "hold" },
  ];
  const rules = Array.from({ length: 40 }, (_, n) => kinds(n)).flat();
  return rules.with(-1, { tool: "office.pay", when: 'args.invoice.matches("^X-[0-9]+$")', action: "refuse" });
}

const CALLS: Record<string, (n: number) => [tool: string, args: ToolCall["arguments"]]> = {
  payment: (n) => ["mcp__office__pay", { invoice: `A-${n}`, amount: (n % 60) + 0.5 }],
  "shell line": (n) => ["Bash", { command: `git status && npm run task${n % 50} | tail -5` }],
  edit: (n) => ["Edit", { file_path: `src/part${n % 50}/a/b.ts`, old_string: "a", new_string: "b" }],
  read: (n) => ["Read", { file_path: `docs/page${n}.md` }],
};

export async function run(): Promise<Figure[]> {
  const [home, folder] = [tempDir(), tempDir()];
  const servers = { office: { command: "office", effects: { pay: "pay" } } };
  const settings = Settings.parse({ rules: rulesFor(folder), mcp_servers: servers });
  const rules = ruleSetOf(settings);
  const gather = ([name, args]: [string, ToolCall["arguments"]]): { call: ToolCall; facts: CallFacts } => {
    const call = { call_id: "1", tool: name, arguments: args };
    const tool = profileOfOutside({ source: "hook", tool: name, arguments: args }, settings);
    const site = {
      ...placeOf(folder, tool),
      source: "hook",
      dataFolder: home,
      permissions: null,
      allowed_tools: [],
    } as const;
    return { call, facts: gatherFacts(call, tool, site) };
  };

  const figures: Figure[] = [];
  const gathered = Object.values(CALLS).map((make) => Array.from({ length: 100 }, (_, n) => gather(make(n))));
  for (const [index, [kind, make]] of Object.entries(CALLS).entries()) {
    const hundred = (): unknown => gathered[index]?.map(({ call, facts }) => decide(call, facts, rules, () => 0));
    const looking = median(await samples(200, (n) => gather(make(n))));
    const detail = `gathering its facts: ${short(looking)} ms more`;
    figures.push(
      atMost(`a decision under 200 rules, ${kind}`, median(await samples(50, hundred)) / 100, 0.2, "ms", detail),
    );
  }

  const ledger = await openLedger(home);
  const mixed = gathered.flat().map(({ call, facts }) => {
    const decision = decisionOf(
      call,
      facts,
      decide(call, facts, NO_RULES, () => 0),
    );
    return { kind: "tool_decided", call, facts, decision } as const;
  });
  for (let n = 0; n * mixed.length < RECORDED_CALLS; n++) {
    const recorded = new SyntheticRun(ledger, `run${n}`);
    await recorded.start(`Run ${n}`);
    await recorded.addDecisions(mixed);
    await recorded.finish();
  }
  const stalls = monitorEventLoopDelay({ resolution: 1 });
  stalls.enable();
  let changed = 0;
  const ms = await timed(async () => {
    const result = await ledger.rehearse({ rules: settings.rules, outside: [] });
    if (result.calls !== RECORDED_CALLS) throw new Error(`${result.calls} calls were rehearsed.`);
    changed = result.changed;
  });
  stalls.disable();
  await ledger.close();
  return [
    ...figures,
    atMost("rehearsing 100,000 calls under those rules", ms / 1000, 5, "s", `${short(changed)} verdicts change`),
    atMost("the longest stall of the caller's thread meanwhile", stalls.max / 1e6, 50, "ms"),
  ];
}

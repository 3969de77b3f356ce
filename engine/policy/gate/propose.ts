import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, relative } from "node:path";
import { isInside } from "../../workspace/paths.ts";
import type { ToolCall } from "../approvals/requests.ts";
import { decide } from "./decide.ts";
import type { CallFacts } from "./facts.ts";
import { asGlob } from "./patterns.ts";
import { type Rule, SavedRules } from "./rule.ts";
import { type Comparison, whenOf } from "./rule-words.ts";
import { compileRules, type RuleSet } from "./rules.ts";
import { prefixOf } from "./shell/match.ts";

/** One offer behind "Always allow…". A shell line may need a rule for each of its commands. */
export interface Proposal {
  label: string;
  rules: Rule[];
}

const CALLS_A_DAY = 50;
const AMOUNT = /^(\w*_)?(amount|total|price|cost|sum|value)(_\w+)?$/i;
/** Arguments that say where something goes. */
const DESTINATION = /^(to|cc|bcc|recipient|channel|host)$/i;

const isName = (name: string): boolean => /^[A-Za-z_]\w*$/.test(name);
const offer = (label: string, rule: Omit<Rule, "action">): Proposal => ({
  label,
  rules: [{ ...rule, action: "pass" }],
});

/** The next of 1, 2, 5, 10, 20, 50 and so on. */
function roundFigure(amount: number): number {
  const scale = 10 ** Math.max(0, Math.floor(Math.log10(amount)));
  return [1, 2, 5].map((step) => step * scale).find((figure) => figure >= amount) ?? 10 * scale;
}

function sameText(args: ToolCall["arguments"], names: RegExp): Comparison[] {
  return Object.entries(args).flatMap(([name, value]) =>
    names.test(name) && typeof value === "string" ? [{ subject: `args.${name}`, is: "==", value } as const] : [],
  );
}

function byAmount(tool: string, args: ToolCall["arguments"], { tool: facts }: CallFacts): Proposal[] {
  const numbers = Object.keys(args).filter((name) => isName(name) && typeof args[name] === "number");
  const name =
    numbers.find((each) => AMOUNT.test(each)) ??
    (facts?.known === "pay" && numbers.length === 1 ? numbers[0] : undefined);
  if (name === undefined || !(Number(args[name]) > 0)) return [];
  const [subject, most] = [`args.${name}`, roundFigure(Number(args[name]))];
  const when = whenOf([
    { subject, is: ">", value: 0 },
    { subject, is: "<=", value: most },
    ...sameText(args, /^currency$/),
  ]);
  const limit = { sum: subject, max: most * CALLS_A_DAY, per: "day" } as const;
  return [
    offer(`Amounts up to ${most.toLocaleString("en-US")}`, { name: `Small amounts with ${tool}`, tool, when, limit }),
  ];
}

function byDestination(tool: string, args: ToolCall["arguments"]): Proposal[] {
  const origin = typeof args.url === "string" && URL.canParse(args.url) ? new URL(args.url).origin : null;
  if (origin)
    return [
      offer(`Addresses at ${origin}`, {
        tool,
        when: whenOf([{ subject: "args.url", is: "startsWith", value: `${origin}/` }]),
      }),
    ];
  const same = sameText(args, DESTINATION);
  return same[0]
    ? [offer(`Only to ${same[0].value}`, { tool, when: whenOf(same), limit: { max: CALLS_A_DAY, per: "day" } })]
    : [];
}

function repositoryOf(folder: string): string {
  for (let above = folder; above !== dirname(above) && above !== homedir(); above = dirname(above))
    if (existsSync(join(above, ".git"))) return above;
  return folder;
}

function byPlace(tool: string, { paths, folder, source, tool: facts }: CallFacts): Proposal[] {
  const [path] = paths.filter(({ possible }) => !possible);
  if (!path || folder === null) return [];
  const [parent, repository] = [dirname(path.real), repositoryOf(folder)];
  const way = isInside(folder, parent) ? relative(folder, parent) : parent;
  const here = offer(`Files in ${way || basename(folder)}`, {
    tool,
    path: way === "" ? "*" : `${asGlob(way)}/*`,
    folder,
  });
  if (source !== "hook" || facts?.known !== "write" || isInside(repository, homedir())) return [here];
  const when = whenOf([
    { subject: "source", is: "==", value: "hook" },
    { subject: "effect", is: "==", value: "write" },
  ]);
  const edits = {
    name: `Edits in ${basename(repository)}`,
    path: `${asGlob(repository)}/**`,
    folder: repository,
    when,
  };
  return [offer("Edits in this repository", edits), here];
}

function byCommand(call: ToolCall, facts: CallFacts, rules: RuleSet): Proposal[] {
  const { commands, folder } = facts;
  if (!Array.isArray(commands)) return [];
  const held = commands.filter(
    (command) => decide(call, { ...facts, commands: [command] }, rules, () => 0).verdict !== "run",
  );
  const prefixes = [...new Set(held.flatMap((command) => prefixOf(command) ?? []))];
  const label = prefixes.map((prefix) => `“${prefix}”`).join(" and ");
  const passing = (place: Pick<Rule, "folder">): Rule[] =>
    prefixes.map((command) => ({ command, ...place, action: "pass" }));
  return [
    ...(folder === null
      ? []
      : [{ label: `${label} in this folder`, rules: passing({ folder: repositoryOf(folder) }) }]),
    { label: `${label} anywhere`, rules: passing({}) },
  ];
}

/** Narrow rules that would pass a call which is held by default, the likeliest first. */
export function proposeRules(call: ToolCall, facts: CallFacts, rules: RuleSet): Proposal[] {
  const tool = facts.alias ?? call.tool;
  const specific = facts.is_shell
    ? byCommand(call, facts, rules)
    : [...byAmount(tool, call.arguments, facts), ...byPlace(tool, facts), ...byDestination(tool, call.arguments)];
  // Any payment or any command is too much to offer in one click.
  const general =
    facts.is_shell || facts.tool?.known === "pay" || facts.paths.some(({ possible }) => !possible)
      ? []
      : [offer(`Any call of ${tool}`, { tool, limit: { max: CALLS_A_DAY, per: "day" } })];
  const { undoable, folder } = facts;
  const kept =
    undoable && folder ? [offer("Anything that can be undone, in this folder", { when: "undoable", folder })] : [];
  const passes = ({ rules: offered }: Proposal): boolean =>
    SavedRules.safeParse(offered).success &&
    decide(call, facts, { ...rules, rules: [...rules.rules, ...compileRules(offered)] }, () => 0).verdict === "run";
  // Rules of one name would share what is used of their limits.
  const names = new Set(rules.rules.map(({ name }) => name));
  const unused = (name: string, copy = 1): string => {
    const numbered = copy === 1 ? name : `${name} (${copy})`;
    return names.has(numbered) ? unused(name, copy + 1) : numbered;
  };
  return [...kept, ...specific, ...general].filter(passes).map(({ label, rules: offered }) => ({
    label,
    rules: offered.map((rule) => (rule.name ? { ...rule, name: unused(rule.name) } : rule)),
  }));
}

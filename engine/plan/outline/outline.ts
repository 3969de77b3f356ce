import { reachOf, toolsOf } from "../../agent/spec.ts";
import { orThrow } from "../../core/halt.ts";
import { plural } from "../../core/plural.ts";
import { describeRule } from "../../policy/gate/rule-words.ts";
import type { Agent } from "../agent-choices.ts";
import { sourceWords } from "../items/for-each.ts";
import { type Layout, layOut } from "../leaves.ts";
import { parseWritten } from "../load.ts";
import { proposedRules } from "../rules.ts";
import type { PlanText } from "../worker.ts";
import { boundWords, dollars, nodeFacts, programWords, toolWords, unknownAgentKeys } from "./facts.ts";
import type { KnownEffects, Outline, OutlineRow, WrittenNode } from "./types.ts";

const MOST_NAMED = 8;

function listed(items: readonly string[]): string {
  const all = [...new Set(items)];
  const more = all.length - MOST_NAMED;
  return all.slice(0, MOST_NAMED).join(", ") + (more > 0 ? ` and ${more} more` : "");
}

function permissionsOf({ frozen, leaves }: Layout, written: Agent[], known: KnownEffects): Outline["permissions"] {
  const extras = Object.values(frozen.extras);
  const agents = [...new Set(leaves.map(({ agent }) => agent))];
  const folders = (has: (reach: ReturnType<typeof reachOf>) => boolean): string[] =>
    agents.flatMap(({ permissions }) => (has(reachOf(permissions)) && permissions.workspace) || []);
  const line = (start: string, items: readonly string[], grave: boolean): Outline["permissions"] =>
    items.length > 0 ? [{ text: `${start} ${listed(items)}`, grave }] : [];
  const each = (items: readonly string[]): Outline["permissions"] =>
    [...new Set(items)].map((text) => ({ text, grave: true }));
  const runs = agents.flatMap(({ syntax, tools, permissions }) => [
    ...(permissions.shell && tools.some(({ name }) => name === "shell") ? ["commands"] : []),
    ...(syntax === "full" ? ["Python with installed packages"] : []),
  ]);
  const read = extras.flatMap(({ inputs = {}, for_each, needs }) => [
    ...Object.values(inputs),
    ...(for_each && for_each.answer === undefined ? [sourceWords(for_each)] : []),
    ...(needs?.read ?? []),
  ]);
  const commands = extras.flatMap(({ checks = [] }) =>
    checks.flatMap((check) => ("command" in check ? check.command : [])),
  );
  return [
    ...line("Read", read, false),
    ...line(
      "Read the files in",
      folders(({ readable, writable }) => readable && !writable),
      false,
    ),
    ...line(
      "Run",
      agents.some((agent) => agent.agent_type === "code" && agent.syntax !== "full")
        ? ["Python in the sandbox, which has no files or network"]
        : [],
      false,
    ),
    ...line(
      "Read and change the files in",
      folders(({ writable }) => writable),
      true,
    ),
    ...each(agents.filter(({ program }) => program).map((agent) => `Run your ${programWords(agent)}`)),
    ...line("Run, confined:", runs, true),
    ...line("Run, as a check:", commands, true),
    ...each(
      agents.flatMap((agent) =>
        toolsOf(agent)
          .filter(({ name }) => name.includes("."))
          .map((tool) => `Call ${toolWords(tool, known)}`),
      ),
    ),
    ...each(agents.some(({ permissions }) => permissions.network) ? ["Ask to reach the network"] : []),
    ...line(
      "Be given your variables",
      extras.flatMap(({ needs }) => needs?.variables ?? []),
      true,
    ),
    ...line(
      "Use an agent with",
      written.flatMap((agent) => unknownAgentKeys(agent).map((fact) => fact.join(": "))),
      true,
    ),
    ...each(proposedRules(frozen).map(({ rule }) => `If you agree at the start: ${describeRule(rule)}`)),
  ];
}

function limitsOf({ frozen: { spec, extras }, leaves }: Layout): string[] {
  const budget = extras.root?.budget;
  const isCapped = leaves.every(({ lineage }) => lineage.some(({ max_cost_usd }) => max_cost_usd !== null));
  const most = (key: "max_steps" | "max_tool_calls"): number =>
    leaves.reduce((a, { agent }) => Math.max(a, agent[key]), 0);
  const calls = leaves.some(({ agent }) => agent.tools.length > 0 || agent.program)
    ? ` and ${plural(most("max_tool_calls"), "tool call")}`
    : "";
  const held = leaves.filter(({ lineage }) =>
    lineage.some((each) => each.spec.breakpoints.some(({ active }) => active)),
  );
  const reviews = Object.values(extras).filter(({ review }) => review).length;
  const noBudget = isCapped
    ? "Each task is under a budget"
    : "No budget for the whole plan. Your ceilings in Settings still hold";
  return [
    budget ? `Spends at most ${dollars(budget.max_cost_usd)}` : noBudget,
    ...boundWords(spec.resource_bounds).map((bound) => `At most ${bound}`),
    `At most ${plural(most("max_steps"), "turn")}${calls} for each task`,
    ...(held.length > 0 ? [`Waits for you before ${plural(held.length, "task")}`] : []),
    ...(reviews > 0 ? [`Waits for ${plural(reviews, "review")} of the work`] : []),
  ];
}

type Tree = WrittenNode & { subtasks?: Tree[] };

/** A valid plan in words, with its first `most` nodes. */
export function outlineOf({ text, path }: PlanText, known: KnownEffects, most: number): Outline {
  const { plan, written } = orThrow(parseWritten(text, path));
  const rows: OutlineRow[] = [];
  const agents: Agent[] = [];
  let total = 0;
  const visit = ({ subtasks = [], ...node }: Tree, at: number[], inherited: Agent, is_last: boolean): void => {
    if (total++ < most)
      rows.push({ at, node, inherited, subtasks: subtasks.length, is_last, facts: nodeFacts(node, known) });
    if (node.agent) agents.push(node.agent);
    for (const [index, subtask] of subtasks.entries())
      visit(subtask, [...at, index], node.agent ?? inherited, index === subtasks.length - 1);
  };
  visit(written as Tree, [], {}, true);
  const layout = layOut(plan);
  return { permissions: permissionsOf(layout, agents, known), limits: limitsOf(layout), rows, total };
}

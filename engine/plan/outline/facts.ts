import { plural } from "../../core/plural.ts";
import { checkText } from "../../goal/check-text.ts";
import { type Effect, gravestEffect } from "../../policy/gate/effects.ts";
import { describeRule } from "../../policy/gate/rule-words.ts";
import { type Agent, kindOf } from "../agent-choices.ts";
import { sourceWords } from "../items/for-each.ts";
import type { Fact, KnownEffects, WrittenNode } from "./types.ts";

const KINDS = {
  toolcalling: "Uses tools",
  code: "Writes Python, in the sandbox",
  full: "Writes Python, with packages",
};
const EFFECT_WORDS: Record<Effect, string> = {
  none: "changes nothing",
  read: "reads",
  write: "writes",
  delete: "deletes",
  shell: "runs commands",
  network: "uses the network",
  send: "sends messages",
  pay: "pays money",
};

const number = (value: number): string => value.toLocaleString("en-US", { maximumFractionDigits: 20 });
export const dollars = (value: number): string =>
  `$${value.toLocaleString("en-US", { minimumFractionDigits: 2, maximumFractionDigits: 20 })}`;
const asWritten = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value));

/** A key that has no words here is shown as it is written, so that nothing in a plan is hidden. */
const otherKeys = (rest: object): Fact[] => Object.entries(rest).map(([key, value]) => [key, asWritten(value)]);

/** Of an MCP tool. The plan's own word for its effect counts only where it is graver than that of settings. */
export function toolWords({ name, effect }: { name: string; effect: Effect }, known: KnownEffects): string {
  const own = Object.hasOwn(known, name) ? known[name] : undefined;
  if (!own) return `${name} (Settings do not say what it does, so each call waits for you)`;
  return `${name} (${EFFECT_WORDS[gravestEffect({ known: own, declared: effect, online: false })]})`;
}

export function boundWords(bounds: WrittenNode["resource_bounds"]): string[] {
  const units: Record<string, string> = { max_execution_seconds: "seconds of work", max_disk_bytes: "bytes written" };
  return Object.entries(bounds ?? {}).flatMap(([key, value]) =>
    typeof value === "number" ? `${number(value)} ${units[key] ?? key.replace("max_", "").replaceAll("_", " ")}` : [],
  );
}

/** Leaves out the facts that have no text. */
const told = (facts: [string, string | false | null | undefined | (string | false | undefined)[]][]): Fact[] =>
  facts.flatMap(([label, said]): Fact[] => {
    const text = [said].flat().filter(Boolean).join("\n");
    return text ? [[label, text]] : [];
  });

export const programWords = ({ program, permissions }: Agent): string =>
  `program ${program}, ${permissions?.workspace ? "confined to its folder" : "unconfined"}`;

export function unknownAgentKeys(agent: object): Fact[] {
  const worded =
    "agent_type program syntax tools permissions instructions max_steps max_tool_calls code_timeout_s".split(" ");
  return otherKeys(agent).filter(([key]) => !worded.includes(key));
}

function agentFacts(agent: Agent, known: KnownEffects): Fact[] {
  const { tools = [], permissions, instructions, max_steps, max_tool_calls, code_timeout_s } = agent;
  const { workspace, read_files, write_files, shell, network, ...others } = permissions ?? {};
  const unknown = unknownAgentKeys(agent);
  const isPlain = kindOf(agent) === "toolcalling" && tools.length === 0;
  const own = isPlain ? unknown.length === 0 && "Answers in text" : KINDS[kindOf(agent)];
  const kind = agent.program ? `Your ${programWords(agent)}` : own;
  const may = [read_files && "read", write_files && "change", shell && "run commands"].filter(Boolean).join(", ");
  const limits = [
    max_steps !== undefined && plural(max_steps, "turn"),
    max_tool_calls !== undefined && plural(max_tool_calls, "tool call"),
    code_timeout_s !== undefined && `${number(code_timeout_s)} seconds for each step`,
  ];
  const named = tools.map((tool) =>
    agent.program
      ? `${tool.name} (${EFFECT_WORDS[tool.effect]})`
      : tool.name.includes(".")
        ? toolWords(tool, known)
        : tool.name,
  );
  return told([
    [
      "Agent",
      [
        kind && kind + (agent.syntax === "extended" ? " (extended syntax)" : ""),
        ...unknown.map((fact) => fact.join(": ")),
      ],
    ],
    [
      "Tools",
      [
        named.join(", "),
        ...tools.map(({ name, description }) => description && `${name} is described as: ${description}`),
      ],
    ],
    ["Folder", workspace && `${workspace}${may && ` (${may})`}`],
    ["Network", network && "May ask to reach it"],
    ["Instructions", instructions],
    ["At most", limits.filter(Boolean).join(", ")],
    ...otherKeys(others),
  ]);
}

export function nodeFacts(node: WrittenNode & { $schema?: string }, known: KnownEffects): Fact[] {
  const { goal: _goal, $schema: _forEditors, context, constraints, success_criteria, agent, inputs, ...more } = node;
  const { budget, resource_bounds, checks, review, breakpoints, guardrails, checkpoints, ...yetMore } = more;
  const { for_each, parallel, on_failure, rules, needs, ...rest } = yetMore;
  const condition = ({ name, predicate, params }: { name: string; predicate: string; params?: object }): string =>
    `${name}: ${[predicate, ...otherKeys(params ?? {}).map((fact) => fact.join(" "))].join(", ")}`;
  const { hosts, read, variables, max_working_seconds, max_files_changed, ...otherNeeds } = needs ?? {};
  return [
    ...told([
      ["Background", context],
      ["Must keep to", constraints],
      ["Done when", success_criteria],
      [
        "For each of",
        for_each &&
          [
            sourceWords(for_each),
            parallel && `${parallel} at a time`,
            for_each.skip_done && "except those done before",
            on_failure === "continue" && "going on after a failure",
          ]
            .filter(Boolean)
            .join(", "),
      ],
      ["Files", Object.entries(inputs ?? {}).map(([name, path]) => `${path}, as ${name}`)],
    ]),
    ...(agent ? agentFacts(agent, known) : []),
    ...told([
      ["Budget", [budget && dollars(budget.max_cost_usd), ...boundWords(resource_bounds)]],
      ["Checks", checks?.map(checkText)],
      ["Stops unless", guardrails?.map(condition)],
      ["Reports", checkpoints?.map(condition)],
      [
        "Waits for you",
        [
          ...(breakpoints ?? []).map(({ name, description, active }) =>
            active === false ? `${name} is switched off` : `Before it starts: ${description || name}`,
          ),
          review && "Afterwards, to review the work",
        ],
      ],
      ["Rules", rules?.map(describeRule)],
      [
        "Asks you for",
        [
          ...(hosts ?? []).map((host) => `The host ${host}`),
          ...(read ?? []).map((path) => `Reading ${path}`),
          ...(variables ?? []).map((name) => `Your variable ${name}`),
          max_working_seconds !== undefined && `${number(max_working_seconds)} seconds for each task`,
          max_files_changed !== undefined && `${plural(max_files_changed, "changed file")} for each task`,
          ...otherKeys(otherNeeds).map((fact) => fact.join(": ")),
        ],
      ],
    ]),
    ...otherKeys(rest),
  ];
}

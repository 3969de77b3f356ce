import type { GoalSpec } from "../../goal/spec.ts";
import type { Gauge, Usage } from "./gauge.ts";
import type { Reserved } from "./meter.ts";
import type { Price } from "./spend.ts";
import { highestCost } from "./spend.ts";
import type { TrustedPolicy } from "./trusted-policy.ts";
import type { UsageWindow, WindowTotal } from "./windows.ts";

const DAY_MS = 86_400_000;
const PERIOD_MS = { minute: 60_000, hour: 3_600_000, day: DAY_MS, week: 7 * DAY_MS, month: 30 * DAY_MS };
/** A node above or at a leaf, with the ceilings that it declares. */
export interface Ancestor {
  node_id: string;
  spec: GoalSpec;
  max_cost_usd: number | null;
}

export type Period = keyof typeof PERIOD_MS;
export const PERIODS = Object.keys(PERIOD_MS) as Period[];

/** A limit, and where its figure comes from: the leaf's own attempt, a subtree of this run, or a window in the ledger. */
export interface Ceiling extends Pick<Gauge, "name" | "label" | "unit" | "declared_by" | "limit"> {
  over: { leaf: keyof LeafUsage } | { subtree: string } | { window: RollingWindow };
}

export interface RollingWindow {
  period: Period;
  /** Null for all runs. */
  node: Ancestor | null;
}

export interface LeafUsage {
  steps: number;
  tool_calls: number;
  files_changed: number;
  elapsed_s: number;
}

type Row = [name: string, label: string, unit: Gauge["unit"], limit: number | null | undefined, over: Ceiling["over"]];

function declare(declared_by: string, rows: Row[]): Ceiling[] {
  return rows.flatMap(([name, label, unit, limit, over]) =>
    limit === null || limit === undefined ? [] : [{ name, label, unit, declared_by, limit, over }],
  );
}

export function planCeilings(lineage: readonly Ancestor[]): Ceiling[] {
  return lineage.flatMap((node) => {
    const bounds = node.spec.resource_bounds;
    const subtree = { subtree: node.node_id };
    return declare(node.node_id, [
      ...PERIODS.map((period): Row => {
        const name = `max_tokens_per_${period}` as const;
        return [name, `Tokens per ${period}`, "tokens", bounds?.[name], { window: { period, node } }];
      }),
      ["max_execution_seconds", "Time", "seconds", bounds?.max_execution_seconds, subtree],
      ["max_disk_bytes", "Disk", "bytes", bounds?.max_disk_bytes, subtree],
      ["max_cost_usd", "Cost", "usd", node.max_cost_usd, subtree],
    ]);
  });
}

/** The trusted policy's ceilings on a whole run and on all runs together. */
export function sharedCeilings(policy: TrustedPolicy): Ceiling[] {
  const all = (period: Period): Ceiling["over"] => ({ window: { period, node: null } });
  return declare("policy", [
    ["max_tokens_per_run", "Tokens this run", "tokens", policy.max_tokens_per_run, { subtree: "root" }],
    ["max_cost_per_run_usd", "Cost this run", "usd", policy.max_cost_per_run_usd, { subtree: "root" }],
    ["max_tokens_per_day", "Tokens per day, all runs", "tokens", policy.max_tokens_per_day, all("day")],
    ["max_tokens_per_month", "Tokens per month, all runs", "tokens", policy.max_tokens_per_month, all("month")],
    ["max_cost_per_day_usd", "Cost per day, all runs", "usd", policy.max_cost_per_day_usd, all("day")],
    ["max_cost_per_month_usd", "Cost per month, all runs", "usd", policy.max_cost_per_month_usd, all("month")],
  ]);
}

/** `counted` leaves out the gauges that could never move. */
export function leafCeilings(
  policy: TrustedPolicy,
  agent: { max_steps: number; max_tool_calls: number },
  counted: "nothing" | "calls" | "calls and files",
): Ceiling[] {
  const tighter = (name: "max_steps" | "max_tool_calls", label: string, leaf: keyof LeafUsage): Ceiling[] =>
    declare(agent[name] <= policy[name] ? "agent" : "policy", [
      [name, label, "count", Math.min(agent[name], policy[name]), { leaf }],
    ]);
  return [
    ...tighter("max_steps", "Steps", "steps"),
    ...(counted !== "nothing" ? tighter("max_tool_calls", "Tool calls", "tool_calls") : []),
    ...declare("policy", [
      [
        "max_files_changed",
        "Files changed",
        "count",
        counted === "calls and files" ? policy.max_files_changed : null,
        { leaf: "files_changed" },
      ],
      ["max_working_seconds", "Time on this task", "seconds", policy.max_working_seconds, { leaf: "elapsed_s" }],
    ]),
  ];
}

/** A wrapped program has no limits of a leaf's but those that a person wrote. */
export function wrapCeilings(
  maxCost: number | undefined,
  written: { max_steps?: number; max_tool_calls?: number } = {},
): Ceiling[] {
  return [
    ...declare("command", [["max_cost_usd", "Cost", "usd", maxCost, { subtree: "root" }]]),
    ...declare("agent", [
      ["max_steps", "Steps", "count", written.max_steps, { leaf: "steps" }],
      ["max_tool_calls", "Tool calls", "count", written.max_tool_calls, { leaf: "tool_calls" }],
    ]),
  ];
}

/** All that can be limited of an agent that is seen only through its tool calls. */
export function sessionCeilings(limits: { max_calls: number | null; max_seconds: number | null }): Ceiling[] {
  return declare("policy", [
    ["max_calls", "Calls", "count", limits.max_calls, { leaf: "tool_calls" }],
    ["max_seconds", "Time", "seconds", limits.max_seconds, { leaf: "elapsed_s" }],
  ]);
}

export function ledgerWindow({ period, node }: RollingWindow, plan: { key: string; spec_digest: string }): UsageWindow {
  const since = Date.now() - PERIOD_MS[period];
  if (!node) return { since };
  return {
    since,
    plan: { key: plan.key, spec_digest: plan.spec_digest, node_id: node.node_id, goal: node.spec.goal },
  };
}

type Figure = Pick<Gauge, "spent" | "reserved" | "basis" | "unpriced">;

export function subtreeFigure(unit: Gauge["unit"], usage: Usage, reserved: Reserved): Figure {
  if (unit === "seconds") return { spent: usage.elapsed_s, reserved: 0, basis: "measured" };
  if (unit === "bytes") return { spent: usage.disk_bytes, reserved: 0, basis: "measured" };
  const spent = unit === "usd" ? usage.cost_usd : usage.tokens;
  return {
    spent,
    reserved: unit === "usd" ? reserved.usd : reserved.tokens,
    basis: spent === null ? "unknown" : usage.tokens_basis,
  };
}

/** Calls that had no price when they were made are priced by today's settings, or leave the total unknown. */
export function windowFigure(
  unit: Gauge["unit"],
  total: WindowTotal,
  priceOf: (model: string) => Price | null,
): Figure {
  let basis: Figure["basis"] = total.estimated ? "estimated" : "measured";
  if (unit === "tokens") return { spent: total.spent_tokens, reserved: total.reserved_tokens, basis };
  const unpriced = [...new Set(total.unpriced.map(({ model }) => model))].filter((model) => priceOf(model) === null);
  if (unpriced.length > 0) return { spent: null, reserved: total.reserved_usd, basis: "unknown", unpriced };
  let spent = total.spent_usd;
  for (const { model, input_tokens, output_tokens } of total.unpriced) {
    const price = priceOf(model);
    spent += highestCost(input_tokens, output_tokens, price) ?? Infinity;
    // A total shows neither what was cached nor how long each prompt was.
    if (price?.tiers || (price?.cache_read_usd_per_million ?? price?.cache_write_usd_per_million) !== undefined)
      basis = "estimated";
  }
  return { spent, reserved: total.reserved_usd, basis };
}

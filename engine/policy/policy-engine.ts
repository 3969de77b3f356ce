import type { Gauge } from "./gauge.ts";
import type { Refusal } from "./halt.ts";
import type { TrustedPolicy } from "./trusted-policy.ts";

/** A reply with less room than this could not even say that it is done. */
const SHORTEST_REPLY_TOKENS = 16;

export interface ModelDemand {
  inputTokens: number;
  maxOutputTokens: number;
  /** US dollars for one token; null when unknown. */
  price: { input: number; output: number } | null;
}

/** What an action would add. Working time is asked of every action. */
export interface Demand {
  model?: ModelDemand;
  /** A model call by an outside agent, whose size nobody knows beforehand. */
  unsizedCall?: boolean;
  toolCalls?: number;
  filesChanged?: number;
  diskBytes?: number;
}

export type Authorization =
  | { decision: "ALLOW"; maxOutputTokens: number }
  | { decision: "WAIT"; gauge: Gauge }
  | ({ decision: "BLOCK" } & Refusal);

export interface LeafLimits {
  max_steps: number;
  max_tool_calls: number;
  wall_clock_s: number;
}

function amount(value: number, unit: Gauge["unit"]): string {
  const figure = value.toLocaleString("en-US", { maximumFractionDigits: unit === "usd" ? 4 : 1 });
  return unit === "usd" ? `$${figure}` : unit === "count" ? figure : `${figure} ${unit}`;
}

export function describeCeiling({ name, limit, unit, declared_by }: Gauge): string {
  const where = { policy: "the trusted policy", agent: "the agent" }[declared_by] ?? `node ${declared_by}`;
  return `${name} (${amount(limit, unit)}, set by ${where})`;
}

type Block = { decision: "BLOCK" } & Refusal;

function block(code: string, gauge: Gauge, message: string): Block {
  const place = gauge.declared_by === "policy" ? "in Settings" : "in the plan";
  return { decision: "BLOCK", code, message, suggested_action: `Raise ${gauge.name} ${place}, then continue the run.` };
}

function noRoom(code: string, gauge: Gauge, need: number): Authorization {
  const used = `${amount(gauge.spent ?? 0, gauge.unit)} used, and the next action needs ${amount(need, gauge.unit)}`;
  return block(code, gauge, `No room is left under ${describeCeiling(gauge)}: ${used}.`);
}

export function outOfTime(gauge: Gauge): Block {
  return block("G6_E_AGENT_DEADLINE", gauge, `The working time reached ${describeCeiling(gauge)}.`);
}

/** The longest reply that a token or money ceiling has room for. */
function fitReply(gauge: Gauge, { inputTokens, maxOutputTokens, price }: ModelDemand): Authorization {
  const rate = gauge.unit === "usd" ? price : { input: 1, output: 1 };
  if (rate === null || gauge.spent === null) {
    return {
      decision: "BLOCK",
      code: "G6_E_PRICE_UNKNOWN",
      message: `A model's price is unknown, so ${describeCeiling(gauge)} cannot be kept.`,
      suggested_action: "Enter the price of each model that was used in Settings, or mark it as local and free.",
    };
  }
  const room = (taken: number): number => {
    const left = gauge.limit - taken - inputTokens * rate.input;
    return left < 0 ? 0 : Math.min(maxOutputTokens, rate.output === 0 ? Infinity : Math.floor(left / rate.output));
  };
  const shortest = Math.min(SHORTEST_REPLY_TOKENS, maxOutputTokens);
  // A minute empties by itself, and other runs' reservations settle, so both are worth waiting for.
  const refills = gauge.name === "max_tokens_per_minute";
  const best = room(refills ? 0 : gauge.spent);
  if (best < shortest) return noRoom("G6_E_RESOURCE_LIMIT", gauge, inputTokens * rate.input + shortest * rate.output);
  const now = room(gauge.spent + gauge.reserved);
  const enough = refills ? Math.max(shortest, best / 2) : best;
  return now < enough ? { decision: "WAIT", gauge } : { decision: "ALLOW", maxOutputTokens: now };
}

function judge(gauge: Gauge, demand: Demand): Authorization | null {
  const exceeds = (need = 0): boolean => need > 0 && (gauge.spent ?? Infinity) + need > gauge.limit;
  switch (gauge.unit) {
    case "seconds":
      return (gauge.spent ?? Infinity) >= gauge.limit ? outOfTime(gauge) : null;
    case "bytes":
      return exceeds(demand.diskBytes) ? noRoom("G6_E_RESOURCE_LIMIT", gauge, demand.diskBytes ?? 0) : null;
    case "tokens":
    case "usd":
      if (demand.model) return fitReply(gauge, demand.model);
      if (demand.unsizedCall)
        return fitReply(gauge, { inputTokens: 0, maxOutputTokens: 1, price: { input: 0, output: 1e-9 } });
      return gauge.name === "max_tokens_per_minute" && (gauge.spent ?? 0) > gauge.limit
        ? { decision: "WAIT", gauge }
        : null;
    case "count": {
      if (gauge.name === "max_steps") {
        return (demand.model || demand.unsizedCall) && exceeds(1)
          ? block("G6_E_AGENT_STEP_LIMIT", gauge, `The agent gave no answer within ${describeCeiling(gauge)}.`)
          : null;
      }
      const need = (gauge.name === "max_files_changed" ? demand.filesChanged : demand.toolCalls) ?? 0;
      return exceeds(need) ? noRoom("G6_E_AGENT_TOOL_LIMIT", gauge, need) : null;
    }
  }
}

/** Decides, from gauges alone, whether an action fits under every ceiling. */
export class PolicyEngine {
  readonly policy: TrustedPolicy;

  constructor(policy: TrustedPolicy) {
    this.policy = policy;
  }

  /** What an agent asks for, capped by the trusted policy. */
  limitsFor(asked: LeafLimits): LeafLimits {
    return {
      max_steps: Math.min(asked.max_steps, this.policy.max_steps),
      max_tool_calls: Math.min(asked.max_tool_calls, this.policy.max_tool_calls),
      wall_clock_s: Math.min(asked.wall_clock_s, this.policy.max_working_seconds),
    };
  }

  /** Any block outranks any wait. An allowed model call gets the shortest reply that any ceiling demands. */
  authorizeAction(demand: Demand, gauges: readonly Gauge[]): Authorization {
    let maxOutputTokens = demand.model?.maxOutputTokens ?? 0;
    let wait: Authorization | null = null;
    for (const gauge of gauges) {
      const verdict = judge(gauge, demand);
      if (verdict?.decision === "BLOCK") return verdict;
      if (verdict?.decision === "WAIT") wait ??= verdict;
      if (verdict?.decision === "ALLOW") maxOutputTokens = Math.min(maxOutputTokens, verdict.maxOutputTokens);
    }
    return wait ?? { decision: "ALLOW", maxOutputTokens };
  }
}

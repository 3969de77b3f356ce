import type { Refusal } from "../../core/halt.ts";
import type { Gauge } from "./gauge.ts";
import type { TrustedPolicy } from "./trusted-policy.ts";

/** A reply with less room than this could not even say that it is done. */
const SHORTEST_REPLY_TOKENS = 16;

export interface ModelDemand {
  name?: string;
  inputTokens: number;
  maxOutputTokens: number;
  /** For a request that cannot be made with less. */
  leastOutputTokens?: number;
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

/** A held action waits for a ceiling to free up, and not for a person. */
export type Room = { verdict: "run"; maxOutputTokens: number } | { verdict: "hold"; gauge: Gauge } | NoRoom;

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
  const where =
    { policy: "the trusted policy", agent: "the agent", command: "the command line" }[declared_by] ??
    `node ${declared_by}`;
  return `${name} (${amount(limit, unit)}, set by ${where})`;
}

/** `full` is set where a higher ceiling would help, with what the action would add. */
export type NoRoom = { verdict: "refused"; full?: { gauge: Gauge; need: number } } & Refusal;

function refuse(code: string, gauge: Gauge, message: string, need = 0): NoRoom {
  const place = { policy: "in Settings", command: "with --max-cost" }[gauge.declared_by] ?? "in the plan";
  return {
    verdict: "refused",
    full: { gauge, need },
    code,
    message,
    suggested_action: `Raise ${gauge.name} ${place}, then continue the run.`,
  };
}

function noRoom(code: string, gauge: Gauge, need: number): Room {
  const used = `${amount(gauge.spent ?? 0, gauge.unit)} used, and the next action needs ${amount(need, gauge.unit)}`;
  return refuse(code, gauge, `No room is left under ${describeCeiling(gauge)}: ${used}.`, need);
}

export function outOfTime(gauge: Gauge): NoRoom {
  return refuse("G6_E_AGENT_DEADLINE", gauge, `The working time reached ${describeCeiling(gauge)}.`);
}

/** `own` is the model that is about to be called, if that is the one with no price. */
function unknownPrice(gauge: Gauge, own?: string): NoRoom {
  const earlier = (gauge.unpriced ?? []).map((name) => name || "a model that gave no name").join(", ");
  const refusal = { verdict: "refused", code: "G6_E_PRICE_UNKNOWN" } as const;
  const so = `so ${describeCeiling(gauge)} cannot be kept`;
  if (own || !earlier)
    return {
      ...refusal,
      message: `${own ?? "A model that was used"} has no price, ${so}.`,
      suggested_action: "Enter its price in Settings, or mark it as local and free.",
    };
  return {
    ...refusal,
    message: `Earlier calls to ${earlier} have no price, ${so}.`,
    suggested_action:
      "Say what they cost, or that they were free: in the app's dry run of any plan, or under earlier_prices in settings.json.",
  };
}

/** The longest reply that a token or money ceiling has room for. */
function fitReply(gauge: Gauge, demand: ModelDemand): Room {
  const { name, inputTokens, maxOutputTokens, leastOutputTokens = SHORTEST_REPLY_TOKENS, price } = demand;
  const rate = gauge.unit === "usd" ? price : { input: 1, output: 1 };
  if (rate === null || gauge.spent === null) return unknownPrice(gauge, rate === null ? name : undefined);
  const room = (taken: number): number => {
    const left = gauge.limit - taken - inputTokens * rate.input;
    return left < 0 ? -1 : Math.min(maxOutputTokens, rate.output === 0 ? Infinity : Math.floor(left / rate.output));
  };
  const shortest = Math.min(leastOutputTokens, maxOutputTokens);
  // A minute empties by itself, and other runs' reservations settle, so both are worth waiting for.
  const refills = gauge.name === "max_tokens_per_minute";
  const best = room(refills ? 0 : gauge.spent);
  if (best < shortest) return noRoom("G6_E_RESOURCE_LIMIT", gauge, inputTokens * rate.input + shortest * rate.output);
  const now = room(gauge.spent + gauge.reserved);
  const enough = refills ? Math.max(shortest, best / 2) : best;
  return now < enough ? { verdict: "hold", gauge } : { verdict: "run", maxOutputTokens: now };
}

function judge(gauge: Gauge, demand: Demand): Room | null {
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
        ? { verdict: "hold", gauge }
        : null;
    case "count": {
      if (gauge.name === "max_steps") {
        return (demand.model || demand.unsizedCall) && exceeds(1)
          ? refuse("G6_E_AGENT_STEP_LIMIT", gauge, `The agent gave no answer within ${describeCeiling(gauge)}.`, 1)
          : null;
      }
      const need = (gauge.name === "max_files_changed" ? demand.filesChanged : demand.toolCalls) ?? 0;
      return exceeds(need) ? noRoom("G6_E_AGENT_TOOL_LIMIT", gauge, need) : null;
    }
  }
}

/** What an agent asks for, capped by the trusted policy. */
export function cappedLimits(policy: TrustedPolicy, asked: LeafLimits): LeafLimits {
  return {
    max_steps: Math.min(asked.max_steps, policy.max_steps),
    max_tool_calls: Math.min(asked.max_tool_calls, policy.max_tool_calls),
    wall_clock_s: Math.min(asked.wall_clock_s, policy.max_working_seconds),
  };
}

/**
 * Whether an action fits under every ceiling, from gauges alone. A refusal outranks a hold. A model call that may run
 * gets the shortest reply that any ceiling demands.
 */
export function roomFor(demand: Demand, gauges: readonly Gauge[]): Room {
  let maxOutputTokens = demand.model?.maxOutputTokens ?? 0;
  let hold: Room | null = null;
  for (const gauge of gauges) {
    const room = judge(gauge, demand);
    if (room?.verdict === "refused") return room;
    if (room?.verdict === "hold") hold ??= room;
    if (room?.verdict === "run") maxOutputTokens = Math.min(maxOutputTokens, room.maxOutputTokens);
  }
  return hold ?? { verdict: "run", maxOutputTokens };
}

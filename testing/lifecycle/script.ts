// The one plan of every run, and the calls that each reply stands for.
import type { Reply } from "./moves.ts";

export const TASKS = ["root.0", "root.1", "root.2"] as const;
export const PLAN = { goal: "Keep shop", subtasks: [{ goal: "Open" }, { goal: "Sell" }, { goal: "Close" }] };
export const EFFECTS = { hours: "none", pay: "pay" } as const;
/** Not the default, so that a continuation which falls back on that is caught. */
export const CHOSEN_MODEL = "cheap";

const model = (id: string): object => ({
  id,
  model: id,
  provider: "openai-compatible",
  // Never called: the replies are scripted.
  base_url: "http://model.invalid/v1",
  price: { input_usd_per_million: 1, output_usd_per_million: 1 },
});

export const SETTINGS = {
  models: [model("dear"), model(CHOSEN_MODEL)],
  default_model: "dear",
  mcp_servers: { office: { command: "never-started", effects: EFFECTS } },
  // Under a rolling ceiling, each model call holds a reservation.
  policy: { max_cost_per_day_usd: 1_000_000 },
};

export interface Call {
  tool: keyof typeof EFFECTS;
  ticket: string;
}

export interface Line {
  reply: Reply;
  ticket: string;
}

export function callsOf({ reply, ticket }: Line): [Call, ...Call[]] {
  const first: Call = { tool: reply === "held call" ? "pay" : "hours", ticket };
  return reply === "two calls" ? [first, { tool: "hours", ticket: `${ticket}+` }] : [first];
}

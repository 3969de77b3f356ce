import type { GoalSpecInput } from "../../goal/spec.ts";
import type { Effect } from "../../policy/gate/effects.ts";
import type { Agent } from "../agent-choices.ts";
import type { NodeExtras } from "../node-extras.ts";

/** A node's own keys as its file has them, with no defaults filled in. */
export type WrittenNode = Omit<GoalSpecInput, "subtasks"> & Omit<NodeExtras, "agent"> & { agent?: Agent };

/** What the person's settings say that each tool of their MCP servers does, by `server.tool`. */
export type KnownEffects = Record<string, Effect>;

export type Fact = [label: string, text: string];

export interface OutlineRow {
  at: number[];
  node: WrittenNode;
  /** The agent that it has unless it names its own. */
  inherited: Agent;
  subtasks: number;
  is_last: boolean;
  /** Everything that the node says besides its goal, in words. */
  facts: Fact[];
}

export interface Outline {
  /** What the whole plan may do. A `grave` line reaches beyond reading and answering. */
  permissions: { text: string; grave: boolean }[];
  limits: string[];
  /** The first nodes, in the order of the file. */
  rows: OutlineRow[];
  total: number;
}

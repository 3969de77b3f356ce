import type { AgentSpec } from "../../../engine/agent/spec.ts";
import type { RunSource } from "../../../engine/ledger/events.ts";

/** Who does a task. Only for Holdpoint's own agent does the plan say which tools there are. */
export function agentWords(agent: AgentSpec | undefined, source: RunSource): string {
  if (source === "gateway") return "A wrapped program, with tools of its own.";
  if (source !== "plan") return "An outside agent, with tools of its own.";
  if (agent?.program) return `The program ${agent.program}, with tools of its own.`;
  const calls = agent?.tools.length ? `Calls ${agent.tools.map(({ name }) => name).join(", ")}.` : "";
  if (agent?.agent_type !== "code") return calls || "Has no tools here.";
  return `Writes Python, ${agent.syntax === "full" ? "with packages" : "in the sandbox"}. ${calls}`.trim();
}

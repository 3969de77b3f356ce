import { expect, test } from "vitest";
import { AgentSpec } from "../../../engine/agent/spec.ts";
import { agentWords } from "./agent-words.ts";

test("only Holdpoint's own agent is ever said to have no tools", () => {
  expect(agentWords(undefined, "plan")).toBe("Has no tools here.");
  for (const source of ["gateway", "hook", "proxy", "library"])
    expect(agentWords(undefined, source)).toMatch(/tools of its own/);
  expect(agentWords(AgentSpec.parse({ program: "coder" }), "plan")).toBe("The program coder, with tools of its own.");
});

test("a code agent is told with its syntax and its tools", () => {
  const code = (more) => agentWords(AgentSpec.parse({ agent_type: "code", ...more }), "plan");
  expect(code({ tools: [{ name: "a.b", effect: "none" }] })).toBe("Writes Python, in the sandbox. Calls a.b.");
  expect(code({ syntax: "full" })).toBe("Writes Python, with packages.");
});

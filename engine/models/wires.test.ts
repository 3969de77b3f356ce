import { expect, test } from "vitest";
import { READ, runOnWire } from "../../testing/provider-harness.ts";
import { baseOf } from "./wires.ts";

test.each(["", "/", "/openai", "/openai/v1/", "/openai/v1?api-version=preview"])(
  "Azure's address may end in %j",
  (path) => {
    const base_url = `https://ours.openai.azure.com${path}`;
    expect(baseOf({ provider: "azure", base_url })).toBe("https://ours.openai.azure.com/openai/v1");
  },
);

test.each([
  ["claude-sonnet-4-5", "low", 2000, { type: "enabled", budget_tokens: 1024 }, undefined],
  ["claude-sonnet-4-5", "max", 1024, undefined, undefined],
  ["claude-sonnet-4-5", "none", 2000, { type: "disabled" }, undefined],
  ["claude-opus-4-6", "low", 2000, expect.objectContaining({ type: "adaptive" }), "low"],
])(
  "%s at effort %s thinks within a limit of %i",
  async (model, reasoning_effort, max_output_tokens, thinking, effort) => {
    const { server, output } = await runOnWire({ provider: "anthropic", model, reasoning_effort, max_output_tokens }, [
      "42",
    ]);
    const { body } = server.requests[0];
    expect([output, body.max_tokens, body.thinking, body.output_config?.effort]).toEqual([
      "42",
      max_output_tokens,
      thinking,
      effort,
    ]);
  },
);

test.each([
  ["gpt-5", 1],
  ["a-name-that-the-sdk-does-not-know", 0],
])("with no effort set, %s stores nothing and gets back %i items of reasoning, and its phase", async (model, count) => {
  const replies = [{ thinking: "", text: "Looking.", calls: [READ] }, "42"];
  const { server, output } = await runOnWire({ provider: "openai-responses", model }, replies);
  const { store, input } = server.requests[1].body;
  expect([output, store, input.filter(({ type }) => type === "reasoning").length]).toEqual(["42", false, count]);
  expect(input.find(({ role }) => role === "assistant").phase).toBe("commentary");
});

test.each(["MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL"])(
  "Gemini's %s is sent back to be written again",
  async (finish) => {
    const run = await runOnWire({ provider: "gemini" }, [{ finish }, { calls: [READ] }, "42"]);
    expect(run).toMatchObject({ output: "42", usage: { failed_steps: 1, tool_calls: 1 } });
  },
);

import { expect, test } from "vitest";
import { READ, runOnWire, WIRES } from "../../testing/provider-harness.ts";

const BASE = { prompt_tokens: 100, completion_tokens: 20 };
const thought = (reasoning_tokens) => ({ completion_tokens_details: { reasoning_tokens } });
const spendOn = async (provider, reply) =>
  (await (await runOnWire({ provider }, [{ text: "42", ...reply }], {})).events("model_replied"))[0].spend;

test.each([
  [{ total_tokens: 2120 }, { input_tokens: 100, output_tokens: 2020 }],
  [{ total_tokens: 2120, ...thought(2000) }, { output_tokens: 2020 }],
  [{ total_tokens: 120, ...thought(15) }, { output_tokens: 20 }],
  [thought(2000), { output_tokens: 2020 }],
  [{ total_tokens: 5 }, { input_tokens: 100, output_tokens: 20 }],
  [{ prompt_tokens_details: { cached_tokens: 60 } }, { input_tokens: 100, cache_read_tokens: 60 }],
  [{ prompt_cache_hit_tokens: 60 }, { input_tokens: 100, cache_read_tokens: 60 }],
  [
    { cache_read_input_tokens: 900, cache_creation_input_tokens: 50, total_tokens: 1070 },
    { input_tokens: 1050, output_tokens: 20, cache_write_tokens: 50 },
  ],
  [{ completion_tokens: -20 }, { basis: "estimated" }],
])("100 prompt and 20 completion tokens with %j are charged as %j", async (more, spend) => {
  expect(await spendOn(WIRES[0], { rawUsage: { ...BASE, ...more } })).toMatchObject({ basis: "measured", ...spend });
});

test("Anthropic's cache reads and writes are input", async () => {
  const rawUsage = { input_tokens: 5, cache_read_input_tokens: 900, cache_creation_input_tokens: 95 };
  const spend = { input_tokens: 1000, output_tokens: 20, cache_read_tokens: 900, cache_write_tokens: 95 };
  expect(await spendOn("anthropic", { rawUsage })).toMatchObject(spend);
});

test("hidden reasoning counts against a ceiling", async () => {
  const reply = { calls: [READ], rawUsage: { ...BASE, total_tokens: 9120 } };
  const run = await runOnWire({}, [reply, "42"], { resource_bounds: { max_tokens_per_hour: 9000 } });
  expect([run.code, run.server.requests.length]).toEqual(["G6_E_GOAL_GUARDRAIL_FAILED", 1]);
});

test("with no count, the estimate takes in the reasoning", async () => {
  const spend = await spendOn(WIRES[0], { thinking: "hmm ".repeat(750), usage: null });
  expect(spend.basis).toBe("estimated");
  expect(spend.output_tokens).toBeGreaterThanOrEqual(1000);
});

test.each(WIRES)("on %s, a broken reply is charged for its reasoning and calls", async (provider) => {
  const calls = [{ name: "read_file", arguments: { path: "a".repeat(3000) } }];
  const run = await runOnWire({ provider }, [{ thinking: "hmm ".repeat(750), calls, afterwards: "end" }]);
  expect((await run.events("model_failed"))[0].spend.output_tokens).toBeGreaterThanOrEqual(2000);
});

import { expect, test } from "vitest";
import { READ, runOnWire, WIRES } from "../../testing/provider-harness.ts";

const read = (...ids) => ({ calls: ids.map((id) => ({ ...READ, id })) });

test.each(WIRES)("on %s, a model may give every call the same id, or none", async (provider) => {
  const run = await runOnWire({ provider }, [read("call_0"), read("call_0", "call_0"), read("", "hp0000001"), "42"]);
  expect(run).toMatchObject({ output: "42", usage: { tool_calls: 5, refused_steps: 0 } });
  expect((await run.events("tool_called")).map(({ call }) => call.call_id)).toEqual(["1", "2", "3", "4", "5"]);
});

test.each(WIRES)("on %s, a result goes back under the provider's own id", async (provider) => {
  const { server } = await runOnWire({ provider }, [read("theirs_7"), "42"]);
  expect(JSON.stringify(server.requests[1].body.messages.at(-1))).toMatch(/_id":"theirs_7"/);
});

import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { FILE_AGENT, listeningModel, openHarness, PERSON, toolCall, until } from "../../testing/harness.ts";
import { python, settingsFor, startModelServer } from "../../testing/model-server.ts";
import { AWKWARD_SERVER } from "../../testing/processes.ts";

const PAUSED = { pausedBy: PERSON };

/** A model whose every reply waits for the test. */
function heldModel(replies) {
  const model = listeningModel(replies);
  const waiting = [];
  return {
    ...model,
    complete: (request) => new Promise((resolve) => waiting.push(() => resolve(model.complete(request)))),
    asking: () => until(() => waiting[0]),
    reply: async () => (await until(() => waiting.shift()))(),
  };
}

test("one Step is one request to the model, also when the reply has no code", async () => {
  const h = await openHarness();
  const replies = ["Let me think.", "Still thinking.", python("final_answer(1)")];
  const { model, finished } = await h.start({ goal: "x", agent: { agent_type: "code" } }, replies, PAUSED);
  for (const asked of [0, 1, 2]) {
    expect([(await h.request()).action.type, model.asked.length]).toEqual(["model", asked]);
    await h.answer();
  }
  expect((await h.answer()).action.type).toBe("code");
  expect((await finished).status).toBe("draft");
});

test.each([{ agent_type: "code" }, { ...FILE_AGENT, tools: [{ name: "odd.missing", effect: "none" }] }])(
  "a paused run starts no Python and no server, and makes no folder",
  async (agent) => {
    const h = await openHarness({ settings: { mcp_servers: { odd: { command: "node", args: [AWKWARD_SERVER] } } } });
    const { run, finished } = await h.start({ goal: "x", agent }, [], PAUSED);
    await h.request();
    run.kill("test");
    expect([(await finished).receipt.children, existsSync(join(h.dir, "out"))]).toEqual([[], false]);
  },
);

test("a retry waits for a Step", async () => {
  const server = await startModelServer([{ status: 503, text: "busy" }, "Done"]);
  onTestFinished(() => server.close());
  const h = await openHarness({ settings: JSON.parse(settingsFor(server)) });
  const { finished } = await h.engine.start(await h.engine.prepare(h.planOf({ goal: "x" })), PAUSED);
  await h.answer();
  expect([(await h.request()).kind, server.requests.length]).toEqual(["step", 1]);
  await h.answer();
  expect([(await finished).output, server.requests.length]).toEqual(["Done", 2]);
});

test("the figures on a paused run include its last reply", async () => {
  const h = await openHarness();
  const { id } = await h.start({ goal: "x", agent: FILE_AGENT }, [toolCall("list_files", { path: "." })], PAUSED);
  await h.answer();
  await h.request();
  const [{ spend }] = await h.events(id, "model_replied");
  expect((await h.engine.ledger.view(id)).usage).toMatchObject({
    steps: 1,
    tokens: spend.input_tokens + spend.output_tokens,
  });
});

test("a note that comes in a task's last turn goes to no other agent, and the person is told", async () => {
  const h = await openHarness();
  const model = heldModel(["A", "B"]);
  const { run, id, finished } = await h.start({ goal: "x", subtasks: [{ goal: "a" }, { goal: "b" }] }, model);
  await model.asking();
  run.steering.apply({ type: "note", text: "Use euros" }, PERSON);
  await model.reply();
  await model.asking();
  run.steering.apply({ type: "note", text: "Typed slowly", node_id: "root.0" }, PERSON);
  await model.reply();
  await finished;
  expect(model.heard()).not.toMatch(/Use euros|Typed slowly/);
  expect(await h.events(id, "note_missed")).toMatchObject([
    { node_id: "root.0", text: "Use euros" },
    { node_id: "root.0", text: "Typed slowly" },
  ]);
  expect(() => run.steering.apply({ type: "note", text: "Late" }, PERSON)).toThrow("has ended");
});

test("a note that is sent while a turn waits for its Step is in that turn", async () => {
  const h = await openHarness();
  const { run, id, model, finished } = await h.start({ goal: "x" }, ["A"], PAUSED);
  await h.request();
  run.steering.apply({ type: "note", text: "Use euros" }, PERSON);
  await h.answer();
  await finished;
  expect([model.heard().includes("Use euros"), await h.events(id, "note_missed")]).toEqual([true, []]);
});

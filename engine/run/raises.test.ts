import { expect, onTestFinished, test } from "vitest";
import { inbox, itemModel } from "../../testing/batch.ts";
import { FILE_AGENT, openHarness, PERSON, toolCall } from "../../testing/harness.ts";
import { settingsFor, startModelServer } from "../../testing/model-server.ts";
import { reopen } from "../../testing/parked.ts";
import { cli } from "../../testing/processes.ts";

const LIST = toolCall("list_files", {});
const NO = { decision: "reject", reason: "" };
const BATCH = { goal: "Each", for_each: { files: "inbox/*.txt" }, parallel: 4 };

test("a person raises a ceiling for one run, and the record says who", async () => {
  const app = await openHarness({ asksAtCeilings: true });
  const plan = { goal: "Look", agent: { ...FILE_AGENT, max_steps: 2, max_tool_calls: 1 } };
  const first = await app.start(plan, [LIST, LIST, "Done"]);
  expect([await app.answer(), await app.answer()]).toMatchObject([{ name: "max_tool_calls" }, { name: "max_steps" }]);
  expect(await first.finished).toMatchObject({ status: "draft", usage: { tool_calls: 2 } });
  expect((await app.events(first.id, "ceiling_raised"))[1]).toMatchObject({ limit: 2, to: 4, ...PERSON });

  const second = await app.start(plan, [LIST, LIST, "Done"]);
  await app.answer(NO);
  await app.answer(NO);
  expect(await second.finished).toMatchObject({ code: "G6_E_AGENT_STEP_LIMIT", usage: { tool_calls: 1 } });
});

test("a person can name the new ceiling, which must be higher", async () => {
  const app = await openHarness({ asksAtCeilings: true });
  const run = await app.start({ goal: "Look", agent: { ...FILE_AGENT, max_steps: 1 } }, [LIST, LIST, LIST, "Done"]);
  await expect(app.answer({ decision: "approve", raise_to: 1 })).rejects.toThrow("must be higher");
  await app.answer({ decision: "approve", raise_to: 7 });
  expect(await run.finished).toMatchObject({ status: "draft" });
  expect(await app.events(run.id, "ceiling_raised")).toMatchObject([{ limit: 1, to: 7 }]);
});

test("a plan's own bound is raised too, also once it has been passed", async () => {
  const app = await openHarness({ asksAtCeilings: true });
  const model = itemModel(() => "Done");
  const overspending = {
    ...model,
    complete: async (request) => ({ ...(await model.complete(request)), usage: { input: 3000, output: 0 } }),
  };
  const plan = {
    goal: "Two",
    resource_bounds: { max_tokens_per_hour: 2000 },
    subtasks: [{ goal: "A" }, { goal: "B" }],
  };
  const { finished } = await app.start(plan, overspending);
  expect(await app.answer()).toMatchObject({ name: "max_tokens_per_hour", spent: 3000, to: 4000 });
  expect((await finished).status).toBe("draft");
});

test("time that runs out in mid-call parks the run, and its card gives it more", async () => {
  const server = await startModelServer([{ text: "Slow", afterwards: "hang" }, "Done"]);
  onTestFinished(() => server.close());
  const first = await openHarness({ asksAtCeilings: true, settings: JSON.parse(settingsFor(server)) });
  const plan = first.planOf({ goal: "Think", resource_bounds: { max_execution_seconds: 4 } });
  const { finished } = await first.engine.start(await first.engine.prepare(plan));
  expect((await finished).code).toBe("G6_E_PARKED");
  const app = await reopen(first);
  expect(await app.ended(await app.click())).toMatchObject({ status: "draft", output: "Done" });
});

test("items that reach one ceiling share one card", async () => {
  const app = await openHarness({
    asksAtCeilings: true,
    files: inbox(12),
    settings: { policy: { max_tokens_per_run: 1000 } },
  });
  const { id, finished } = await app.start(
    BATCH,
    itemModel(() => "Done"),
  );
  await app.answer();
  expect((await finished).status).toBe("draft");
  expect(await app.events(id, "request_opened")).toHaveLength(1);
});

test("under --park a batch stops starting items at a shared ceiling, and leaves one card", async () => {
  const server = await startModelServer(Array(15).fill({ text: "Done", usage: { input: 50, output: 50 } }));
  onTestFinished(() => server.close());
  const settings = JSON.parse(settingsFor(server, { policy: { max_tokens_per_run: 1000 } }));
  const first = await openHarness({ files: inbox(15), settings });
  const { stdout } = await cli(first.home, [
    "run",
    first.planOf({ ...BATCH, parallel: 2 }).path,
    "--live",
    "--park",
    "--json",
  ]);
  const { warning_card, items } = JSON.parse(stdout);
  expect([warning_card.code, items.at(-1).state]).toEqual(["G6_E_PARKED", "queued"]);
  const app = await reopen(first);
  expect(app.parked.requests()).toMatchObject([{ kind: "ceiling", to: 2000 }]);
  expect((await app.ended(await app.click())).status).toBe("draft");
  expect(server.requests).toHaveLength(15);
});

import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { FILE_AGENT, listeningModel, openHarness, PERSON, toolCall, until } from "../../testing/harness.ts";
import { python } from "../../testing/model-server.ts";

const write = (path, content = "12345") => toolCall("write_file", { path, content });
/** About 1,000 tokens of a scripted reply. */
const LONG = "word ".repeat(800);

test("a reply is capped to the room that is left, and a full hour blocks, across edits of the plan's file", async () => {
  const h = await openHarness();
  const resource_bounds = { max_tokens_per_hour: 1600 };
  const first = await h.run({ goal: "x", resource_bounds }, [LONG]);
  expect(first.model.asked[0].maxOutputTokens).toBeLessThan(1600);
  const second = await h.run({ goal: "reworded", resource_bounds }, [LONG, LONG]);
  expect(second.code).toBe("G6_E_RESOURCE_LIMIT");
  expect(first.usage.tokens + second.usage.tokens).toBeLessThanOrEqual(1600);
});

test("a bound is measured over the subtree that declares it, and follows it when an edit moves it", async () => {
  const h = await openHarness();
  const bounded = { goal: "bounded", resource_bounds: { max_tokens_per_day: 1080 } };
  expect(
    (
      await h.run(
        { goal: "x", subtasks: [{ goal: "free" }, { ...bounded, resource_bounds: { max_tokens_per_day: 2600 } }] },
        [LONG, LONG],
      )
    ).status,
  ).toBe("draft");
  const moved = await h.run({ goal: "x", subtasks: [bounded] }, ["short"]);
  expect([moved.status, moved.model.asked]).toEqual(["blocked", []]);
});

test("runs in two engines at once cannot overshoot a shared ceiling", async () => {
  const first = await openHarness({ settings: { policy: { max_tokens_per_day: 3000 } } });
  const second = await openHarness({ home: first.home });
  const slow = () => {
    const model = listeningModel([LONG]);
    return {
      ...model,
      complete: (request) => new Promise((resolve) => setTimeout(resolve, 50)).then(() => model.complete(request)),
    };
  };
  const ends = await Promise.all(
    [first, second, first, second, first, second].map((h) => h.run({ goal: "x" }, slow())),
  );
  expect(ends.reduce((sum, { usage }) => sum + usage.tokens, 0)).toBeLessThanOrEqual(3000);
  expect(new Set(ends.map(({ status }) => status))).toEqual(new Set(["draft", "blocked"]));
});

test("a full minute waits, and goes on when the window has rolled", async () => {
  const h = await openHarness();
  const plan = { goal: "x", resource_bounds: { max_tokens_per_minute: 1300 } };
  await h.run(plan, [LONG]);
  const { finished, model, id } = await h.start(plan, [LONG]);
  await until(async () => (await h.events(id, "notice")).length);
  expect(model.asked).toEqual([]);
  onTestFinished(() => vi.useRealTimers());
  vi.useFakeTimers({ now: Date.now() + 61_000, toFake: ["Date"] });
  expect((await finished).status).toBe("draft");
});

test("an unknown price blocks under a money limit and is otherwise unknown, never zero", async () => {
  const h = await openHarness();
  const blocked = await h.run({ goal: "x", budget: { max_cost_usd: 100 } }, listeningModel(["one"], { price: null }));
  expect([blocked.code, blocked.model.asked]).toEqual(["G6_E_PRICE_UNKNOWN", []]);
  expect((await h.run({ goal: "x" }, listeningModel(["one"], { price: null }))).usage.cost_usd).toBeNull();
});

test.each([
  [{ budget: { max_cost_usd: 1.5 } }, {}],
  [{}, { max_cost_per_run_usd: 1.5 }],
  [{}, { max_cost_per_month_usd: 1.5 }],
])("money is kept under %j and the policy %j", async (inPlan, policy) => {
  const h = await openHarness({ settings: { policy } });
  const model = listeningModel([LONG, LONG], { price: { input_usd_per_million: 1000, output_usd_per_million: 1000 } });
  const { code, usage } = await h.run({ goal: "x", ...inPlan, subtasks: [{ goal: "a" }, { goal: "b" }] }, model);
  expect(code).toBe("G6_E_RESOURCE_LIMIT");
  expect(usage.cost_usd).toBeCloseTo(usage.tokens / 1000);
  expect(usage.cost_usd).toBeLessThanOrEqual(1.5);
});

test("where a provider reports no usage, the estimate is high and says so", async () => {
  const model = listeningModel([LONG]);
  const silent = { ...model, complete: async (request) => ({ ...(await model.complete(request)), usage: null }) };
  const { usage } = await (await openHarness()).run({ goal: "x" }, silent);
  expect(usage.tokens_basis).toBe("estimated");
  expect(usage.tokens).toBeGreaterThan(1300);
});

test("a write that would pass the disk bound does not happen", async () => {
  const h = await openHarness();
  const { code } = await h.run({ goal: "x", resource_bounds: { max_disk_bytes: 9 }, agent: FILE_AGENT }, [
    write("a"),
    write("b"),
    "Done",
  ]);
  expect([code, existsSync(join(h.dir, "out/a")), existsSync(join(h.dir, "out/b"))]).toEqual([
    "G6_E_RESOURCE_LIMIT",
    true,
    false,
  ]);
});

test.each([{ max_tool_calls: 1 }, { max_files_changed: 1 }])(
  "the policy %j refuses the second write",
  async (policy) => {
    const h = await openHarness({ settings: { policy } });
    const { id } = await h.run({ goal: "x", agent: FILE_AGENT }, [write("a"), write("b"), "Done"]);
    expect((await h.events(id, "tool_finished")).map(({ code }) => code)).toEqual([
      "G6_E_AGENT_TOOL_ALLOWED",
      "G6_E_AGENT_TOOL_LIMIT",
    ]);
  },
);

test("working time ends a step in the middle", async () => {
  const h = await openHarness({ settings: { policy: { max_working_seconds: 1 } } });
  const { code } = await h.run({ goal: "x", agent: { agent_type: "code", code_timeout_s: 120 } }, [
    python("while True: pass"),
  ]);
  expect(code).toBe("G6_E_AGENT_DEADLINE");
});

test("the clock stands still while a person thinks", async () => {
  const h = await openHarness();
  const { run } = await h.start({ goal: "x", breakpoints: [{ name: "b" }] }, ["one"]);
  await h.request();
  const before = run.clock.seconds();
  await h.engine.ledger.verify();
  expect(run.clock.seconds()).toBe(before);
});

test("deleting a run keeps the usage that ceilings need", async () => {
  const h = await openHarness({ settings: { policy: { max_tokens_per_day: 1100 } } });
  const { id } = await h.run({ goal: "x" }, [LONG]);
  expect(await h.engine.ledger.deleteRuns({ before: Date.now() + 1 }, PERSON)).toEqual([id]);
  expect((await h.run({ goal: "y" }, [LONG])).code).toBe("G6_E_RESOURCE_LIMIT");
  expect((await h.engine.ledger.verify()).ok).toBe(true);
});

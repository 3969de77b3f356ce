import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { inbox, itemModel } from "../../../testing/batch.ts";
import { APPROVE, openHarness, PERSON } from "../../../testing/harness.ts";
import { liveRun } from "../../exports/results.ts";

const ECHO = join(import.meta.dirname, "../../../testing/echo-mcp-server.ts");
const mcp_servers = { echo: { command: process.execPath, args: [ECHO, '[{"name":"say"}]'], effects: { say: "none" } } };
const PRICE = { input_usd_per_million: 100, output_usd_per_million: 100 };

const rarely = (...values) =>
  fc.oneof({ arbitrary: fc.constant({}), weight: 3 }, { arbitrary: fc.constantFrom(...values), weight: 1 });
const merged = (...parts) => fc.tuple(...parts).map((each) => Object.assign({}, ...each));
const guardrail = (predicate, metric, threshold) => ({
  guardrails: [{ name: "g", predicate, params: { metric, threshold } }],
});

const CONTROLS = [
  rarely(...[0.001, 0.03, 0.1, 5].map((max_cost_usd) => ({ budget: { max_cost_usd } }))),
  rarely(...[100, 900, 1e6].map((max_tokens_per_hour) => ({ resource_bounds: { max_tokens_per_hour } }))),
  rarely(
    guardrail("metric_above", "score", 1),
    guardrail("metric_below", "steps", 50),
    guardrail("metric_above", "steps", 1),
  ),
  fc.constantFrom({}, { breakpoints: [{ name: "look" }] }),
];
const WORK = [
  rarely({ inputs: { notes: "long.txt" } }, { context: "word ".repeat(400) }),
  rarely(
    { agent: { agent_type: "code" } },
    { agent: { tools: [{ name: "echo.say", effect: "none" }] } },
    { agent: { tools: [{ name: "echo.sya", effect: "none" }] } },
    { agent: { tools: [{ name: "read_file", effect: "read" }], permissions: { workspace: "out", read_files: true } } },
  ),
  rarely(
    { for_each: { files: "inbox/*.txt", skip_done: true } },
    { for_each: { files: "long.*" } },
    { for_each: { files: "*.pdf" } },
  ),
  rarely({ review: true }),
];
const CASE = fc.record({
  root: merged(...CONTROLS.slice(2)),
  tasks: fc.array(merged(...CONTROLS, ...WORK), { minLength: 1, maxLength: 2 }),
  policy: rarely(
    { max_tokens_per_day: 50 },
    { max_cost_per_day_usd: 0.001 },
    { max_cost_per_day_usd: 900 },
    { max_tokens_per_run: 300 },
  ),
  priced: fc.constantFrom(true, true, true, false),
  /** Then it is run again, or continued, with no ceilings of the person's. */
  again: fc.constantFrom(null, "rerun", "continue"),
});

test("the dry run and the run agree on the first model call, and on the approvals", async () => {
  const h = await openHarness({ files: { ...inbox(2), "long.txt": "A line of notes.\n".repeat(150) } });
  h.engine.on("change", () =>
    setImmediate(() => {
      for (const { request_id } of h.engine.desk.requests()) h.engine.desk.decide(request_id, APPROVE, PERSON);
    }),
  );
  const seen = new Set();
  const compare = async (plan, policy, priced, continues) => {
    writeFileSync(join(h.home, "settings.json"), JSON.stringify({ policy, mcp_servers }));
    const say = (_item, _turn, { system }) =>
      /final_answer\(/.test(system) ? "```python\nfinal_answer(1)\n```" : "Done";
    const model = itemModel(say, { name: priced ? "priced" : "unpriced", price: priced ? PRICE : null });
    const [runs, hadFolder] = [(await h.engine.ledger.runs()).length, existsSync(join(h.dir, "out"))];
    const { preflight } = await h.preview(plan, { model, continues });
    expect([model.asked.length, (await h.engine.ledger.runs()).length, existsSync(join(h.dir, "out"))]).toEqual([
      0,
      runs,
      hadFolder,
    ]);

    const events = [];
    const result = await liveRun(h.engine, h.planOf(plan), {
      model,
      continues,
      onEvent: (event) => events.push(event),
    });
    const called = events.find(({ kind }) => kind === "model_called");
    const { code } = result.warning_card;
    const actual = called
      ? { outcome: "reached", node_id: called.node_id, input_tokens: called.reserved.input_tokens }
      : result.status === "draft"
        ? { outcome: "none" }
        : { outcome: "stopped", code };
    const about = JSON.stringify({ plan, policy, priced, continues });
    expect(preflight.first_call, about).toMatchObject(actual);
    if (actual.outcome === "stopped")
      expect([preflight.all_clear, preflight.findings[0].severity], about).toEqual([false, "stops"]);
    if (result.status === "draft")
      expect(preflight.approvals, about).toBe(events.filter(({ kind }) => kind === "request_opened").length);
    seen.add(preflight.all_clear ? "all clear" : (actual.code ?? actual.outcome));
    return result;
  };
  const sample = {
    seed: Number(process.env.HOLDPOINT_SEED ?? 19),
    numRuns: Number(process.env.HOLDPOINT_SEQUENCES ?? 24),
  };
  for (const { root, tasks, policy, priced, again } of await fc.sample(CASE, sample)) {
    const plan = { goal: "All", ...root, subtasks: tasks.map((task, index) => ({ goal: `Task ${index}`, ...task })) };
    const { run_id } = await compare(plan, policy, priced, null);
    if (again) await compare(plan, {}, true, again === "continue" ? run_id : null);
  }
  // Agreement would mean little if the cases all went one way.
  const codes = ["RESOURCE_LIMIT", "PRICE_UNKNOWN", "GOAL_GUARDRAIL_FAILED", "GOAL_GUARDRAIL_UNKNOWN", "ITEMS_FAILED"];
  expect([...seen]).toEqual(expect.arrayContaining(["all clear", ...codes.map((code) => `G6_E_${code}`)]));
}, 240_000);

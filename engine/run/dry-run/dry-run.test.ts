import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { inbox, itemModel, PAYER, till } from "../../../testing/batch.ts";
import { FILE_AGENT, listeningModel, openHarness, PERSON, toolCall } from "../../../testing/harness.ts";
import { office } from "../../../testing/office.ts";
import { reopen } from "../../../testing/parked.ts";
import { cli } from "../../../testing/processes.ts";
import { tempDir } from "../../../testing/temp-dir.ts";
import { updateSettings } from "../../settings/store.ts";

const PRICED = { name: "priced", price: { input_usd_per_million: 1000, output_usd_per_million: 1000 } };
const LOOK = { breakpoints: [{ name: "look" }] };
const dry = async (h, plan, options = {}) =>
  (await h.preview(plan, { model: listeningModel([]), ...options })).preflight;
const gravest = ({ findings }) => findings.filter(({ severity }) => severity !== "notes");

test("a daily ceiling that is spent stops it, and the app would ask for a higher one", async () => {
  const h = await openHarness({ asksAtCeilings: true });
  await h.run({ goal: "x" }, listeningModel(["one"], PRICED));
  expect((await dry(h, { goal: "y" })).all_clear).toBe(true);
  updateSettings(h.home, ({ policy }) => ({ policy: { ...policy, max_cost_per_day_usd: 0.001 } }));
  expect(gravest(await dry(h, { goal: "y" }))).toMatchObject([
    {
      severity: "stops",
      message: expect.stringContaining("max_cost_per_day_usd"),
      suggested_action: expect.stringContaining("asks you"),
    },
  ]);
  expect(h.engine.desk.requests()).toEqual([]);
});

test("a full minute is a wait, which is neither a stop nor an all-clear", async () => {
  const h = await openHarness();
  const plan = { goal: "x", resource_bounds: { max_tokens_per_minute: 1300 } };
  await h.run(plan, ["word ".repeat(3000)]);
  expect(await dry(h, plan)).toMatchObject({
    all_clear: false,
    first_call: { outcome: "unknown" },
    findings: [{ severity: "warns" }, {}],
  });
});

test("the kill switch, a provider's missing key and a workspace that cannot be made each stop it", async () => {
  const models = [{ id: "m", model: "gpt-4o", base_url: "https://api.openai.com/v1" }];
  const h = await openHarness({ settings: { models }, files: { out: "a file" } });
  expect((await dry(h, { goal: "x" }, { model: "m" })).first_call.code).toBe("G6_E_KEY_MISSING");
  const plan = {
    goal: "x",
    agent: { ...FILE_AGENT, permissions: { ...FILE_AGENT.permissions, workspace: "out/below" } },
  };
  const { first_call } = await dry(h, plan);
  await expect(h.run(plan, ["never"]).catch((error) => error)).resolves.toMatchObject({ code: first_call.code });
  await h.engine.stop.engage("a test");
  expect(await dry(h, { goal: "x" })).toMatchObject({ all_clear: false, first_call: { code: "G6_E_STOPPED" } });
});

test("a removed model with no price is named, and blocks until a person says what it cost", async () => {
  const h = await openHarness();
  await h.run({ goal: "x" }, listeningModel(["one"], { name: "old-model", price: null }));
  updateSettings(h.home, ({ policy }) => ({ policy: { ...policy, max_cost_per_day_usd: 5 } }));
  expect(await h.run({ goal: "y" }, ["two"])).toMatchObject({
    code: "G6_E_PRICE_UNKNOWN",
    message: expect.stringContaining("old-model"),
  });
  expect((await dry(h, { goal: "y" })).unpriced_models).toEqual(["old-model"]);
  const say = (usd) =>
    updateSettings(h.home, () => ({
      earlier_prices: { "old-model": { input_usd_per_million: usd, output_usd_per_million: usd } },
    }));
  say(1e6);
  expect((await h.run({ goal: "y" }, ["two"])).code).toBe("G6_E_RESOURCE_LIMIT");
  say(0);
  expect((await h.run({ goal: "y" }, ["two"])).status).toBe("draft");
  const again = await h.run({ goal: "z" }, listeningModel(["three"], { name: "old-model", price: null }));
  expect([again.code, again.model.asked]).toEqual(["G6_E_PRICE_UNKNOWN", []]);
});

test("a misspelt MCP tool is found in any task, and a server that was not started gives no all-clear", async () => {
  const { mcp_servers, deeds } = office();
  const h = await openHarness({ settings: { mcp_servers } });
  const using = (name) => ({ goal: name, agent: { tools: [{ name, effect: "pay" }], permissions: { network: true } } });
  const plan = { goal: "x", subtasks: [using("office.pay"), using("office.pya")] };
  const looked = await dry(h, plan);
  expect(looked.first_call.outcome).toBe("reached");
  expect(gravest(looked)).toMatchObject([
    { severity: "stops", node_id: "root.1", suggested_action: expect.stringContaining("office.pay") },
  ]);
  expect(await dry(h, using("office.pay"), { listsServers: false })).toMatchObject({
    all_clear: false,
    first_call: { outcome: "unknown" },
    findings: [{ code: "G6_E_NOT_CHECKED" }],
  });
  const { stdout } = await cli(h.home, [
    "check",
    h.planOf(using("office.pya")).path,
    "--model-url",
    "http://127.0.0.1:9",
    "--model",
    "m",
  ]);
  expect(stdout).toContain("Will stop at root: The tool office.pya is not available");
  expect(deeds()).toEqual([]);
});

test("it reads nothing that needs approval, copies nothing, and says what it has not seen", async () => {
  const h = await openHarness({ files: { ...inbox(2), "big.txt": "word ".repeat(5000) } });
  const outside = join(tempDir(), "absent.txt");
  expect(await dry(h, { goal: "x", inputs: { a: outside } })).toMatchObject({
    all_clear: false,
    approvals: 1,
    first_call: { outcome: "unknown" },
  });
  const agent = { tools: [{ name: "shell", effect: "shell" }], permissions: { workspace: "out", shell: true } };
  const plan = { goal: "x", agent, inputs: { a: "big.txt" }, for_each: { files: "inbox/*" } };
  const { first_call } = await dry(h, plan);
  expect([existsSync(join(h.home, "inputs")), readdirSync(h.dir).sort()]).toEqual([
    false,
    ["big.txt", "inbox", "plan.yaml"],
  ]);
  const { id } = await h.run(plan, ["one", "two"]);
  expect(first_call.input_tokens).toBe((await h.events(id, "model_called"))[0].reserved.input_tokens);
});

test("a rerun expects a card for the file that it would overwrite, and for a payment that it would repeat", async () => {
  const { tools } = till();
  const h = await openHarness({ settings: { rules: [{ tool: "pay", action: "pass" }] } });
  const plan = {
    goal: "x",
    subtasks: [
      { goal: "a", agent: FILE_AGENT },
      { goal: "b", agent: PAYER },
    ],
  };
  expect((await dry(h, plan, { tools })).likely_approvals).toEqual([]);
  const script = [
    toolCall("write_file", { path: "r.md", content: "x" }),
    "Wrote",
    toolCall("pay", { invoice: "1" }),
    "Paid",
  ];
  await h.run(plan, script, { tools });
  const { likely_approvals } = await dry(h, plan, { tools });
  const { finished } = await h.start(plan, script, { tools });
  expect([(await h.answer()).rule.reason, (await h.answer()).rule.reason]).toEqual(
    likely_approvals.map((reason) => expect.stringContaining(reason)),
  );
  await finished;
});

test("a continuation counts only what is still ahead, and does not make a parked call", async () => {
  const { tools, paid } = till();
  const first = await openHarness();
  const plan = { goal: "x", ...LOOK, subtasks: [{ goal: "a" }, { goal: "b", agent: PAYER }, { goal: "c" }] };
  expect((await dry(first, plan, { tools })).approvals).toBe(3);
  const { id, run } = await first.start(plan, ["A", toolCall("pay", { invoice: "1" })], { tools });
  await first.answer();
  await first.answer();
  await first.request();
  run.steering.apply({ type: "add_breakpoint", node_id: "root.2" }, PERSON);
  const h = await reopen(first);
  // The parked call, and the last task's two breakpoints.
  expect(await dry(h, plan, { tools, continues: id })).toMatchObject({
    approvals: 3,
    leaves_to_do: 2,
    all_clear: false,
    first_call: { outcome: "unknown" },
  });
  expect((await dry(h, plan, { tools, continues: id, drop: ["breakpoints"] })).approvals).toBe(2);
  expect(paid).toEqual([]);
});

test("a batch counts the items that it would do, and its first prompt is that of the first of them", async () => {
  const h = await openHarness({ files: inbox(2) });
  const plan = { goal: "x", ...LOOK, for_each: { files: "inbox/*", skip_done: true }, budget: { max_cost_usd: 2 } };
  const model = itemModel(() => "ok", PRICED);
  const { finished } = await h.start(plan, model);
  await h.answer();
  await h.answer();
  await finished;
  expect(await dry(h, plan, { model })).toMatchObject({ approvals: 0, first_call: { outcome: "none" } });
  writeFileSync(join(h.dir, "inbox/3.txt"), "word ".repeat(5000));
  expect(await dry(h, plan, { model })).toMatchObject({ approvals: 1, first_call: { code: "G6_E_RESOURCE_LIMIT" } });
});

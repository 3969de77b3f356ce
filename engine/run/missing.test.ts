import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openHarness } from "../../testing/harness.ts";
import { startModelServer } from "../../testing/model-server.ts";
import { cli } from "../../testing/processes.ts";
import { tempDir } from "../../testing/temp-dir.ts";
import { startProtectedServer } from "../../testing/web-servers.ts";
import { startWebhookServer } from "../../testing/webhook-server.ts";
import { McpServerSettings, ModelSettings } from "../settings/schema.ts";
import { keySlotOf, sealedKeysPath } from "../settings/sealed-keys.ts";
import { slotOf } from "../tools/mcp/secrets.ts";

const LATER = {
  goal: "Pay",
  subtasks: [{ goal: "Think" }, { goal: "Act", agent: { tools: [{ name: "office.pay", effect: "pay" }] } }],
};

test("a missing key refuses the dry run and the run, names its variable, and fires the webhook once", async () => {
  const [model, hook] = [await startModelServer(["Hello"]), await startWebhookServer()];
  onTestFinished(() => void [model.close(), hook.close()]);
  const models = [{ id: "Paid", base_url: model.url, model: "m", api_key_env: "NIGHT_KEY" }];
  const home = tempDir({ "settings.json": JSON.stringify({ models, webhooks: [{ url: hook.url }] }) });
  const run = ["run", join(tempDir({ "plan.yaml": "goal: Greet" }), "plan.yaml")];
  for (const args of [run, [...run, "--live"]]) {
    const { status, stdout, stderr } = await cli(home, args);
    expect([status, stdout + stderr]).toEqual([1, expect.stringContaining("Set NIGHT_KEY")]);
  }
  expect(model.requests).toEqual([]);
  expect(hook.posts).toMatchObject([{ body: { event: "refused", message: expect.stringContaining("NIGHT_KEY") } }]);
  expect(await cli(home, [...run, "--live"], { env: { NIGHT_KEY: "k" } })).toMatchObject({ status: 0 });
});

test.each([
  [{ command: "no-such-office" }, "no-such-office was not found"],
  [{ command: "/no/such/office" }, "no program at /no/such/office"],
  [{ command: process.execPath, args: ["/no/such/office.js"] }, "/no/such/office.js, is not there"],
  [{ command: process.execPath, cwd: "/no/such/folder" }, "is not a folder"],
  [
    { command: process.execPath, pass_env: ["OFFICE_KEY", "LANG2"], secret_env: ["OFFICE_PIN"] },
    /names OFFICE_KEY\..*OFFICE_PIN/,
  ],
  [{ url: "http://127.0.0.1:1/mcp", bearer_token_env: "OFFICE_TOKEN" }, "Set OFFICE_TOKEN"],
])("what a later task's server lacks is an obstacle: %j", async (office, words) => {
  const h = await openHarness({ settings: { mcp_servers: { office } } });
  const said = async (plan) =>
    (await h.engine.prepare(h.planOf(plan))).obstacles.map((why) => `${why.message} ${why.suggested_action}`).join();
  expect(await said(LATER)).toMatch(words);
  expect(await said({ goal: "Use no server" })).not.toMatch(words);
});

test("secrets that are only in the keychain, and a plan's variables, are named together", async () => {
  const [model, office] = [
    { id: "Paid", base_url: "http://127.0.0.1:1/v1", model: "m" },
    { url: "http://127.0.0.1:1/" },
  ];
  const h = await openHarness({ settings: { models: [model], mcp_servers: { office } } });
  expect((await h.engine.prepare(h.planOf(LATER))).obstacles).toEqual([]);
  const slots = [keySlotOf(ModelSettings.parse(model)), slotOf("office", McpServerSettings.parse(office))];
  writeFileSync(sealedKeysPath(h.home), JSON.stringify(Object.fromEntries(slots.map((slot) => [slot, "AAAA"]))));
  const { obstacles } = await h.engine.prepare(h.planOf({ ...LATER, needs: { variables: ["NIGHT_SHOP"] } }));
  expect(obstacles.map(({ message }) => message)).toEqual([
    expect.stringMatching(/Paid.*keychain.*office.*sign-in.*NIGHT_SHOP/),
  ]);
});

test("a later task's remote server that wants a sign-in blocks before the model is asked", async () => {
  const server = await startProtectedServer();
  onTestFinished(server.close);
  const h = await openHarness({ settings: { mcp_servers: { office: { url: server.url } } } });
  const { message, model } = await h.run(LATER, ["Thought", "Done"]);
  expect([message, model.asked]).toEqual([expect.stringContaining("needs a sign-in"), []]);
});

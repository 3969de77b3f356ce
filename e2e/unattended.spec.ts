import { startCli } from "../testing/processes.ts";
import { startWebhookServer } from "../testing/webhook-server.ts";
import { changeSettings, expect, planFile, savedSettings, test } from "./fixtures.ts";

const HELD = "goal: Send the report\nbreakpoints: [{name: look}]";

test("a webhook is tested and saved, and hears of a run, which keeps the machine awake", async ({ launch, home }) => {
  const hook = await startWebhookServer();
  const app = await launch(planFile(HELD));
  const { page } = app;
  const awake = () =>
    app.electron.evaluate(({ powerSaveBlocker }) => [0, 1, 2].some((id) => powerSaveBlocker.isStarted(id)));
  await app.click("Settings");
  await app.click("Add a webhook");
  await page.getByLabel("Webhook address").fill("not an address");
  await app.click("Test");
  await expect(page.getByText("must be an http or https address")).toBeVisible();
  await page.getByLabel("Webhook address").fill(hook.url);
  await app.click("Test");
  await expect(page.getByText("The test was delivered.")).toBeVisible();
  await app.click("Save settings");
  await expect.poll(() => savedSettings(home).webhooks).toEqual([{ url: hook.url, details: false }]);

  expect(await awake()).toBe(false);
  await app.click("Plans");
  await app.click("Start run");
  await expect.poll(hook.events).toEqual(["test", "needs_person"]);
  expect(await awake()).toBe(true);
  await app.click("Kill switch");
  await expect.poll(hook.events).toEqual(["test", "needs_person", "killed"]);
  await expect.poll(awake).toBe(false);
  hook.close();
});

test("the app tells of a command-line run that died", async ({ launch, home, model }) => {
  const hook = await startWebhookServer();
  changeSettings(home, { webhooks: [{ url: hook.url }] });
  await launch();
  model.replies.push({ text: "Well", afterwards: "hang" });
  const { child } = startCli(home, ["run", planFile("goal: Think"), "--live"]);
  await expect.poll(() => model.requests.length).toBe(1);
  child.kill("SIGKILL");
  await expect.poll(hook.events, { timeout: 30_000 }).toEqual(["ended"]);
  hook.close();
});

test("a key typed in the app starts a run there, and is missing beside the cron line", async ({
  launch,
  home,
  model,
}) => {
  changeSettings(home, { models: [{ id: "Paid", base_url: model.url, model: "m", api_key_env: "NIGHT_KEY" }] });
  const app = await launch(planFile("goal: Greet"));
  const { page } = app;
  await expect(page.getByText("The model Paid has no key.")).toBeVisible();
  await page.evaluate(() => window.holdpoint.setApiKey({ model_id: "Paid", key: "hush" }));
  await app.click("Check again");
  await expect(app.button("Start run")).toBeEnabled();
  await app.click("Copy cron line");
  await expect(page.getByRole("dialog")).toContainText("Set NIGHT_KEY in this environment.", { timeout: 30_000 });
  await expect
    .poll(() => app.electron.evaluate(({ clipboard }) => clipboard.readText()))
    .toMatch(/^0 2 \* \* \* HOLDPOINT_HOME=\/.* run '\/.*my plan.yaml' --live --park /);
});

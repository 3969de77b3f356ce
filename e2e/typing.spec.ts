import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "jsonc-parser";
import { deferred } from "../engine/core/deferred.ts";
import { changeSettings, expect, planFile, test } from "./fixtures.ts";

const TIDY = `goal: Tidy
agent:
  tools: [{ name: write_file, effect: write }, { name: delete_file, effect: delete }]
  permissions: { workspace: out, write_files: true }
`;

test("Settings keep a draft, a key and a hand edit, and never misread a ceiling", async ({ launch, home, model }) => {
  const file = join(home, "settings.json");
  changeSettings(home, { policy: { max_cost_per_day_usd: 5 } });
  const first = await launch();
  const daily = ({ page }) => page.getByLabel("$ a day, all runs");
  await first.click("Settings");
  await daily(first).fill("3 bucks");
  await first.page.getByLabel("API key").fill("sk-never-on-disk");
  await first.click("Rules");
  await first.click("Add a rule");
  await first.page.getByLabel("Command starts with").fill("npm te");
  await first.electron.evaluate(({ app, dialog }) => {
    dialog.showMessageBox = async (_window, { detail }) => {
      globalThis.asked = detail;
      return { response: 0 };
    };
    app.quit();
  });
  await expect.poll(() => first.electron.evaluate(() => globalThis.asked)).toContain("Settings have changes");
  expect(await first.page.evaluate(() => JSON.stringify(localStorage))).not.toContain("sk-never");
  await first.quit();

  const app = await launch();
  const { page } = app;
  await app.click("Rules");
  await expect(page.getByLabel("Command starts with")).toHaveValue("npm te");
  await app.click("Cancel");
  await app.click("Settings");
  await app.click("Save settings");
  await expect(page.getByText("Not saved: $ a day, all runs: Type a number")).toBeVisible();
  await expect(daily(app)).toBeFocused();
  await daily(app).fill("$3");
  await page.getByLabel("Tokens for each run").fill("1,000");
  await page.getByLabel("API key").fill("sk-typed");
  const byHand = readFileSync(file, "utf8").replace(":5", ': 2, // by hand\n"max_steps": 7');
  writeFileSync(file, byHand);
  await app.click("Save settings");
  await expect(page.getByRole("dialog").getByRole("row").last()).toHaveText("$ a day, all runs32");
  await page.keyboard.press("Escape");
  await expect(app.button("Save settings")).toBeFocused();
  expect(readFileSync(file, "utf8")).toBe(byHand);
  await app.click("Save settings");
  await app.click("Keep mine");
  await expect(page.getByText("Saved.", { exact: true })).toBeVisible();
  const saved = readFileSync(file, "utf8");
  expect(saved).toContain("// by hand");
  expect(parse(saved).policy).toMatchObject({ max_cost_per_day_usd: 3, max_tokens_per_run: 1000, max_steps: 7 });
  await expect(app.button("Save settings")).toHaveAccessibleDescription("Nothing has been changed.");

  await page.getByLabel("Name", { exact: true }).fill("Renamed");
  await app.click("Save settings");
  await expect(page.getByText("Saved.", { exact: true })).toBeVisible();
  model.replies.push("ready", { text: "ready", usage: { input: 160, output: 1 } });
  await app.button("Test connection").dblclick();
  await expect(page.getByText(/It answered in/)).toBeVisible();
  expect(model.requests.map(({ headers }) => headers.authorization)).toEqual(["Bearer sk-typed", "Bearer sk-typed"]);
  await page.getByLabel("Model", { exact: true }).fill("another");
  await expect(page.getByText(/It answered in/)).toBeHidden();
});

test("two Enters start one run, a card keeps its edit, and a double click revokes one grant", async ({
  launch,
  model,
}) => {
  const calls = [
    { name: "write_file", arguments: { path: "a", content: "new" } },
    { name: "delete_file", arguments: { path: "b" } },
  ];
  model.replies.push({ calls }, { text: "Thinking", afterwards: "hang" }, { text: "Adding", afterwards: "hang" });
  const app = await launch(planFile(TIDY, { "out/a": "old", "out/b": "" }));
  const { page } = app;
  await app.click("Start run");
  await app.click("Edit arguments…");
  await page.getByLabel(/^Arguments/).fill('{"path": "half');
  await app.click(/^Approvals/);
  await expect(page.getByLabel(/^Arguments/)).toHaveValue('{"path": "half');
  await page.getByLabel(/^Arguments/).press("Escape");
  await app.click("Edit arguments…");
  await expect(page.getByLabel(/^Arguments/)).toHaveValue('{"path": "half');
  await page.keyboard.press("Escape");
  await expect(app.button("Edit arguments…")).toBeFocused();
  for (const tool of ["write_file", "delete_file"]) {
    const card = page.getByRole("article", { name: tool });
    await card.getByRole("button", { name: "Grant…" }).click();
    await card.getByLabel("Calls, with this one").fill("1,000");
    await app.click("Grant");
  }
  await expect(page.getByText(/999 calls and/)).toHaveCount(2);
  await app.button("Revoke").first().dblclick({ delay: 80 });
  await expect(app.button("Revoke")).toHaveCount(1);
  await expect(app.button("Revoke")).toBeEnabled();

  await app.menu("quick_task");
  await page.getByLabel("Task", { exact: true }).fill("Add 2 and 2");
  await page.mouse.click(5, 300);
  await page
    .getByRole("dialog")
    .locator("form")
    .evaluate((form) => [form.requestSubmit(), form.requestSubmit()]);
  await expect(app.log).toContainText("Adding");
  expect((await page.evaluate(() => window.holdpoint.listRuns({ limit: 9, offset: 0 }))).value).toHaveLength(2);

  await page.getByRole("button", { name: /^Commands/ }).click();
  await page.getByRole("option", { name: "Verify the ledger" }).click();
  const message = page.locator(".toasts .notice").last();
  await expect(message).toContainText("every hash holds");
  const [screen, below] = [await page.getByRole("main").boundingBox(), await message.boundingBox()];
  expect(below.y).toBeGreaterThanOrEqual(screen.y + screen.height);
});

test("a run keeps a half-typed note and reason, and takes a second press as none", async ({ launch, model }) => {
  const read = (path) => ({ name: "read_file", arguments: { path } });
  const late = deferred<void>();
  model.replies.push({ calls: [read("a"), read("b")] }, () => late.promise.then(() => ({ text: "Read." })));
  const agent = "{ tools: [{ name: read_file, effect: read }], permissions: { workspace: out, read_files: true } }";
  const app = await launch(planFile(`goal: Read\nagent: ${agent}\n`, { "out/a": "1", "out/b": "2" }));
  const { page } = app;
  await app.click("Start run");
  await app.log.getByText("Read 2 files").dblclick();
  await expect(app.log).toContainText(", unfolded");
  await expect(app.button("Step")).toHaveAccessibleDescription(/Pause the run first/);
  const note = page.getByLabel("Note for the agent's next step");
  await note.fill("And the third");
  await app.click("Rules");
  await app.click("Runs");
  await expect(note).toHaveValue("And the third");

  late.resolve();
  await page.getByRole("tab", { name: "Result" }).click();
  await app.click("Reject draft…");
  await page.getByLabel("Reason").fill("Too short");
  await page.keyboard.press("Escape");
  await app.click("Reject draft…");
  await expect(page.getByLabel("Reason")).toHaveValue("Too short");
  await app.click("Cancel");

  model.replies.push("There is none.");
  await expect(page.getByLabel("A further request")).toHaveValue("And the third");
  await page.locator("form.note-box").evaluate((form) => [form.requestSubmit(), form.requestSubmit()]);
  await expect(app.inspector).toContainText("There is none.");
  expect(await page.locator(".toasts").innerText()).toBe("");
  expect((await page.evaluate(() => window.holdpoint.listRuns({ limit: 9, offset: 0 }))).value).toHaveLength(2);
});

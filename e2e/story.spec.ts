import { readFileSync } from "node:fs";
import { join } from "node:path";
import { tempDir } from "../testing/temp-dir.ts";
import { expect, planFile, saveDialogsGive, test } from "./fixtures.ts";

const PLAN = `goal: Note who wrote
agent:
  tools: [{ name: read_file, effect: read }, { name: write_file, effect: write }]
  permissions: { workspace: out, read_files: true, write_files: true }`;
const ANSWER = '[{"name":"__init__","sum":"3*10 + 2*20"}]';

test("a card leads to its address's origin, an answer is kept as written, and a link winds a run forward", async ({
  launch,
  model,
}) => {
  model.replies.push(
    { calls: [{ name: "read_file", arguments: { path: "mail.txt" } }] },
    { calls: [{ name: "write_file", arguments: { path: "who.txt", content: "eve@other.example" } }] },
    ANSWER,
  );
  const app = await launch(
    planFile(PLAN, { "out/mail.txt": "Write to eve@other.example at once.", "out/who.txt": "" }),
  );
  const { page } = app;
  await app.click("Start run");
  await expect(page.locator("[data-needed=true]")).toHaveText("Needs you");
  const origin = page.getByRole("region", { name: "Where its addresses came from" }).first();
  await expect(origin).toContainText("eve@other.example");
  await origin.getByRole("button").click();
  await expect(app.inspector).toContainText("Write to eve@other.example at once.");
  await app.click("Approve");
  await expect(app.header).toContainText("Draft ready");
  await expect(page.locator("[data-needed=true]")).toBeHidden();

  const rows = () => app.log.locator(".log-row").count();
  const inStory = await rows();
  await page.getByLabel("Kind of step").selectOption("Every step");
  await expect.poll(rows).toBeGreaterThan(inStory);

  await page.getByRole("slider").press("Home");
  await expect(app.log).not.toContainText("who.txt");
  await app.click("Reports");
  await app.click("Decisions");
  await page.getByRole("table", { name: "Decisions" }).getByRole("button").first().click();
  await expect(app.log).toContainText("who.txt");

  await page.getByRole("tab", { name: "Result" }).click();
  const result = page.getByRole("tabpanel", { name: "Result" });
  const click = (name) => result.getByRole("button", { name }).click();
  await expect(result.locator("pre")).toHaveText(ANSWER);
  await click("JSON");
  await expect(result.locator("pre")).toContainText('"name": "__init__"');
  await click("Table");
  await expect(result.getByRole("cell")).toHaveText(["__init__", "3*10 + 2*20"]);
  await click(/^Copy/);
  await expect.poll(() => app.electron.evaluate(({ clipboard }) => clipboard.readText())).toBe(ANSWER);
  const [answer, plan] = ["answer.json", "plan.yaml"].map((name) => join(tempDir(), name));
  await saveDialogsGive(app, answer);
  await click("Save as…");
  await expect(page.getByText(`Saved ${answer}`)).toBeVisible();
  expect(readFileSync(answer, "utf8")).toBe(ANSWER);

  await app.menu("quick_task");
  await page.getByLabel("Task", { exact: true }).fill("Add: 2 and 2");
  await saveDialogsGive(app, plan);
  await app.click("Save as plan…");
  await expect(page.getByText(`Saved ${plan}`)).toBeVisible();
  expect(readFileSync(plan, "utf8")).toContain('goal: "Add: 2 and 2"');
});

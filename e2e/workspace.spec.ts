import { cpSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { devPython } from "../testing/dev-python.ts";
import { ROOT } from "../testing/launch-app.ts";
import { python } from "../testing/model-server.ts";
import { tempDir } from "../testing/temp-dir.ts";
import { CHART, CLEAN } from "../testing/template-replies.ts";
import { changeSettings, expect, planFile, test } from "./fixtures.ts";

const calls = (name, args, text) => ({ text, calls: [{ name, arguments: args }] });

function template(name) {
  const folder = tempDir();
  cpSync(join(ROOT, "examples/plans", name), folder, { recursive: true });
  return folder;
}

const shoot = (app, name) =>
  app.page.screenshot({ path: test.info().outputPath(`${name}.png`), animations: "disabled" });

test("a failing test is mended on one consent, sent back once, and accepted", async ({ launch, model }) => {
  const edit = (old_text, new_text, text) => calls("edit_file", { path: "billing.py", old_text, new_text }, text);
  model.replies.push(
    calls("shell", { command: "python3 -m unittest" }),
    calls("search_files", { pattern: "discounted" }),
    edit("discounted(goods, percent) + shipping", "goods + shipping", "The discount is applied twice."),
    calls("shell", { command: "python3 -m unittest" }),
    "The discount was applied to each price and again to their sum. I removed the second.",
    edit("    goods = sum(", "    # The discount comes off each price, once.\n    goods = sum("),
    "The discount was applied twice. It now comes off once, and a comment says so.",
  );
  const folder = template("fix-failing-test");
  const app = await launch(join(folder, "plan.yaml"));
  await expect(app.page.getByText("Expect 2 approvals")).toBeVisible();
  await app.click("Start run");
  await expect(app.page.getByRole("article")).toContainText("200 model turns, in place of 25");
  await shoot(app, "consent");
  await app.click("Approve");

  const result = app.page.getByRole("tabpanel", { name: "Result" });
  await expect(result).toContainText(/I removed the second.*Passed: python3 -m unittest succeeds.*billing\.py/);
  await shoot(app, "review");
  await app.click("Send back…");
  await app.page.getByLabel("What should the agent mend?").fill("Say why in a comment");
  await app.click("Send back");
  await expect(result).toContainText("a comment says so");
  await app.click("Accept");
  await expect(result).toContainText("Accepted by");
  expect(JSON.stringify(model.requests[5].body.messages.at(-1))).toContain("Say why in a comment");
  expect(readFileSync(join(folder, "shop/billing.py"), "utf8")).toContain("return goods + shipping");

  await app.page.getByRole("tab", { name: "Steps" }).click();
  await app.page.getByLabel("Kind of step").selectOption("tool");
  await app.log.getByText("FAILED (failures=1)").click();
  await expect(app.inspector).toContainText(/8100 != 9000.*Confined by bubblewrap/s);
  await shoot(app, "command");
});

test("the card at the start shows its files and variables in the smallest window", async ({ launch }) => {
  const app = await launch(
    planFile(`goal: Work
rules: [{ when: undoable, folder: out, action: pass }]
needs: { hosts: [packages.example.com], read: [out/.env], variables: [DATABASE_URL], max_files_changed: 200 }
agent: { tools: [{ name: shell, effect: shell }], permissions: { workspace: out, shell: true, network: true } }`),
    { DATABASE_URL: "postgres://localhost/shop" },
  );
  await app.page.setViewportSize({ width: 900, height: 570 });
  await app.click("Start run");
  for (const text of ["out/.env", "DATABASE_URL", "Reach packages.example.com"])
    await expect(app.page.getByRole("article").getByText(text)).toBeInViewport({ ratio: 0.9 });
  await expect(app.button("Approve")).toBeInViewport({ ratio: 1 });
  await shoot(app, "small-card");
});

test("a spreadsheet is cleaned and charted, and undone at its review", async ({ launch, model, home }) => {
  changeSettings(home, { python_env: join(devPython(), "../..") });
  model.replies.push(python(CLEAN), python(CHART));
  const folder = template("clean-and-chart");
  const app = await launch(join(folder, "plan.yaml"));
  await app.click("Start run");
  await app.click("Approve");
  const result = app.page.getByRole("tabpanel", { name: "Result" });
  await expect(result).toContainText(/12 rows are left.*Passed: clean\.xlsx exists.*Passed: chart\.png exists/, {
    timeout: 60_000,
  });
  await expect(result.getByRole("img", { name: "chart.png" })).toBeVisible();
  await expect(result.getByText("The latest figures drawn")).toBeVisible();
  await shoot(app, "chart");
  await app.click("Undo and stop");
  await expect(result).toContainText("2 changes undone");
  await shoot(app, "undone");
  expect(["clean.xlsx", "chart.png"].filter((name) => existsSync(join(folder, "out", name)))).toEqual([]);
});

test("Quick task works in a folder that the person picks", async ({ launch, model }) => {
  const folder = tempDir({ "a.txt": "one\n" });
  model.replies.push(calls("shell", { command: "echo two >>a.txt" }), "Added.");
  const app = await launch();
  await app.electron.evaluate(({ dialog }, path) => {
    dialog.showOpenDialog = async () => ({ canceled: false, filePaths: [path] });
  }, folder);
  await app.click("Plans");
  await app.click("Quick task…");
  await app.page.getByLabel("Task", { exact: true }).fill("Add a line");
  await app.click("Work in a folder…");
  await expect(app.page.getByRole("dialog")).toContainText(folder);
  await shoot(app, "quick-task");
  await app.click("Start run");
  await expect(app.page.getByRole("article")).toContainText(`Work in ${folder}`);
  await app.click("Approve");
  await app.click("Accept");
  await expect(app.header).toContainText("Draft ready");
  expect(readFileSync(join(folder, "a.txt"), "utf8")).toBe("one\ntwo\n");
});

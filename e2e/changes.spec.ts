import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import axe from "axe-core";
import { ROOT } from "../testing/launch-app.ts";
import { expect, planFile, savedSettings, test } from "./fixtures.ts";

const PLAN = `goal: Mend the discount
agent:
  tools: [{ name: shell, effect: shell }, { name: write_file, effect: write }]
  permissions: { workspace: out, write_files: true, shell: true }
`;
const BILLING = "def total(price, discount):\n    price -= discount\n    return price - discount\n";
const shell = (command) => ({ calls: [{ name: "shell", arguments: { command } }] });
const picture = (name) => readFileSync(join(ROOT, "docs/images", name));

test("one rule passes what can be undone, and the changes are shown, undone and redone", async ({
  launch,
  model,
  home,
}) => {
  model.replies.push(
    shell("sed -i 2d billing.py; echo agent >>notes.txt"),
    shell("mv new.png chart.png; mkdir node_modules; touch node_modules/{1..40}.js; echo CANARY >$(printf id_%s rsa)"),
    { calls: [{ name: "write_file", arguments: { path: "report.md", content: "Mended.\n" } }] },
    { text: "The discount was applied twice." },
  );
  const files = {
    "billing.py": BILLING,
    "notes.txt": "",
    "chart.png": picture("plan.png"),
    "new.png": picture("run.png"),
  };
  const plan = planFile(PLAN, Object.fromEntries(Object.entries(files).map(([name, data]) => [`out/${name}`, data])));
  const at = (path) => join(dirname(plan), "out", path);
  const app = await launch(plan);
  const { page } = app;
  const open = (name) => page.getByRole("tab", { name }).click();
  const file = (name) => page.getByRole("option", { name });
  await page.evaluate(axe.source);
  const isAccessible = async (name) => {
    for (const colorScheme of ["dark", "light"]) {
      await page.emulateMedia({ colorScheme });
      await page.screenshot({ path: test.info().outputPath(`${name}-${colorScheme}.png`), animations: "disabled" });
      const { violations } = await page.evaluate(() => axe.run({ resultTypes: ["violations"] }));
      const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
      expect(serious.flatMap(({ nodes }) => nodes.map(({ html, failureSummary }) => html + failureSummary))).toEqual(
        [],
      );
    }
  };

  await app.click("Start run");
  await app.click("Always allow…");
  await expect(page.getByRole("dialog")).toContainText("when what it changes can be undone");
  await expect(app.button("Save rule and approve")).toHaveAttribute("aria-disabled", "false");
  await app.click("Save rule and approve");
  await expect(app.inspector).toContainText("The discount was applied twice.");
  expect(savedSettings(home).rules).toEqual([{ when: "undoable", folder: at(""), action: "pass" }]);

  await open("Result");
  await expect(page.getByRole("img", { name: "chart.png" })).toBeVisible();
  await isAccessible("result");
  await open("Changes (7)");
  await expect(page.locator(".line-delete").first()).toBeVisible();
  await isAccessible("diff");
  await expect(file(/^node_modules/)).toContainText("40 files");
  await file(/^id_rsa/).click();
  await expect(page.getByText("It looks secret")).toBeVisible();
  await file(/^chart.png/).click();
  await expect(page.getByRole("img", { name: /^(Before|After): chart.png/ })).toHaveCount(2);

  await app.button("Undo this file").dblclick();
  await expect(file(/^chart.png/)).toContainText("undone");
  expect(readFileSync(at("chart.png")).equals(files["chart.png"])).toBe(true);
  await app.click(/^shell mv new.png/);
  await expect(app.inspector.getByRole("img", { name: "chart.png" })).toBeVisible();
  await app.click("Undo this step and all since");
  await expect(app.inspector).toContainText("43 files put back");
  await isAccessible("step");
  expect(["report.md", "node_modules", "new.png"].map((path) => existsSync(at(path)))).toEqual([false, false, true]);

  writeFileSync(at("notes.txt"), "mine");
  await open("Changes");
  await app.click("Undo the run");
  await expect(page.getByText("notes.txt: It was changed since.")).toBeVisible();
  await expect(file(/^billing.py/)).toContainText("undone");
  await isAccessible("conflict");
  expect(["billing.py", "notes.txt"].map((path) => readFileSync(at(path), "utf8"))).toEqual([BILLING, "mine"]);
  await app.click("Redo");
  await expect(file(/^billing.py/)).not.toContainText("undone");
  expect(readFileSync(at("billing.py"), "utf8")).not.toBe(BILLING);
});

test("in a small window, a double click on Undo and stop is one answer, and no button covers a heading", async ({
  launch,
  model,
}) => {
  model.replies.push({ calls: [{ name: "write_file", arguments: { path: "a", content: "" } }] }, "Done.");
  const app = await launch(planFile(`${PLAN}review: true\n`));
  const { page } = app;
  await app.resize(900, 600);
  await app.click("Start run");
  await expect(app.button("Undo and stop")).toHaveAttribute("aria-disabled", "false");
  await app.button("Undo and stop").evaluate((button) => {
    button.click();
    button.click();
  });
  await expect(page.getByText("1 change undone")).toBeVisible();
  expect(await page.getByText("your answer changed nothing").count()).toBe(0);
  await page.getByRole("tab", { name: "Changes" }).click();
  await expect(app.button("Redo")).toBeVisible();
  const overflows = (heading) => heading.scrollWidth > heading.clientWidth;
  expect(await page.getByRole("heading", { name: "Files" }).evaluate(overflows)).toBe(false);
});

import { readFileSync } from "node:fs";
import { join } from "node:path";
import axe from "axe-core";
import { SyntheticRun } from "../bench/synthetic-run.ts";
import { openLedger } from "../engine/ledger/open.ts";
import { dayOf, startOfDay } from "../engine/ledger/reports/report.ts";
import { OFFICE_PLAN, office, pay } from "../testing/office.ts";
import { tempDir } from "../testing/temp-dir.ts";
import { changeSettings, expect, planFile, saveDialogsGive, savedSettings, test } from "./fixtures.ts";

test("approvals are reported and exported and lead to a rule; search pages, and forgets a deleted run", async ({
  launch,
  model,
  home,
}) => {
  const ledger = await openLedger(home);
  const earlier = new SyntheticRun(ledger, "earlier");
  await earlier.start("Count the rows", 1);
  const then = startOfDay(dayOf(Date.now()), -3).getTime();
  await earlier.addTurns(60, then);
  await earlier.finish(1);
  await ledger.close();
  changeSettings(home, { mcp_servers: office().mcp_servers });
  model.replies.push(...[30, 42, 8].map((amount) => ({ calls: [pay(`INV-${amount}`, amount)] })), "Paid.");
  const app = await launch(planFile(OFFICE_PLAN));
  const { page } = app;
  await app.click("Start run");
  for (const amount of [30, 42, 8]) {
    await expect(page.locator(".dock")).toContainText(`INV-${amount}`);
    await app.click("Approve");
  }
  await expect(app.header).toContainText("Draft ready");

  const faults = async () => (await page.evaluate(() => axe.run())).violations.map(({ id }) => id);
  await page.evaluate(axe.source);
  await app.click("Reports");
  await expect(page.getByRole("table", { name: "Spend by plan" })).toContainText(/Count the rows.*\$0\.06/);
  const chart = page.getByRole("listbox", { name: "Cost by day" });
  await chart.focus();
  await chart.press("Home");
  await expect(chart.getByRole("option", { selected: true })).toHaveAccessibleName(/nothing spent/);
  await expect(chart.getByRole("option", { name: /\$0\.06, 57\.6k tokens, 60 calls/ })).toHaveCount(1);
  expect(await faults()).toEqual([]);

  await page.getByLabel("Days").selectOption("chosen");
  await page.getByRole("table", { name: "Spend by day" }).getByRole("button").last().click();
  await expect(page.getByLabel("First day")).toHaveValue(dayOf(then));
  await page.getByLabel("Days").selectOption("30");

  await app.click("Decisions");
  await page.getByLabel("Filter decisions").fill("inv-42");
  await expect(page.getByRole("table", { name: "Decisions" }).getByRole("row")).toHaveText([
    /When/,
    /Approved.*INV-42/,
  ]);
  const filePath = join(tempDir(), "decisions.csv");
  await saveDialogsGive(app, filePath);
  await app.click("Export CSV…");
  await expect(page.getByText(`Saved ${filePath}`)).toBeVisible();
  expect(readFileSync(filePath, "utf8").match(/INV-\d+/g)).toEqual(["INV-42"]);
  await page.getByText("1 suggested rule for what you keep approving").click();
  expect(await faults()).toEqual([]);
  await app.click("Review rule…");
  await app.click("Save rule");
  await expect.poll(() => savedSettings(home).rules).toMatchObject([{ when: "args.amount > 0 && args.amount <= 50" }]);

  await app.click("Runs");
  await page.getByRole("searchbox", { name: "Search runs" }).fill("NEXT ROWS");
  await expect(page.getByText("3 results in 1 run, and there are more.")).toBeVisible();
  await page.getByRole("option", { name: "More in this run" }).click();
  await expect(page.getByText("53 results in 1 run, and there are more.")).toBeVisible();
  await page.evaluate(() => holdpoint.deleteRuns({ run_ids: ["earlier"] }));
  await expect(page.getByText("No run mentions that")).toBeVisible();
});

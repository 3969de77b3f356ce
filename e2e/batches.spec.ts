import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { deferred } from "../engine/core/deferred.ts";
import { ROOT } from "../testing/launch-app.ts";
import { tempDir } from "../testing/temp-dir.ts";
import { clerk } from "../testing/template-replies.ts";
import { changeSettings, expect, planFile, saveDialogsGive, test } from "./fixtures.ts";

async function shoot(app, name) {
  for (const [colorScheme, width, height] of [
    ["dark", 900, 600],
    ["light", 1360, 860],
  ] as const) {
    await app.resize(width, height);
    await app.page.emulateMedia({ colorScheme });
    await app.page.waitForFunction((wanted) => innerWidth === wanted, width);
    await app.page.screenshot({ path: test.info().outputPath(`${name}-${colorScheme}.png`), animations: "disabled" });
  }
}

test("the back office pays an inbox, with grouped approvals, a failure, a restart and a retry", async ({
  launch,
  model,
  home,
}) => {
  const folder = tempDir();
  cpSync(join(ROOT, "examples/plans/back-office"), folder, { recursive: true });
  // The settings are those that the template's comment gives.
  const comment = /^# +("mcp_servers".*?)\n#\n/ms.exec(readFileSync(join(folder, "plan.yaml"), "utf8"))[1];
  const { office } = JSON.parse(`{${comment.replaceAll("\n#", "")}}`).mcp_servers;
  const payments = join(folder, "payments.jsonl");
  const args = [office.args[0].replace("/path/to/holdpoint", ROOT), payments];
  changeSettings(home, { mcp_servers: { office: { ...office, command: process.execPath, args } } });
  const paid = () =>
    readFileSync(payments, "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line))
      .flatMap((attempt) => (attempt.paid ? Number(attempt.invoice.slice(-1)) : []))
      .sort();
  const late = deferred<void>();
  model.replies.push(
    ...Array(40).fill(async (body) => {
      if (JSON.stringify(body).includes("INV-1008")) await late.promise;
      return clerk(body);
    }),
  );

  let app = await launch(join(folder, "plan.yaml"));
  await app.click("Start run");
  await app.click("Approve");
  const progress = "4 of 8, 1 failed, 2 need you";
  await expect(app.page.getByRole("tabpanel", { name: "Batch" })).toContainText(progress);
  await expect(app.page.getByRole("listbox", { name: "Runs" })).toContainText(progress);
  await expect(app.page.getByRole("meter")).toHaveText([/Tokens per hour/]);
  const card = app.page.getByRole("article");
  await expect(card).toContainText(/Call office.pay for 2 items.*amount: 2400/);
  await app.click("Select the 2 seen");

  late.resolve();
  await expect(card).toContainText("for 3 items");
  await shoot(app, "waiting");
  await app.page.getByRole("button", { name: /^Approvals/ }).click();
  await expect(card).toHaveCount(1);
  await shoot(app, "approvals");
  await app.click(/^Open the card of .*1008/);
  await expect(card).toContainText(/Call office.pay for .*INV-1008.txt/);
  await app.click("Runs");
  await app.click("Select the 3 seen");
  await card.getByRole("checkbox", { name: /1008/ }).uncheck();
  await app.click("Approve 2");
  await expect(app.page.getByRole("tabpanel")).toContainText("6 of 8, 1 failed, 1 needs you");
  expect(paid()).toEqual([1, 2, 3, 4, 5, 6]);
  await app.click("Approve");
  await expect(app.header).toContainText("Blocked");

  await app.quit();
  app = await launch();
  await app.page.getByLabel("State of item").selectOption("Failed");
  const rows = app.page.getByRole("grid").getByRole("row");
  await expect(rows).toHaveText([/What went wrong/, /INV-1007.*Failed.*The bank is busy/]);
  await app.page.getByLabel("State of item").selectOption("All");
  await rows.filter({ hasText: "INV-1007" }).click();
  await expect(app.log).toContainText(/office.pay.*Failed: .*INV-1007/);
  await expect(app.log).not.toContainText("INV-1006");
  await shoot(app, "failed");
  await app.page.getByRole("tab", { name: "Steps" }).click();
  await app.click(/^Stop showing only/);
  await expect(app.page.getByRole("tree")).toContainText("7 of 8, 1 failed");
  await expect(app.log).toContainText("8 items from");
  await expect(app.log).not.toContainText("Paid ");
  await shoot(app, "steps");

  const asked = model.requests.length;
  await app.page.getByRole("tab", { name: "Batch" }).click();
  await app.click("Retry failed");
  await app.click("Approve");
  await expect(app.header).toContainText("Draft ready");
  expect(paid()).toEqual([1, 2, 3, 4, 5, 6, 7, 8]);
  expect(model.requests.length - asked).toBe(2);

  const filePath = join(folder, "table.csv");
  await saveDialogsGive(app, filePath);
  await app.click("Export as CSV…");
  await expect(app.page.getByText(`Saved ${filePath}`)).toBeVisible();
  const table = parse(readFileSync(filePath), { bom: true, columns: true });
  expect(table.map(({ state }) => state)).toEqual(Array(8).fill("done"));
  expect(table[1].answer).toBe("Paid 132.50 to Café Müller.");
});

test("a card that arrives after the selection, or was never in view, is not answered with it", async ({
  launch,
  model,
}) => {
  const late = deferred<void>();
  const write = (body) => {
    const name = /row-\d+/.exec(JSON.stringify(body))[0];
    return { calls: [{ name: "delete_file", arguments: { path: name } }] };
  };
  model.replies.push(
    ...Array(29).fill(write),
    (body) => late.promise.then(() => write(body)),
    ...Array(30).fill("Done."),
  );
  const names = Array.from({ length: 30 }, (_, index) => `row-${index}`);
  const plan = `goal: Tidy
for_each: { rows: rows.csv }
parallel: 30
agent: { tools: [{ name: delete_file, effect: delete }], permissions: { workspace: out, write_files: true } }`;
  const files = Object.fromEntries(names.map((name) => [`out/${name}`, "x"]));
  const app = await launch(planFile(plan, { "rows.csv": ["name", ...names].join("\n"), ...files }));
  await app.click("Start run");
  const card = app.page.getByRole("article");
  await expect(card).toContainText("for 29 items");
  await app.click(/^Select the \d+ seen/);
  const selected = await card.getByRole("checkbox", { checked: true }).count();
  expect(selected).toBeGreaterThan(0);
  expect(selected).toBeLessThan(15);
  late.resolve();
  await expect(card).toContainText("for 30 items");
  await app.click(`Approve ${selected}`);
  await expect(app.page.getByRole("tabpanel")).toContainText(`${selected} of 30, ${30 - selected} need you`);

  await card.getByRole("checkbox").first().check();
  await card.getByRole("checkbox").last().check();
  await app.click("Reject 2…");
  await card.getByLabel("Reason").fill("Keep these");
  await app.click("Reject");
  await expect(app.page.getByRole("tabpanel")).toContainText(`${selected} of 30, 2 failed, ${28 - selected} need you`);
});

test("a table of 100,000 items holds few rows, and reaches any of them", async ({ launch, model }) => {
  model.replies.push({ text: "Thinking about the first", afterwards: "hang" });
  const rows = ["name", ...Array.from({ length: 100_000 }, (_, index) => `row-${index}`)].join("\n");
  const app = await launch(planFile("goal: Greet\nfor_each: { rows: rows.csv }", { "rows.csv": rows }));
  await app.click("Start run");
  const table = app.page.getByRole("grid");
  await expect(table).toHaveAttribute("aria-rowcount", "100001", { timeout: 60_000 });
  await table.getByText(/row-0$/).click();
  await expect(app.log).toContainText("Thinking about the first");
  await table.press("End");
  await expect(app.page.getByRole("region", { name: "Item", exact: true })).toContainText("row-99999");
  expect(await table.getByRole("row").count()).toBeLessThan(60);
  await app.page.getByLabel("Search items").fill("row-54321");
  await expect(table.getByRole("row")).toHaveText([/Item/, /row-54321/]);
});

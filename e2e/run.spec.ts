import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { python } from "../testing/model-server.ts";
import { isAlive, pythonChildrenOf } from "../testing/processes.ts";
import { expect, planFile, saveDialogsGive, test } from "./fixtures.ts";

const TWO_TASKS = `goal: Report the mean
resource_bounds: { max_tokens_per_hour: 200000 }
subtasks:
  - goal: Work out the mean
    agent: { agent_type: code, code_timeout_s: 120 }
  - goal: Write it up
    breakpoints: [{ name: review }]
`;
const SPINNING = [python("print('step one')"), python("print('spinning')\nwhile True: pass")];

test("a plan runs, a step is refused, the model waits for Approve, and the draft outlives a restart", async ({
  launch,
  model,
}) => {
  model.replies.push(python("x = 1\nimport os"), python("final_answer(6)"), "The mean is **six**.");
  const app = await launch(planFile(TWO_TASKS));
  await expect(app.page.getByText("Expect 1 approval")).toBeVisible();
  expect(model.requests).toHaveLength(0);
  await app.click("Start run");

  await expect(app.button("Approve")).toBeEnabled();
  await expect(app.page.getByRole("treeitem")).toHaveText([/waiting for you/, /draft ready/, /waiting for you/]);
  await expect(app.page.getByRole("meter", { name: "Tokens per hour" })).toHaveAttribute("aria-valuenow", "240");
  await app.log.getByText("Refused", { exact: true }).click();
  await expect(app.inspector).toContainText("Line 2: importing `os` is not allowed");
  await expect(app.inspector.locator(".marked-span")).toBeVisible();
  expect(model.requests).toHaveLength(2);

  await app.click("Approve");
  await app.click("Clear the selection");
  await expect(app.inspector).toContainText("The mean is **six**.");
  await app.click("Markdown");
  await expect(app.inspector.locator("strong")).toHaveText("six");
  await app.quit();

  const restarted = await launch();
  await expect(restarted.header).toContainText("Draft ready");
  await expect(restarted.inspector).toContainText("The mean is **six**.");
  await expect(restarted.log).toContainText("in the window");
});

test("the kill switch ends a busy child, keeps the steps, and lets nothing start until a restart and a re-arming", async ({
  launch,
  model,
}) => {
  model.replies.push(...SPINNING);
  const plan = planFile(TWO_TASKS);
  const app = await launch(plan);
  await app.click("Start run");
  await expect(app.log.getByText("spinning", { exact: true })).toBeVisible();
  const [child] = pythonChildrenOf(app.electron.process().pid);
  expect(isAlive(child)).toBe(true);

  await app.click("Kill switch");
  await expect(app.inspector).toContainText(`Python (pid ${child}) was seen to exit`);
  expect(isAlive(child)).toBe(false);
  await expect(app.log).toContainText("printed step one");
  await expect(app.page.getByRole("alert").first()).toContainText("Stopped");
  await app.click("Plans");
  await expect(app.button("Start run")).toBeDisabled();
  const forced = await app.page.evaluate(() =>
    Promise.all([holdpoint.startGuidedExample(), holdpoint.rearm({ confirmation: "re-arm" })]),
  );
  expect(forced).toMatchObject([{ failure: { code: "G6_E_STOPPED" } }, { failure: { code: "G6_E_STOPPED" } }]);
  await app.quit();

  const restarted = await launch(plan);
  await restarted.click("Re-arm…");
  await restarted.page.getByLabel("Type re-arm to confirm").fill("re-arm");
  await restarted.click("Re-arm");
  await expect(restarted.button("Start run")).toBeEnabled();
});

test("the menu's kill switch works while the page is hung", async ({ launch, model }) => {
  model.replies.push(...SPINNING);
  const app = await launch(planFile(TWO_TASKS));
  await app.click("Start run");
  await expect(app.log.getByText("spinning", { exact: true })).toBeVisible();
  const [child] = pythonChildrenOf(app.electron.process().pid);
  await app.page.evaluate(() => {
    setTimeout(() => {
      for (;;);
    });
  });
  await app.menu("kill_switch");
  await expect.poll(() => isAlive(child)).toBe(false);
  app.electron.process().kill("SIGTERM");
});

test("a malformed plan gets its file, line and cause", async ({ launch }) => {
  const app = await launch(planFile("goal: x\nbreakpoints:\n  - name: b\n    active: no\n"));
  await expect(app.page.getByRole("region", { name: "Problems" })).toHaveText(
    "my plan.yaml, line 4active must be true or false: no is read as text",
  );
  await expect(app.button("Start run")).toBeDisabled();
});

test("a rejected run is continued, keeps its first answer, and can be scrubbed, searched and exported", async ({
  launch,
  model,
}) => {
  model.replies.push(python("final_answer('marzipan')"), "Written.");
  const plan = planFile(TWO_TASKS);
  const app = await launch(plan);
  await app.click("Start run");
  await app.click("Reject");
  await app.page.getByLabel("Reason").fill("Too early");
  await app.page.keyboard.press("Enter");
  await expect(app.inspector).toContainText("rejected by the person: Too early");
  await app.click("Continue…");
  await app.click("Continue run");
  await expect(app.log).toContainText("Kept draft");
  await app.click("Approve");
  await app.click("Accept draft");
  await expect(app.inspector).toContainText("Accepted by");
  expect(model.requests).toHaveLength(2);

  await app.page.getByRole("slider", { name: "Scrub through the run" }).fill("6");
  await expect(app.page.getByRole("treeitem").last()).toContainText("waiting for you");
  await expect(app.log).not.toContainText("Written.");
  await app.click(/^Approvals/);
  await app.page.getByRole("table").getByRole("button").first().click();
  await expect(app.page.getByText("At the end")).toBeVisible();
  await expect(app.log.locator("[aria-current=true]")).toContainText("Breakpoint review");
  await app.page.getByRole("searchbox").fill("TOO EARLY");
  await app.page.getByRole("listbox", { name: "Search results" }).getByRole("option").first().click();
  await expect(app.header).toContainText("Continued in a later run");

  const report = join(dirname(plan), "report.html");
  await saveDialogsGive(app, report);
  await app.click("More actions");
  await app.page.getByRole("menuitem", { name: "Export as an HTML report…" }).click();
  await expect(app.page.getByText(`Saved ${report}`)).toBeVisible();
  expect(readFileSync(report, "utf8")).toContain("marzipan");
});

test("a paused run is stepped, sent a note and given a breakpoint", async ({ launch, model }) => {
  model.replies.push(python("print('unwanted')"), python("final_answer(6)"), "Done.");
  const app = await launch(planFile(TWO_TASKS.replace(/ {4}breakpoints.*\n/, "")));
  await app.page.getByLabel("Start paused").check();
  await app.click("Start run");
  await expect(app.button("Resume")).toBeVisible();
  await app.page.getByRole("treeitem").last().locator(".gutter").dblclick({ delay: 80 });
  await app.page.getByLabel("Note for the agent's next step").fill("Keep it short");
  await app.click("Send");
  await expect(app.button("Approve")).toBeEnabled();
  await app.click("Step");
  await expect(app.page.getByRole("article", { name: "Next: run code" })).toContainText("print('unwanted')");
  await app.click("Reject");
  await app.page.getByLabel("Reason").fill("No printing");
  await app.click("Reject");
  await expect(app.page.getByRole("article", { name: "Next: ask the model" })).toBeVisible();
  await expect(app.button("Approve")).toBeEnabled();
  await app.click("Step");
  await expect(app.page.getByRole("article")).toContainText("final_answer(6)");
  await app.click("Resume");
  await expect(app.page.getByRole("article", { name: "Breakpoint added during the run" })).toBeVisible();
  expect(JSON.stringify(model.requests[1].body.messages)).toMatch(/Keep it short.*No printing/);
  await app.page.getByLabel("Kind of step").selectOption("code");
  await expect(app.log.locator(".list-row")).toHaveText([/Turned down/, /answered 6/]);
  await app.page.getByRole("treeitem").last().locator(".gutter").click();
  await expect(app.header).toContainText("Draft ready");
});

import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { personAt } from "../engine/policy/approvals/person.ts";
import { Engine } from "../engine/run/engine.ts";
import { AWKWARD_SERVER, startCli } from "../testing/processes.ts";
import { type Console, changeSettings, expect, planFile, test } from "./fixtures.ts";

const HELD = "goal: Wait for me\nbreakpoints: [{ name: review }]\n";
const TWO = "goal: Two tasks\nsubtasks:\n  - goal: First\n  - goal: Second\n    checks: [{ op: eq, value: right }]\n";

test("the banner counts every process's runs, also after a restart", async ({ launch, home, model }) => {
  model.replies.push({ text: "Thinking", afterwards: "hang" });
  const app = await launch(planFile(HELD));
  await app.click("Start run");
  const { exited } = startCli(home, ["run", planFile("goal: Elsewhere\n"), "--live"]);
  await expect.poll(() => model.requests.length).toBe(1);
  await app.click("Kill switch");
  await exited;
  const figures = "2 runs ended. 1 call in flight may have finished.";
  await expect(app.page.locator(".stopped")).toContainText(figures);
  await app.quit();
  await expect((await launch()).page.locator(".stopped")).toContainText(figures);
});

test("after a re-arming elsewhere the window says so, approves, and can stop again", async ({
  launch,
  home,
  model,
}) => {
  model.replies.push("Done.");
  const app = await launch();
  await app.click("Kill switch");
  await expect(app.button("Kill switch")).toBeDisabled();
  const terminal = await Engine.open({ host: "cli", home });
  await terminal.stop.rearm("re-arm", personAt("terminal"));
  await terminal.close();
  await expect(app.page.locator(".stopped")).toContainText("other processes can run");

  const approved = startCli(home, ["run", planFile(HELD), "--live"]);
  await app.click("Approve");
  expect(await approved.exited).toMatchObject({ status: 0, stdout: "Done.\n" });

  const killed = startCli(home, ["run", planFile(HELD), "--live"]);
  await expect(app.page.getByRole("status").first()).toContainText("1 waiting");
  await app.click("Kill switch");
  expect((await killed.exited).stderr).toContain("G6_E_STOPPED");
  await expect(app.page.locator(".stopped")).toContainText("1 run ended. Nothing can start.");
});

test("Continue takes the plan and the model that ran, and shows what a change redoes", async ({
  launch,
  home,
  model,
}) => {
  const models = ["dear", "cheap"].map((id) => ({ id, model: id, base_url: model.url, local: true }));
  changeSettings(home, { models });
  model.replies.push("One", "wrong", "wrong", "right");
  const file = planFile(TWO);
  const first = await launch(file);
  await first.page.getByLabel("Model").selectOption("cheap");
  await first.click("Start run");
  await expect(first.header).toContainText("Blocked");
  await first.quit();
  writeFileSync(file, TWO.replace("First", "Reworded"));

  const app = await launch();
  await app.click("Continue…");
  await expect(app.page.getByText("It keeps 1 answer and redoes none.")).toBeVisible();
  await app.click("Use the file instead");
  await expect(app.page.getByText("“Reworded” is done again")).toBeVisible();
  await app.click("Runs");
  await app.click("Continue…");
  await app.click("Continue run");
  await expect(app.header).toContainText("Continues an earlier run");
  await expect(app.header).toContainText("Blocked");

  await app.click("More actions");
  await app.page.getByRole("menuitem", { name: "Delete…" }).click();
  await app.click("Delete");
  await app.click("Continue…");
  await app.click("Continue run");
  await expect(app.header).toContainText("Draft ready");
  expect(model.requests.map(({ body }) => body.model)).toEqual(["cheap", "cheap", "cheap", "cheap"]);
});

test("a draft is accepted once, and rewinding does not offer it again", async ({ launch, model }) => {
  model.replies.push("Done.");
  const app = await launch(planFile("goal: Say it\n"));
  await app.click("Start run");
  await app.button("Accept draft").dblclick();
  await expect(app.inspector).toContainText("Accepted by");
  await app.page.getByRole("slider").press("ArrowLeft");
  await expect(app.inspector).toContainText("Accepted by");
  await expect(app.button("Reject draft…")).toHaveCount(0);
  await expect(app.page.locator(".toasts .notice")).toHaveCount(0);
});

test("the person is told of a note that its agent did not read", async ({ launch, model }) => {
  model.replies.push("One");
  const plan =
    "goal: Two\nsubtasks:\n  - { goal: First, breakpoints: [{ name: a }] }\n  - { goal: Second, breakpoints: [{ name: b }] }\n";
  const app = await launch(planFile(plan));
  await app.click("Start run");
  await expect(app.button("Approve")).toBeVisible();
  await app.page.getByPlaceholder("Note to the agent").fill("Use euros");
  await app.click("Approve");
  await expect(app.log).toContainText("Task root.1");
  await app.click("Send");
  await expect(app.page.getByText("The task ended before its agent read your note")).toBeVisible();
});

async function typeAtEnd({ page }: Console, text: string): Promise<void> {
  await page.getByRole("button", { name: "Text", exact: true }).click();
  await page.locator(".view-lines").click();
  await page.keyboard.press("Control+End");
  await page.keyboard.type(text);
}

test("Continue discards nothing of an unsaved plan that ran, and a deleted one can be saved", async ({
  launch,
  model,
}) => {
  model.replies.push("One", "wrong");
  const file = planFile(TWO);
  const first = await launch(file);
  await typeAtEnd(first, "#mine");
  await first.click("Start run");
  await first.click("Continue…");
  await expect(first.page.getByText("This is the plan as it ran")).toBeVisible();
  await expect(first.page.getByText("Not saved")).toBeVisible();
  await typeAtEnd(first, "!");
  await expect(first.page.getByText("This is the plan as it ran")).toHaveCount(0);
  await first.click("Close this plan");
  await first.click("Discard");

  rmSync(file);
  await first.click("Runs");
  await first.click("Continue…");
  await first.click("Save");
  await expect(first.button("Save")).toBeDisabled();
  expect(readFileSync(file, "utf8")).toBe(`${TWO}#mine`);
});

test("an edit of a command-line run's plan, whose file is gone, continues after a restart", async ({
  launch,
  home,
  model,
}) => {
  model.replies.push("One", "wrong", "right");
  const file = planFile(TWO);
  await startCli(home, ["run", file, "--live"]).exited;
  rmSync(file);
  const first = await launch();
  await first.click("Continue…");
  await typeAtEnd(first, "#mine");
  await first.quit();

  const app = await launch();
  await app.click("Plans");
  await app.click("Continue run");
  await expect(app.header).toContainText("Draft ready");
});

test("a long title leaves the banner room for the call in flight", async ({ launch, home, model }) => {
  const server = { command: process.execPath, args: [AWKWARD_SERVER], effects: { hang: "none" } };
  changeSettings(home, { mcp_servers: { mail: server } });
  model.replies.push({ calls: [{ name: "mail__hang", arguments: { to: "ann@example.org" } }] });
  const goal = "Send a reminder to every plot holder of the allotment society";
  const app = await launch(planFile(`goal: ${goal}\nagent: { tools: [{ name: mail.hang, effect: none }] }\n`));
  await app.resize(900, 600);
  await app.click("Start run");
  await expect(app.header).toContainText("1 tool call");
  await app.click("Kill switch");
  const line = app.page.locator(".stopped div.clip");
  await expect(line).toContainText(`${goal} had this in flight: mail.hang {"to":"ann@example.org"}`);
  expect(await line.evaluate(({ scrollWidth, clientWidth }) => scrollWidth - clientWidth)).toBe(0);
});

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { settingsFor } from "../testing/model-server.ts";
import { INVOICES, OFFICE_PLAN, office, pay, send } from "../testing/office.ts";
import { startCli } from "../testing/processes.ts";
import { tempDir } from "../testing/temp-dir.ts";
import { changeSettings, expect, planFile, savedSettings, test } from "./fixtures.ts";

test("the person makes a rule from the first card, and is then asked only about large payments", async ({
  launch,
  model,
  home,
}) => {
  const { mcp_servers, deeds } = office("INV-9");
  changeSettings(home, { mcp_servers });
  model.replies.push({ calls: INVOICES }, { calls: [send("books@example.com", "Paid.")] }, "All paid.");
  const app = await launch(planFile(OFFICE_PLAN));
  const { page } = app;
  const [card, dialog] = [page.getByRole("article"), page.getByRole("dialog")];
  await app.resize(900, 600);
  await app.click("Start run");
  await expect(card).toContainText("This call spends money. Held by default.");
  await app.click("Always allow…");
  await expect(dialog.getByRole("radio", { name: "Amounts up to 50" })).toBeChecked();
  await expect(dialog).toContainText("Pass office.pay when amount is over 0 and is at most 50");
  await expect(dialog).toContainText("Would pass 1 call that was held.");
  await app.button("Kill switch").click({ trial: true });

  await dialog.getByLabel("Condition 2: value").fill("40");
  await expect(dialog).toContainText("would not pass this very call");
  await dialog.getByLabel("Condition 2: value").fill("fifty");
  await expect(dialog.getByRole("alert")).toContainText("Compare amount with a number");
  await expect(app.button("Save rule and approve")).toBeDisabled();
  await dialog.getByLabel("Condition 2: value").fill("$50");
  await dialog.getByLabel("Up to", { exact: true }).fill("30");
  await expect(dialog).toContainText("0 is used, and this call needs 42");
  await dialog.getByLabel("Up to", { exact: true }).fill("500");
  await expect(dialog).not.toContainText("would not pass");
  await expect(app.button("Save rule and approve")).toBeInViewport({ ratio: 1 });
  await app.button("Save rule and approve").dblclick();

  await expect(card).toContainText("INV-4");
  await app.click("Rules");
  const rule = page.getByRole("listitem", { name: "Small amounts with office.pay" });
  await expect(rule).toContainText("Fired 3 times");
  await expect(rule.getByRole("meter")).toContainText("432.5 of 500 left");
  await app.click("Runs");
  await app.click("Approve");
  await expect(card).toContainText("INV-7");
  await app.click("Reject");
  await app.click("Reject");
  await expect(card).toContainText("INV-11");
  await app.click("Approve");
  await expect(card).toContainText("books@example.com");
  await app.click("Approve");

  await expect(app.header).toContainText(/Draft ready\s*1 failed, 1 rejected/);
  await expect(page.getByRole("option", { name: /invoices/ })).toContainText("1 failed, 1 rejected");
  await expect(page.locator(":is(.run-header, [role=option], [role=treeitem]) .tone-ok")).toHaveCount(0);
  expect(deeds().map(({ invoice, to }) => invoice ?? to)).toEqual([
    ...[1, 2, 3, 4, 5, 6, 8, 10, 11, 12].map((number) => `INV-${number}`),
    "books@example.com",
  ]);
  expect(savedSettings(home).rules).toEqual([
    {
      name: "Small amounts with office.pay",
      tool: "office.pay",
      when: "args.amount > 0 && args.amount <= 50",
      action: "pass",
      limit: { sum: "args.amount", max: 500, per: "day" },
    },
  ]);
  await app.log.getByText("Paid 21 for INV-12").click();
  await expect(app.inspector).toContainText("Rule: Small amounts with office.pay");
  await app.click("Approvals");
  await expect(page.getByRole("row", { name: /Call office/ })).toHaveCount(5);
  await app.click("Rules");
  await expect(rule).toContainText("Fired 9 times");
  await expect(rule.getByRole("meter")).toHaveAttribute("aria-valuenow", "217.5");

  await rule.getByRole("button", { name: "Edit…" }).click();
  await page.getByLabel("Condition 2: value").fill("100");
  await expect(page.getByText("Would pass 1 call that was held.")).toBeVisible();
  await expect(page.getByRole("list", { name: "Calls that would change" })).toContainText("INV-11");
  await app.click("Cancel");
  await rule.getByRole("button", { name: "Remove…" }).click();
  await expect(page.getByText("Would hold 9 more calls for you.")).toBeVisible();
  await app.click("Remove rule");
  await expect(page.getByText("No rules yet")).toBeVisible();
});

test("rules are added, tried and edited, and a change made meanwhile is kept", async ({ launch, home, model }) => {
  const app = await launch();
  const { page } = app;
  await app.click("Rules");
  await page.getByLabel("From the folder").fill(tempDir());
  await page.getByLabel("Command, or arguments").fill("git push origin main");
  await expect(page.getByRole("status", { name: "Under the saved rules" })).toContainText("Held");
  await app.click("Add a rule");
  await page.getByLabel("Action").selectOption("refuse");
  await page.getByLabel("Command starts with").fill("git *");
  await expect(page.getByRole("alert")).toContainText("must be the leading words of one command");
  await expect(app.button("Save rule")).toBeDisabled();
  await page.getByLabel("Command starts with").fill("git push");
  await app.click("Write an expression");
  await page.getByLabel("Expression").fill("source ==");
  await expect(page.getByRole("alert")).toContainText("is not a valid expression");
  await page.getByLabel("Expression").fill('source == "hook"');
  await app.click("Show as rows");
  await expect(page.getByLabel("Condition 1: value")).toHaveValue("hook");
  await expect(page.getByRole("status", { name: "With this change" })).toContainText("Refused");
  await expect(page.getByRole("status", { name: "Under the saved rules" })).toContainText("Held");
  const byHand = { name: "Tests", command: "npm test", action: "pass" };
  changeSettings(home, { rules: [byHand], outside: { rules: [{ tool: "Bash", action: "hold" }] } });
  await app.click("Save rule");
  const listed = page.getByRole("list", { name: "Rules", exact: true }).getByRole("listitem");
  await expect(listed).toHaveText([/Tests/, /Refuse commands that start with “git push” when source is "hook"/]);
  await expect(page.getByText("also follow 1 older rule")).toBeVisible();

  await listed.first().getByRole("button", { name: "Edit…" }).click();
  await page.getByLabel("Limit", { exact: true }).selectOption("count");
  await page.getByLabel("Up to", { exact: true }).fill("20");
  await app.click("Save rule");
  await expect(listed.first().getByRole("meter")).toContainText("20 of 20 left");
  await listed.first().getByRole("button", { name: "Edit…" }).click();
  await page.getByLabel("Name", { exact: true }).fill("Too late");
  changeSettings(home, { rules: [byHand] });
  await app.click("Save rule");
  await expect(page.getByText(/Not saved. That rule was changed or removed/)).toBeVisible();
  expect(savedSettings(home).rules).toEqual([byHand]);

  await app.click("Cancel");
  writeFileSync(join(home, "settings.json"), '{\n  "rules": [\n    { "action": "allow" }\n  ]\n}');
  await expect(page.getByRole("alert")).toContainText(/cannot be read.*settings\.json:3:/s);
  writeFileSync(join(home, "settings.json"), settingsFor(model));
  await expect(page.getByText("No rules yet")).toBeVisible();
});

test("the Settings screen sets once_by, and its stale draft undoes no rule", async ({ launch, home }) => {
  const { mcp_servers } = office();
  changeSettings(home, { mcp_servers });
  const app = await launch();
  await app.click("Settings");
  await app.page.getByLabel("Only one pay for each").fill("invoice");
  const meanwhile = { rules: [{ tool: "office.*", action: "hold" }], accepted_plan_rules: { "/plan.yaml": "digest" } };
  changeSettings(home, { ...meanwhile, mcp_servers: { office: { ...mcp_servers.office, once_by: { send: ["to"] } } } });
  await app.click("Save settings");
  await expect(app.page.getByText("Saved.", { exact: true })).toBeVisible();
  expect(savedSettings(home)).toMatchObject({
    ...meanwhile,
    mcp_servers: { office: { once_by: { pay: ["invoice"], send: ["to"] } } },
  });
});

test("a card from the hook shows its folder, its conversation and a diff, and first offers edits", async ({
  launch,
  home,
}) => {
  const cwd = tempDir({ ".git/HEAD": "", "src/a.txt": "one\ntwo\n" });
  const hook = (tool_name, tool_input, session_id = "talk-7") => {
    const { child, exited } = startCli(home, ["hook"]);
    child.stdin.end(JSON.stringify({ hook_event_name: "PreToolUse", session_id, cwd, tool_name, tool_input }));
    return exited.then(({ stdout }) => stdout);
  };
  changeSettings(home, { rules: [{ name: "Careful with make", command: "make", action: "hold" }] });
  const app = await launch();
  const card = app.page.getByRole("article");
  const edit = hook("Edit", { file_path: join(cwd, "src/a.txt"), old_string: "two", new_string: "three" });
  await expect(card).toContainText(`Folder ${cwd} · Conversation talk-7`);
  await expect(card.locator(".diff-add")).toHaveText("+three");
  await expect(card.getByText("new_string")).toBeHidden();
  await app.click("Always allow…");
  await expect(app.page.getByRole("radio").first()).toHaveAccessibleName("Edits in this repository");
  await app.click("Save rule and approve");
  expect(await edit).toContain('"allow"');
  expect(await hook("Write", { file_path: join(cwd, "b.txt"), content: "new" })).not.toContain('"deny"');

  const make = hook("Bash", { command: "make" });
  await expect(card).toContainText("The rule “Careful with make” holds this call. It is one of your rules.");
  await expect(app.button("Always allow…")).toBeHidden();
  await app.page.getByLabel("Note for the agent's next step").fill("Mind the tests");
  await app.click("Send");
  await app.click("Approve");
  expect(await make).toContain("Mind the tests");

  changeSettings(home, { outside: { idle_minutes: 0.01 } });
  await hook("TodoWrite", {}, "brief");
  await app.page
    .getByRole("option", { name: /Closed/ })
    .first()
    .click();
  await expect(app.header).toContainText("Closed");
  await app.page.getByRole("treeitem").click();
  await expect(app.inspector).toContainText("has left");
  await expect(app.button("Accept draft")).toBeHidden();
});

test("a request that has closed saves no rule", async ({ launch, model, home }) => {
  changeSettings(home, { mcp_servers: office().mcp_servers });
  model.replies.push({ calls: [pay("A", 5)] }, "Done");
  const app = await launch(planFile(OFFICE_PLAN));
  await app.click("Start run");
  await app.click("Always allow…");
  const { request_id } = await app.page.evaluate(async () => (await holdpoint.appState()).value.requests[0]);
  const rules = [{ tool: "office.pay", action: "refuse" }];
  changeSettings(home, { rules });
  await expect(app.page.getByText("no longer waiting, so no rule was saved")).toBeVisible();
  await expect(app.header).toContainText("1 refused");
  const late = { request_id, rules: [{ tool: "office.pay", action: "pass" }] };
  expect(await app.page.evaluate((input) => holdpoint.alwaysAllow(input), late)).toMatchObject({
    failure: { code: "G6_E_REQUEST_CLOSED" },
  });
  expect(savedSettings(home).rules).toEqual(rules);
});

for (const host of ["the app", "the command line"]) {
  test(`a mistyped edit keeps its form open, for a run hosted by ${host}`, async ({ launch, model, home }) => {
    const { mcp_servers, deeds } = office();
    changeSettings(home, { mcp_servers });
    model.replies.push({ calls: [pay("A", 500)] }, "Done");
    const plan = planFile(OFFICE_PLAN);
    const app = await launch(host === "the app" ? plan : undefined);
    const hosted = host === "the app" ? app.click("Start run") : startCli(home, ["run", plan, "--live"]).exited;
    const card = app.page.getByRole("article");
    await app.click("Edit arguments…");
    await card.getByLabel("Arguments").fill('{"invoice": "A", "amuont": 50}');
    await app.click("Send through the gate");
    await expect(card.getByRole("alert")).toContainText("no argument amuont. Did you mean amount?");
    await expect(card.getByLabel("Arguments")).toHaveValue('{"invoice": "A", "amuont": 50}');
    await card.getByLabel("Arguments").fill('{"invoice": "A", "amount": 50}');
    await app.click("Send through the gate");
    await expect(card.getByRole("definition")).toHaveText(["A", "50"]);
    await app.click("Approve");
    await expect(app.header).toContainText("Draft ready");
    await hosted;
    expect(deeds()).toEqual([{ tool: "pay", invoice: "A", amount: 50 }]);
  });
}

test("a plan's rules are rejected, accepted for the plan, and forgotten", async ({ launch, model, home }) => {
  const { mcp_servers, deeds } = office();
  changeSettings(home, { mcp_servers });
  model.replies.push(...["A", "B", "C"].flatMap((invoice) => [{ calls: [pay(invoice, 5)] }, `Did ${invoice}`]));
  const rule = '{ tool: office.pay, when: "args.amount < 10", action: pass }';
  const plan = planFile(`${OFFICE_PLAN}subtasks: [{ goal: Pay the small ones, rules: [${rule}] }]\n`);
  const app = await launch(plan);
  const card = app.page.getByRole("article");
  const start = async () => {
    await app.click("Plans");
    await app.click("Start run");
  };
  await app.click("Start run");
  await expect(card).toContainText(/Pass office.pay when amount is under 10.*under root.0: Pay the small ones/);
  await app.click("Reject");
  await expect(card).toContainText("Call office.pay");
  await app.click("Approve");
  await expect(app.inspector).toContainText("Did A");
  await start();
  await app.click("Approve for this plan");
  await expect(app.inspector).toContainText("Did B");
  await start();
  await expect(app.inspector).toContainText("Did C");
  expect(deeds()).toHaveLength(3);

  await app.click("Rules");
  await expect(app.page.getByRole("listitem")).toContainText(plan);
  await app.click("Forget");
  await expect(app.page.getByRole("listitem")).toHaveCount(0);
  await start();
  await expect(card).toContainText("What this job asks for");
});

import { office } from "../testing/office.ts";
import { changeSettings, expect, planFile, savedSettings, test } from "./fixtures.ts";

test("the dry run names an unpriced model, takes its price, and starts a server only when asked", async ({
  launch,
  home,
  model,
}) => {
  const entry = { id: "m", base_url: model.url, model: "old-model" };
  const { mcp_servers } = office();
  changeSettings(home, { models: [entry], default_model: "m", mcp_servers });
  model.replies.push("Done");
  const app = await launch(planFile("goal: Say done\n"));
  const { page } = app;
  const allClear = page.getByText("Nothing was found that would stop this run");
  await expect(allClear).toBeVisible();
  await app.click("Start run");
  await expect(app.header).toContainText("Draft");

  changeSettings(home, {
    models: [{ ...entry, model: "new-model", local: true }],
    policy: { max_cost_per_day_usd: 5 },
  });
  await app.click("Plans");
  await expect(page.getByText("Earlier calls to old-model have no price")).toBeVisible();
  await page.getByLabel("Input", { exact: true }).fill("$3");
  await page.getByLabel("Output", { exact: true }).fill("15");
  await app.click("Save the price");
  await expect(allClear).toBeVisible();
  expect(savedSettings(home).earlier_prices).toEqual({
    "old-model": { input_usd_per_million: 3, output_usd_per_million: 15 },
  });

  await app.click("Text");
  await page.locator(".code-editor .view-line").first().click();
  await page.keyboard.press("ControlOrMeta+End");
  await page.keyboard.insertText(
    "agent: { tools: [{ name: office.pya, effect: pay }], permissions: { network: true } }",
  );
  await expect(page.getByText("The MCP server office has not been started")).toBeVisible();
  await expect(allClear).toBeHidden();
  await app.click("Check the servers");
  await expect(page.getByText("office offers no such tool")).toBeVisible();
});

test("the scratch editor runs code as its task was, and the rule filter shows what it filters by", async ({
  launch,
  model,
}) => {
  const steps = [
    'import io\nname = "a.txt"',
    "print(name)\nio.open(name)",
    "final_answer(1)",
    "class A: pass",
    "final_answer(2)",
  ];
  model.replies.push(...steps.map((code) => `\`\`\`python\n${code}\n\`\`\``));
  const app = await launch(planFile("goal: Read a file\nagent: { agent_type: code }\n"));
  const { page } = app;
  for (const asked of [3, 5]) {
    await app.click("Plans");
    await app.click("Start run");
    await expect.poll(() => model.requests.length).toBe(asked);
    await expect(app.header).toContainText("Draft");
  }
  await app.click("Refusals");
  const [rule, run] = ["Rule", "Run"].map((name) => page.getByRole("combobox", { name, exact: true }));
  await rule.selectOption("module_member");
  await run.selectOption({ index: 1 });
  await expect(page.getByText("No refusal matches")).toBeVisible();
  await expect(rule).toHaveValue("module_member");
  await run.selectOption("");

  await app.click("Try in scratch");
  const outcome = page.getByRole("region", { name: "What came of it" });
  await expect(outcome).toContainText("io.open is withheld");
  await expect(outcome).toContainText("1 earlier step replayed");
  await page.locator(".code-editor .view-line").first().click();
  await page.keyboard.press("ControlOrMeta+A");
  await page.keyboard.insertText("print(name * 2)");
  await expect(outcome).toContainText("This code has not been run");
  await page.keyboard.press("ControlOrMeta+Enter");
  await expect(outcome).toContainText("a.txta.txt");
});

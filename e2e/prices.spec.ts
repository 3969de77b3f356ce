import { changeSettings, expect, planFile, savedSettings, test } from "./fixtures.ts";

test("a list price is shown as one and never saved, and the person's figures replace it", async ({ launch, home }) => {
  const claude = { provider: "anthropic", base_url: "https://api.anthropic.com/v1", model: "claude-sonnet-4-5" };
  changeSettings(home, { models: [{ id: "Claude", ...claude }] });
  const app = await launch(planFile("goal: Say hello"));
  const { page } = app;
  await expect(page.getByText("List price: $3 in and $15 out per million tokens; $6 in")).toBeVisible();
  await app.click("Settings");
  await expect(page.getByLabel("$ per million read from cache")).toHaveAttribute("placeholder", "0.3 (list price)");
  await page.getByLabel("Context window, in tokens").fill("100000");
  await page.getByLabel("$ per million input tokens").fill("2");
  await page.getByLabel("$ per million output tokens").fill("8");
  await app.click("Save settings");
  await expect(page.getByText("Saved.", { exact: true })).toBeVisible();
  const [{ price, context_window }] = savedSettings(home).models;
  expect([price, context_window]).toEqual([{ input_usd_per_million: 2, output_usd_per_million: 8 }, 100_000]);
});

test("a turn's details show its cached tokens", async ({ launch, model }) => {
  const prompt_tokens_details = { cached_tokens: 700, cache_write_tokens: 200 };
  model.replies.push({
    text: "Hello.",
    rawUsage: { prompt_tokens: 1000, completion_tokens: 5, prompt_tokens_details },
  });
  const app = await launch(planFile("goal: Greet"));
  await app.click("Start run");
  await expect(app.header).toContainText("Draft ready");
  await app.page.getByLabel("Kind of step").selectOption("all");
  await app.log.getByText("Hello.").first().click();
  await expect(app.inspector).toContainText("1000 tokens in (700 read from cache, 200 written to it)");
});

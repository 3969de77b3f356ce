import * as fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { listeningModel, openHarness } from "../../testing/harness.ts";
import { usageWords } from "../ledger/folds/wording.ts";
import { measuredSpend, spendOf } from "../policy/budget/spend.ts";
import { chooseModel, priceOfEarlierCalls } from "../run/choose-model.ts";
import { ModelSettings, Settings } from "../settings/schema.ts";
import { priceOf } from "./prices.ts";
import { remoteModel } from "./remote.ts";

// No test here calls a model at these addresses.
const CLAUDE = { id: "c", provider: "anthropic", base_url: "https://api.anthropic.com/v1", model: "claude-sonnet-4-5" };
const GPT = { id: "g", base_url: "https://api.openai.com/v1", model: "gpt-4o" };
const ELSEWHERE = { ...GPT, id: "e", base_url: "http://127.0.0.1:1/v1" };
const OWN = { input_usd_per_million: 2, output_usd_per_million: 8 };

const modelOf = (entry: object) => remoteModel(ModelSettings.parse(entry), null);
const listed = priceOf(ModelSettings.parse(CLAUDE));

test.each([
  [GPT.base_url, "gpt-4o", 2.5],
  ["https://mine.openai.azure.com/openai/v1?api-version=1", "gpt-4o", 2.5],
  ["https://generativelanguage.googleapis.com/v1beta/openai", "models/gemini-2.5-pro", 1.25],
  ["https://openrouter.ai/api/v1", "anthropic/claude-sonnet-4.5", 3],
  ["https://openrouter.ai/api/v1", "deepseek/deepseek-r1:free", 0],
])("%s has a list price for %s, and nothing is fetched for it", (base_url, model, input_usd_per_million) => {
  const fetched = vi.spyOn(globalThis, "fetch").mockRejectedValue(new Error("no network"));
  onTestFinished(() => fetched.mockRestore());
  expect(modelOf({ id: "m", base_url, model }).info.price).toMatchObject({ input_usd_per_million, list: true });
  expect(fetched).not.toHaveBeenCalled();
});

test.each([
  [ELSEWHERE.base_url, "gpt-4o"],
  ["https://api.openai.com.example.org/v1", "gpt-4o"],
  ["https://example.org/https://api.openai.com/v1", "gpt-4o"],
  [GPT.base_url, "gpt-of-tomorrow"],
  [GPT.base_url, "whisper-1"],
  ["https://openrouter.ai/api/v1", "openrouter/auto"],
])("at %s, %s stays unknown", (base_url, model) => {
  expect(modelOf({ id: "m", base_url, model })).toMatchObject({ info: { price: null }, contextWindow: null });
});

test("a price that goes by the hour is the day's highest", () => {
  vi.setSystemTime("2026-01-01T20:00:00Z");
  onTestFinished(() => void vi.useRealTimers());
  const { price } = modelOf({ id: "m", base_url: "https://api.deepseek.com", model: "deepseek-chat" }).info;
  expect(price.input_usd_per_million).toBe(0.27);
});

test("the person's figures win, and a write that has no price still bears its premium", () => {
  expect(modelOf(GPT).contextWindow).toBe(128_000);
  const own = modelOf({ ...GPT, price: OWN, context_window: 8192 });
  expect([own.info.price, own.contextWindow]).toEqual([OWN, 8192]);
  for (const entry of [CLAUDE, { ...GPT, model: "gpt-5.6" }])
    expect(modelOf({ ...entry, price: OWN }).info.price).toEqual({ ...OWN, cache_write_usd_per_million: 2.5 });
});

test("a model from the command line borrows the person's price by name, and never a list price", () => {
  const priceWith = (saved: object, named: object) =>
    chooseModel(Settings.parse({ models: [saved] }), modelOf(named), () => null).info.price;
  expect(priceWith(GPT, ELSEWHERE)).toBeNull();
  expect(priceWith({ ...ELSEWHERE, price: OWN }, GPT)).toEqual(OWN);
  expect(priceWith({ ...ELSEWHERE, local: true }, GPT).list).toBe(true);
});

test("cached tokens and long prompts have their own rates", () => {
  const cost = (input: number) =>
    measuredSpend({ input, output: 1000, cache_read: 100_000, cache_write: 40_000 }, listed).cost_usd;
  expect(cost(200_000)).toBeCloseTo(0.06 * 3 + 0.1 * 0.3 + 0.04 * 3.75 + 0.001 * 15, 9);
  expect(cost(300_000)).toBeCloseTo(0.16 * 6 + 0.1 * 0.6 + 0.04 * 7.5 + 0.001 * 22.5, 9);
});

test("a reservation is never below what the call can cost", async () => {
  const count = fc.nat(150_000);
  await fc.assert(
    fc.property(count, count, count, count, count, (plain, cache_read, cache_write, output, spare) => {
      const input = plain + cache_read + cache_write;
      const spent = measuredSpend({ input, output, cache_read, cache_write }, listed).cost_usd;
      expect(spendOf(input + spare, output, "estimated", listed).cost_usd).toBeGreaterThanOrEqual(spent - 1e-12);
    }),
    { seed: 15 },
  );
});

test("under a ceiling, the reply's room allows for writing the whole prompt, and the price is marked", async () => {
  const h = await openHarness();
  const plan = { goal: "x", context: "word ".repeat(2000), budget: { max_cost_usd: 0.03 } };
  const model = listeningModel(["done"], { price: listed });
  expect((await h.preview(plan, { model })).preflight.list_price).toEqual(listed);
  const { id, usage } = await h.run(plan, model);
  const [{ reserved }] = await h.events(id, "model_called");
  const most = (reserved.input_tokens * 3.75 + reserved.output_tokens * 15) / 1e6;
  expect(most).toBeLessThanOrEqual(0.03);
  expect(most).toBeGreaterThan(0.0299);
  expect(usageWords(usage)).toContain("at list price");
  expect(usageWords((await h.engine.ledger.runs())[0].usage)).toContain("at list price");
  const [{ gauges }] = await h.events(id, "controls_read");
  expect(gauges.filter(({ list_price }) => list_price).map(({ name }) => name)).toEqual(["max_cost_usd"]);
});

test("earlier calls with no price count in a window at the list price, as an estimate", async () => {
  const first = await openHarness();
  await first.run({ goal: "x" }, listeningModel(["one"], { name: "gpt-4o", price: null }));
  const h = await openHarness({ home: first.home, settings: { models: [GPT], policy: { max_cost_per_day_usd: 1 } } });
  const { id, status } = await h.run({ goal: "y" }, ["two"]);
  expect(status).toBe("draft");
  const [{ gauges }] = await h.events(id, "controls_read");
  const day = gauges.find(({ unit }) => unit === "usd");
  expect([day.spent > 0, day.basis]).toEqual([true, "estimated"]);
  expect(priceOfEarlierCalls(Settings.parse({ models: [GPT, ELSEWHERE] }), "gpt-4o")).toBeNull();
});

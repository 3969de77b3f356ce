import { rmSync } from "node:fs";
import { join } from "node:path";
import { startProxy } from "../testing/proxy-server.ts";
import { expect, savedSettings, test } from "./fixtures.ts";

test("each hosted preset connects through a proxy, on a certificate of the system's", async ({
  home,
  model,
  launch,
}) => {
  test.skip(process.platform !== "linux", "Only on Linux can a variable name the system's certificates.");
  rmSync(join(home, "settings.json"));
  const proxy = await startProxy(Number(new URL(model.url).port));
  const before = process.env;
  process.env = { ...before, https_proxy: proxy.address, no_proxy: "localhost", SSL_CERT_FILE: proxy.certificate };
  const app = await launch().finally(() => {
    process.env = before;
  });
  const { page } = app;
  await app.click("Connect a model");
  for (const [preset, name, root, path] of [
    ["OpenAI", "gpt-5", "/v1", "/v1/responses"],
    ["Gemini", "gemini-3-pro-preview", "/v1beta", "/v1beta/models/gemini-3-pro-preview:streamGenerateContent?alt=sse"],
    ["Azure OpenAI", "our-deployment", "", "/openai/v1/responses"],
  ]) {
    model.replies.push("ready", { text: "ready", usage: { input: 160, output: 1 } });
    await app.click(preset);
    const card = page.getByRole("group", { name: preset, exact: true });
    await card.getByLabel("Address").fill(`https://models.test${root}`);
    await card.getByLabel("Model", { exact: true }).fill(name);
    await card.getByLabel("API key").fill("sk-typed-key");
    await card.getByLabel("Reasoning effort").selectOption("high");
    await card.getByRole("button", { name: "Test connection" }).click();
    await expect(card.getByRole("status")).toHaveText(/It answered in \d+ ms\.$/);
    expect(model.requests.at(-1).url).toBe(path);
    expect(JSON.stringify(model.requests.at(-1).body)).toContain('"high"');
  }
  expect(proxy.seen).toContain("CONNECT models.test:443");
  await page.getByLabel("Reasoning effort").last().selectOption("default");
  await app.click("Save settings");
  await expect(page.getByLabel("API key").last()).toHaveAttribute("placeholder", "Held until Holdpoint quits");
  expect(savedSettings(home).models.map(({ provider, reasoning_effort }) => [provider, reasoning_effort])).toEqual([
    ["openai-responses", "high"],
    ["gemini", "high"],
    ["azure", undefined],
  ]);
  proxy.close();
});

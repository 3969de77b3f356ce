import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { Settings } from "../../engine/settings/schema.ts";
import { connectMcpServer } from "../../engine/tools/mcp/connect.ts";
import { listTools } from "../../engine/tools/mcp/listing.ts";
import { MODERN_SERVER } from "../../testing/processes.ts";
import { tempDir } from "../../testing/temp-dir.ts";
import { serve } from "../../testing/web-servers.ts";
import { ApiKeys } from "./api-keys.ts";
import { saveSecrets, secretsState, trialVault } from "./server-keys.ts";

// A test machine has no keyring, so this stands in for the system's.
const keychain = {
  protects: () => true,
  seal: async (text) => Buffer.from(text).reverse(),
  unseal: async (sealed) => sealed.reverse().toString(),
};
const shop = { command: process.execPath, args: [MODERN_SERVER], secret_env: ["SHOP_KEY"], effects: { tell: "none" } };
const web = { url: "http://127.0.0.1:1/mcp" };
const settingsOf = (mcp_servers) => Settings.parse({ mcp_servers });
const parsed = (server) => settingsOf({ server }).mcp_servers.server;

async function opened(home, chain = keychain) {
  const keys = new ApiKeys(home, chain);
  await keys.load();
  return keys;
}
async function saved() {
  const home = tempDir();
  await saveSecrets(await opened(home), settingsOf({ shop, web }), {
    shop: { secrets: { variables: { SHOP_KEY: 'hush "hush"' } } },
    web: { secrets: { token: "hush" } },
  });
  return { home, keys: await opened(home) };
}

test("a secret reaches its server after a restart, and is hidden in what the server says", async () => {
  const { home, keys } = await saved();
  expect(readFileSync(join(home, "sealed-keys.json"), "utf8")).not.toContain("hush");
  const { tools, close } = await connectMcpServer("shop", parsed(shop), { vault: keys });
  onTestFinished(close);
  const tell = (fail) => tools.find(({ name }) => name === "shop.tell").run({ fail }, new AbortController());
  expect((await tell(false)).text).toBe("[secret] has 11 characters");
  await expect(tell(true)).rejects.toThrow("[secret] has 11 characters");
});

test.each([
  { command: "/bin/sh" },
  { args: [MODERN_SERVER, "serve"] },
  { cwd: "/" },
  { env: { HOST: "elsewhere" } },
  { pass_env: ["HOST"] },
])("a server changed by %j does not get the secret", async (change) => {
  const { keys } = await saved();
  await expect(listTools("shop", parsed({ ...shop, ...change }), keys)).rejects.toThrow(
    /SHOP_KEY; enter that in Settings/,
  );
});

test("secrets follow a new name, and go with a new address or with their server", async () => {
  const { home, keys } = await saved();
  const moved = { url: "http://127.0.0.1:1/other" };
  await saveSecrets(keys, settingsOf({ store: { ...shop, timeout_s: 5 }, web: moved }), {
    store: { saved_as: "shop" },
  });
  expect(secretsState(keys, "store", parsed(shop)).variables).toEqual({ SHOP_KEY: "keychain" });
  expect([moved, web].map((server) => secretsState(keys, "web", parsed(server)).token)).toEqual(["none", "none"]);
  await saveSecrets(keys, settingsOf({}));
  expect((await opened(home)).slots).toEqual([]);
});

test("saving while the keyring is locked loses nothing", async () => {
  const { home } = await saved();
  const locked = await opened(home, { ...keychain, unseal: () => Promise.reject(new Error("locked")) });
  await saveSecrets(locked, settingsOf({ shop, web }));
  expect(secretsState(await opened(home), "web", parsed(web)).token).toBe("keychain");
});

test("at a terminal a secret comes from the environment, and a server that prints it and dies gives nothing away", async () => {
  const dying = parsed({ ...shop, args: ["-e", "console.error(process.env.SHOP_KEY, 'is bad')"] });
  await expect(listTools("shop", dying)).rejects.toThrow(/SHOP_KEY, and only the app can reach the keychain; set that/);
  vi.stubEnv("SHOP_KEY", "hush".repeat(200));
  onTestFinished(() => vi.unstubAllEnvs());
  await expect(listTools("shop", dying)).rejects.toThrow(": [secret] is bad");
});

test.each([
  ["hush", "Bearer [secret]"],
  ["Basic hush", "Basic [secret]"],
])("the token %j can be tried before it is saved", async (token, sent) => {
  const echo = await serve(async ({ headers }) => new Response(headers.get("authorization"), { status: 400 }));
  onTestFinished(echo.close);
  const [keys, server] = [await opened(tempDir()), parsed({ url: echo.origin })];
  await expect(listTools("web", server, trialVault(keys, "web", server, { token }))).rejects.toThrow(sent);
  expect(keys.slots).toEqual([]);
});

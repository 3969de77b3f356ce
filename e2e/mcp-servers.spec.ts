import { copyFileSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { FILESYSTEM_SERVER, MODERN_SERVER } from "../testing/processes.ts";
import { startProtectedServer } from "../testing/web-servers.ts";
import { changeSettings, expect, planFile, savedSettings, test } from "./fixtures.ts";

const KEPT = /keychain|until Holdpoint quits/;

test("servers are imported from another client's JSON, with its secrets kept apart", async ({ launch, home }) => {
  const mcpServers = {
    files: { command: process.execPath, args: [FILESYSTEM_SERVER, "."], env: { LOG_LEVEL: "info", API_KEY: "hush" } },
    tracker: { url: "http://127.0.0.1:1/mcp", headers: { Authorization: "Bearer hush" } },
    shop: { command: "shop-server", args: ["postgres://me:hush@db/shop"] },
  };
  const app = await launch();
  const { page } = app;
  await app.click("Settings");
  await app.click("Import from JSON");
  await page.getByLabel("Another client's mcpServers JSON").fill(JSON.stringify({ mcpServers }, null, 2));
  await expect(page.getByRole("list", { name: "Servers found" })).toContainText(/Kept secret: API_KEY.*shopLeft out/);
  await app.click("Add 2 servers");
  await page.getByRole("group", { name: "files" }).getByRole("button", { name: "Connect and list tools" }).click();
  await page.getByLabel("Effect of read_text_file").selectOption("read");
  await app.click("An address");
  await page.getByLabel("Server's address").last().fill("http://127.0.0.1:1/other");
  await expect(page.getByLabel("Its paths are files on this machine").last()).not.toBeChecked();
  await app.click("Save settings");
  await expect(page.getByText("Saved.", { exact: true })).toBeVisible();
  expect(savedSettings(home).mcp_servers).toMatchObject({
    files: { env: { LOG_LEVEL: "info" }, secret_env: ["API_KEY"], effects: { read_text_file: "read" } },
    tracker: { bearer_token_env: null, local_files: false },
    server3: { local_files: false },
  });
  expect(JSON.stringify(savedSettings(home))).not.toContain("hush");
  for (const label of ["API_KEY", "Token"]) {
    await expect(page.getByLabel(label, { exact: true }).first()).toHaveValue("");
    await expect(page.getByLabel(label, { exact: true }).first()).toHaveAttribute("placeholder", KEPT);
  }
});

test("a run gets a secret and a sign-in from Settings, and neither is written down", async ({
  launch,
  model,
  home,
}) => {
  const remote = await startProtectedServer();
  const shop = { command: process.execPath, args: [MODERN_SERVER], effects: { tell: "none" } };
  changeSettings(home, { mcp_servers: { shop, web: { url: remote.url, effects: { era: "none" } } } });
  const tools = ["web.era", "shop.tell"].map((name) => ({ name, effect: "none" }));
  const app = await launch(planFile(JSON.stringify({ goal: "Ask", agent: { tools } })));
  const { page, electron } = app;
  await electron.evaluate(({ shell }) => {
    globalThis.opened = [];
    shell.openExternal = async (address) => void globalThis.opened.push(address);
  });
  const opened = () => electron.evaluate(() => globalThis.opened);
  await app.click("Start run");
  await expect(page.getByText("it needs a sign-in or a token").first()).toBeVisible();
  expect(await opened()).toEqual([]);

  await app.click("Settings");
  await page.getByLabel("Names of secret variables").fill("SHOP_KEY");
  await page.getByLabel("SHOP_KEY", { exact: true }).fill("hush-hush");
  await app.click("Save settings");
  await expect(page.getByLabel("SHOP_KEY", { exact: true })).toHaveAttribute("placeholder", KEPT);
  await app.click("Sign in with your browser");
  await expect.poll(opened).toHaveLength(1);
  await app.click("Cancel");
  await app.click("Sign in with your browser");
  await expect.poll(opened).toHaveLength(2);
  expect(await (await fetch((await opened())[1])).text()).toContain("go back to Holdpoint");
  await expect(app.button("Sign out")).toBeVisible();

  remote.access.clear();
  const calls = [
    { name: "web__era", arguments: {} },
    { name: "shop__tell", arguments: { fail: false } },
  ];
  model.replies.push({ calls }, "Asked.");
  await app.click("Plans");
  await app.click("Start run");
  await expect(app.header).toContainText("Draft ready");
  expect(JSON.stringify(model.requests)).toMatch(/modern.*\[secret] has 9 characters/);
  expect(remote.refreshes).toBe(1);
  const files = readdirSync(home, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  expect(files.filter(({ parentPath, name }) => readFileSync(join(parentPath, name)).includes("hush-"))).toEqual([]);

  await app.click("Settings");
  await app.click("Sign out");
  await page.getByRole("group", { name: "web" }).getByRole("button", { name: "Connect and list tools" }).click();
  await expect(page.getByText("it needs a sign-in or a token").first()).toBeVisible();
  expect(await opened()).toHaveLength(2);
  remote.close();
});

test("a tool's picture shows in the inspector, and the model gets only words", async ({ launch, model, home }) => {
  const files = { command: process.execPath, args: [FILESYSTEM_SERVER, "."], effects: { read_media_file: "read" } };
  changeSettings(home, { mcp_servers: { files } });
  const agent = {
    tools: [{ name: "files.read_media_file", effect: "read" }],
    permissions: { workspace: "out", read_files: true },
  };
  const plan = planFile(JSON.stringify({ goal: "Look", agent }), { "out/note.txt": "" });
  copyFileSync(join(import.meta.dirname, "../docs/images/run.png"), join(dirname(plan), "out/run.png"));
  model.replies.push({ calls: [{ name: "files__read_media_file", arguments: { path: "run.png" } }] }, "Seen.");
  const app = await launch(plan);
  await app.click("Start run");
  await expect(app.header).toContainText("Draft ready");
  await app.log.getByText("[A picture: image").click();
  const picture = app.inspector.getByRole("img", { name: "Number 1 from the tool" });
  await expect.poll(() => picture.evaluate((image) => image.naturalWidth)).toBeGreaterThan(0);
  expect(JSON.stringify(model.requests)).not.toContain("iVBORw0KGgo");
});

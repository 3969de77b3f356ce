import { copyFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { FILESYSTEM_SERVER } from "../testing/processes.ts";
import { changeSettings, expect, planFile, savedSettings, test } from "./fixtures.ts";

test("servers are imported from another client's JSON, without its secrets", async ({ launch, home }) => {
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
  await expect(page.getByRole("list", { name: "Servers found" })).toContainText(/Not copied: API_KEY.*shopLeft out/);
  await app.click("Add 2 servers");
  await page.getByRole("group", { name: "files" }).getByRole("button", { name: "Connect and list tools" }).click();
  await page.getByLabel("Effect of read_text_file").selectOption("read");
  await app.click("An address");
  await page.getByLabel("Server's address").last().fill("http://127.0.0.1:1/other");
  await expect(page.getByLabel("Its paths are files on this machine").last()).not.toBeChecked();
  await app.click("Save settings");
  await expect(page.getByText("Saved.", { exact: true })).toBeVisible();
  expect(savedSettings(home).mcp_servers).toMatchObject({
    files: { env: { LOG_LEVEL: "info" }, pass_env: ["API_KEY"], effects: { read_text_file: "read" } },
    tracker: { bearer_token_env: "TRACKER_MCP_TOKEN", local_files: false },
    server3: { local_files: false },
  });
  expect(JSON.stringify(savedSettings(home))).not.toContain("hush");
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
  await app.log.getByText("A picture, which you cannot see").click();
  const picture = app.inspector.getByRole("img", { name: "Number 1 from the tool" });
  await expect.poll(() => picture.evaluate((image) => image.naturalWidth)).toBeGreaterThan(0);
  expect(JSON.stringify(model.requests)).not.toContain("iVBORw0KGgo");
});

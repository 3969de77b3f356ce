import { readdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import axe from "axe-core";
import { FILESYSTEM_SERVER } from "../testing/processes.ts";
import { removeTempDirs, tempDir } from "../testing/temp-dir.ts";
import { tour } from "../testing/tour.ts";
import { expect, planFile, test } from "./fixtures.ts";

test("axe finds no serious violation on any screen, light or dark", async () => {
  test.slow();
  const found = [];
  const errors = await tour(async (name, { page }) => {
    if (name === "welcome") await page.evaluate(axe.source);
    for (const colorScheme of ["dark", "light"]) {
      await page.emulateMedia({ colorScheme });
      // The editor repaints its theme a frame later.
      await expect(page.locator(colorScheme === "dark" ? ".monaco-editor.vs" : ".monaco-editor.vs-dark")).toHaveCount(
        0,
      );
      const { violations } = await page.evaluate(() => axe.run({ resultTypes: ["violations"] }));
      const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
      found.push(
        ...serious.flatMap(({ id, nodes }) =>
          nodes.map(
            ({ html, failureSummary }) => `${name}, ${colorScheme}: ${id} in ${html.slice(0, 120)} ${failureSummary}`,
          ),
        ),
      );
    }
  }).finally(removeTempDirs);
  expect([...found, ...errors]).toEqual([]);
});

test("a new user connects a model and an MCP server, and runs a quick task; the key never reaches the disk", async ({
  launch,
  model,
  home,
}) => {
  rmSync(join(home, "settings.json"));
  model.replies.push("ready", { status: 400, text: "test-model does not support tools" }, "Four.");
  const app = await launch();
  const { page } = app;
  await app.click("Connect a model");
  await app.click("Other");
  await page.getByLabel("Address").fill(model.url);
  await page.getByLabel("API key").fill("sk-typed-key");
  await app.click("List models");
  await expect(page.getByText("The server offers other-model, test-model")).toBeVisible();
  await page.getByLabel("Model", { exact: true }).fill("test-model");
  await app.click("Test connection");
  await expect(page.getByText(/It answered in.*only code agents will work/)).toBeVisible();
  await app.click("A command");
  await page.getByLabel("Command", { exact: true }).fill(process.execPath);
  await page.getByLabel("Arguments, one a line").fill(`${FILESYSTEM_SERVER}\n${tempDir()}`);
  await app.click("Connect and list tools");
  await page.getByLabel("Effect of read_text_file").selectOption("read");

  await page.getByLabel("Tokens for each run").fill("lots");
  await app.click("Save settings");
  expect(readdirSync(home)).not.toContain("settings.json");
  await page.getByLabel("Tokens for each run").fill("200,000");
  await app.click("Save settings");
  await expect(page.getByLabel("API key")).toHaveAttribute("placeholder", "Held until Holdpoint quits");
  expect(JSON.parse(readFileSync(join(home, "settings.json"), "utf8"))).toMatchObject({
    policy: { max_tokens_per_run: 200000 },
    mcp_servers: { server1: { effects: { read_text_file: "read" } } },
  });

  await app.menu("command_palette");
  await page.getByRole("dialog").getByRole("combobox").fill("quick");
  await page.keyboard.press("Enter");
  await page.getByLabel("Task", { exact: true }).fill("What is 2 + 2?");
  await page.getByLabel("Agent", { exact: true }).selectOption("toolcalling");
  await app.click("Start run");
  await expect(app.inspector).toContainText("Four.");
  expect(model.requests[1].headers.authorization).toBe("Bearer sk-typed-key");
  await app.quit();
  const files = readdirSync(home, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  expect(files.filter(({ parentPath, name }) => readFileSync(join(parentPath, name)).includes("sk-typed-key"))).toEqual(
    [],
  );
});

test("a template is copied, edited with completion, and saved", async ({ launch }) => {
  const folder = dirname(planFile(""));
  const app = await launch();
  const { page } = app;
  await app.electron.evaluate(
    ({ dialog }, path) => Object.assign(dialog, { showOpenDialog: async () => ({ filePaths: [path] }) }) && null,
    folder,
  );
  await app.click("Plans");
  await app.click(/Publish the quarterly report/);
  await expect(page.getByText("Expect 1 approval")).toBeVisible();
  await app.click("Text");
  await page.locator(".code-editor .view-line").first().click();
  await page.keyboard.press("ControlOrMeta+End");
  await page.keyboard.type("breakp");
  // The completion is loaded after the editor, and may not be there yet.
  await expect(async () => {
    await page.keyboard.press("Control+Space");
    await expect(page.locator(".suggest-widget")).toContainText("breakpoints", { timeout: 2000 });
  }).toPass({ timeout: 20_000 });
  await page.keyboard.press("Tab");
  await page.keyboard.insertText("  - name: every_task");
  await expect(page.getByText("Expect 3 approvals")).toBeVisible();
  await page.reload();
  await app.click("Plans");
  await app.click("Save");
  await expect(page.getByText("Not saved")).toBeHidden();
  expect(readFileSync(join(folder, "quarterly-report/plan.yaml"), "utf8")).toContain(
    "\nbreakpoints: \n  - name: every_task",
  );
});

test("a dropped file opens, and the window and its panes remember their sizes", async ({ launch }) => {
  const app = await launch();
  const input = await app.page.evaluateHandle(() => Object.assign(document.createElement("input"), { type: "file" }));
  await input.setInputFiles(planFile("goal: Dropped here\n"));
  await input.evaluate(({ files }) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(files[0]);
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer }));
  });
  await expect(app.page.getByRole("treeitem")).toContainText("Dropped here");
  await app.electron.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0].setSize(1100, 720));
  const separator = ({ page }) => page.getByRole("separator", { name: "Resize preview" });
  await separator(app).press("ArrowLeft");
  await expect(separator(app)).toHaveAttribute("aria-valuenow", "55");
  await app.quit();

  const restarted = await launch();
  await restarted.click("Plans");
  await restarted.click(/my plan.yaml/);
  await expect(separator(restarted)).toHaveAttribute("aria-valuenow", "55");
  expect(await restarted.electron.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0].getSize())).toEqual([
    1100, 720,
  ]);
});

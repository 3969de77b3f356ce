import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { appEnvironment, electronPath, ROOT } from "../testing/launch-app.ts";
import { python } from "../testing/model-server.ts";
import { isAlive, pythonChildrenOf, startProgram } from "../testing/processes.ts";
import { expect, planFile, test } from "./fixtures.ts";

const HELD = "goal: Wait for me\nbreakpoints: [{ name: review }]\n";

test("reloading or crashing the page loses nothing, and quitting asks first", async ({ launch, model }) => {
  model.replies.push("Done.");
  const app = await launch(planFile(HELD));
  await app.click("Start run");
  await expect(app.button("Approve")).toBeVisible();
  await app.page.reload();
  await expect(app.button("Approve")).toBeVisible();

  const asked = await app.electron.evaluate(
    ({ app: electron, dialog }) =>
      new Promise((resolve) => {
        dialog.showMessageBox = async (_window, { detail }) => resolve(detail) ?? { response: 0 };
        electron.quit();
      }),
  );
  expect(asked).toContain("1 live run");

  // Playwright cannot follow a page through a crash, so from here the page is driven from main.
  const inPage = (code) =>
    app.electron.evaluate(
      ({ BrowserWindow }, source) => BrowserWindow.getAllWindows()[0].webContents.executeJavaScript(source),
      code,
    );
  await app.electron.evaluate(({ BrowserWindow }) => {
    const { webContents } = BrowserWindow.getAllWindows()[0];
    process.kill(webContents.getOSProcessId(), "SIGKILL");
    return new Promise((resolve) => webContents.once("did-finish-load", () => resolve(null)));
  });
  await expect
    .poll(() => inPage('document.querySelector(".approval .primary")?.click(); document.body.innerText'))
    .toContain("Draft ready");
});

test("after the app is killed no child is left, and its run is interrupted and can be continued", async ({
  launch,
  model,
}) => {
  model.replies.push(python("print('spinning')\nwhile True: pass"), python("final_answer('second try')"));
  const app = await launch(planFile("goal: Spin\nagent: { agent_type: code }\n"));
  await app.click("Start run");
  await expect(app.log.getByText("spinning", { exact: true })).toBeVisible();
  const [child] = pythonChildrenOf(app.electron.process().pid);
  expect(isAlive(child)).toBe(true);
  app.electron.process().kill("SIGKILL");
  await expect.poll(() => isAlive(child)).toBe(false);

  const restarted = await launch();
  await expect(restarted.header).toContainText("Interrupted");
  await restarted.click("Continue…");
  await restarted.click("Continue run");
  await expect(restarted.inspector).toContainText("second try");
});

test("a second launch hands its file to the first", async ({ launch, home }) => {
  const app = await launch();
  const second = startProgram(electronPath(), [ROOT, "--no-sandbox", planFile(HELD)], appEnvironment(home));
  expect((await second.exited).status).toBe(0);
  await expect(app.page.getByRole("treeitem")).toContainText("Wait for me");
});

test("a damaged ledger and broken settings are reported and left alone, and the kill switch still works", async ({
  launch,
  home,
}) => {
  const files = { "ledger.db": "x".repeat(5000), "settings.json": '{\n"policy": {"max_step": 1}}' };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(home, name), text);
  const app = await launch();
  await expect(app.page.getByRole("alert")).toContainText("is damaged");
  await app.click("Settings");
  await expect(app.page.getByText(/settings.json:2:12: .*did you mean max_steps/)).toBeVisible();
  await app.click("Kill switch");
  await expect(app.page.getByText(/Stopped at/)).toBeVisible();
  for (const [name, text] of Object.entries(files)) expect(readFileSync(join(home, name), "utf8")).toBe(text);
});

import { join } from "node:path";
import { ROOT } from "../testing/launch-app.ts";
import { expect, planFile, test } from "./fixtures.ts";

test("a hostile answer stays text", async ({ launch, model }) => {
  const link = `${model.url}/beacon`;
  model.replies.push(
    `# Title\n<script>window.hacked = 1</script><img src=x onerror="window.hacked = 1">\n\n![pixel](${link}) [click](${link}) <${link}> [js](javascript:alert(1)) a\u202eb`,
  );
  const app = await launch(planFile('goal: "<b>bold</b>"\n'));
  await app.click("Start run");
  await app.click("Markdown");
  await expect(app.inspector.getByRole("heading", { name: "Title" })).toBeVisible();
  await expect(app.inspector).toContainText(/<script>window.hacked.*image not loaded: pixel.*a⟦U\+202E⟧b/s);
  await expect(app.header).toContainText("<b>bold</b>");
  await expect(app.page.locator("main").locator("a, img, script, iframe, b")).toHaveCount(0);
});

test("the page has no Node, cannot navigate, fetch or run inline code, and cannot name files", async ({
  launch,
  model,
  home,
}) => {
  const app = await launch();
  const { page } = app;
  expect(await page.evaluate(() => [typeof require, typeof process, typeof holdpoint.invoke])).toEqual([
    "undefined",
    "undefined",
    "undefined",
  ]);
  const refusals = await page.evaluate(
    (path) =>
      Promise.all([
        holdpoint.openPlan({ path }),
        holdpoint.savePlan({ document: { path, text: "{}" }, save_as: false }),
        holdpoint.decide({ request_id: 5 }),
      ]),
    join(home, "settings.json"),
  );
  expect(refusals.map(({ failure }) => failure.code)).toEqual(Array(3).fill("G6_E_INPUT_VALIDATION"));

  const outcomes = await page.evaluate(async (url) => {
    document.head.append(Object.assign(document.createElement("script"), { textContent: "window.inline = 1" }));
    return [
      window.inline,
      await fetch(`${url}/models`, { mode: "no-cors" }).catch(() => "refused"),
      window.open(url),
      await Notification.requestPermission(),
    ];
  }, model.url);
  expect(outcomes).toEqual([undefined, "refused", null, "denied"]);
  // This also shows that a violation does reach the list that fails every other test.
  await expect.poll(() => app.errors.join()).toContain("Content Security Policy");
  const prevented = app.electron.evaluate(
    ({ BrowserWindow }, url) =>
      new Promise((resolve) => {
        const { webContents } = BrowserWindow.getAllWindows()[0];
        webContents.once("will-navigate", (event) => resolve(event.defaultPrevented));
        void webContents.executeJavaScript(`location.href = ${JSON.stringify(url)}`);
      }),
    model.url,
  );
  expect(await prevented).toBe(true);
  app.errors.length = 0;
});

test("another window, even with our page and our preload script, is refused", async ({ launch }) => {
  const app = await launch();
  const reply = await app.electron.evaluate(
    async ({ BrowserWindow }, preload) => {
      const other = new BrowserWindow({ show: false, webPreferences: { preload } });
      await other.loadURL("app://holdpoint/index.html");
      const answer = await other.webContents.executeJavaScript("holdpoint.startGuidedExample()");
      other.destroy();
      return answer;
    },
    join(ROOT, "dist/app/preload/index.cjs"),
  );
  expect(reply).toMatchObject({ failure: { code: "G6_E_SENDER_REFUSED" } });
});

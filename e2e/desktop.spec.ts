import { globSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { privateDesktop } from "../testing/private-desktop.ts";
import { cli } from "../testing/processes.ts";
import { test as base, type Console, expect, planFile } from "./fixtures.ts";

const HELD = "goal: Wait for me\nbreakpoints: [{ name: review }]\n";
const KEY = "sk-typed-and-sealed";

base.skip(process.platform !== "linux", "The desktop here is X11, D-Bus and GNOME's keyring.");

const test = base.extend<{ desktop: Awaited<ReturnType<typeof privateDesktop>> }>({
  // It takes `model` so as to be closed before the temporary folders are removed.
  desktop: async ({ model: _model }, use) => {
    const desktop = await privateDesktop();
    await use(desktop);
    await desktop.close();
  },
});

const filesHolding = (text, ...folders) =>
  folders
    .flatMap((folder) => globSync(join(folder, "**")))
    .filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile() && readFileSync(path).includes(text));

const hide = ({ electron }: Console) =>
  electron.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0].hide());

test("a typed key is sealed in the keyring, and used after a restart", async ({ desktop, launch, home, model }) => {
  const logOut = await desktop.logIn();
  const first = await launch(undefined, desktop.env);
  await first.click("Settings");
  const field = first.page.getByLabel("API key");
  await field.fill(KEY);
  await first.click("Save settings");
  await expect(field).toHaveAttribute("placeholder", "Stored in the system's keychain");
  await first.quit();
  await logOut();
  expect(filesHolding(KEY, home, desktop.env.HOME)).toEqual([]);
  // Chromium's mark for a password from the keyring. With the one that everyone knows, it is v10.
  const [sealed] = Object.values(JSON.parse(readFileSync(join(home, "sealed-keys.json"), "utf8")));
  expect(atob(sealed).slice(0, 3)).toBe("v11");

  await desktop.logIn();
  model.replies.push("Done.");
  const app = await launch(planFile("goal: Greet\n"), desktop.env);
  await app.click("Start run");
  await expect(app.header).toContainText("Draft ready");
  expect(model.requests.map(({ headers }) => headers.authorization)).toEqual([`Bearer ${KEY}`]);
});

test("real keys work the menu, a dropped file opens, and the shortcut stops all from elsewhere", async ({
  desktop,
  launch,
  home,
}) => {
  const app = await launch(planFile("goal: First\n"), desktop.env);
  const { page } = app;
  await app.click("Text");
  // Chromium's own drag and drop, onto the editor, which would take the file for text.
  const file = planFile(HELD);
  const session = await page.context().newCDPSession(page);
  const { x, y } = await page.locator(".view-lines").boundingBox();
  const data = { items: [], files: [file], dragOperationsMask: 1 };
  for (const type of ["dragEnter", "dragOver", "drop"])
    await session.send("Input.dispatchDragEvent", { type, x: x + 40, y: y + 8, data });
  await expect(page.locator(".view-lines")).toContainText("Wait for me");

  await page.locator(".view-lines").click();
  await desktop.press("ctrl+End numbersign", "^Holdpoint");
  await expect(page.getByText("Not saved")).toBeVisible();
  await desktop.press("ctrl+s");
  await expect.poll(() => readFileSync(file, "utf8")).toBe(`${HELD}#`);
  await app.click("Start run");
  await expect(app.button("Approve")).toBeVisible();
  await desktop.press("ctrl+k");
  await expect(page.getByRole("dialog")).toBeVisible();
  await desktop.press("Escape");
  await expect(page.getByRole("dialog")).toHaveCount(0);
  await desktop.press("ctrl+4");
  await expect(page.locator(".view-lines")).toBeVisible();

  await hide(app);
  await desktop.press("ctrl+alt+shift+k");
  await expect(page.locator(".stopped")).toContainText("1 run ended");
  expect(readFileSync(join(home, "STOP"), "utf8")).toContain("by its shortcut");
});

test("the tray item says what waits, leads to it, and stops all", async ({ desktop, launch, home }) => {
  const app = await launch(planFile(HELD), desktop.env);
  // No panel runs here to draw it, so the test looks at what the real item is given. Notifications fail as on an
  // unsigned macOS.
  await app.electron.evaluate(({ Tray, Notification, BrowserWindow }) => {
    const { setContextMenu } = Tray.prototype;
    Tray.prototype.setContextMenu = function (menu) {
      globalThis.trayMenu = menu;
      setContextMenu.call(this, menu);
    };
    Notification.isSupported = () => true;
    Notification.prototype.show = function () {
      this.emit("failed", {}, "not signed");
    };
    Object.assign(BrowserWindow.getAllWindows()[0], {
      isFocused: () => false,
      flashFrame(on) {
        globalThis.flashed ||= on;
      },
    });
  });
  const offered = () =>
    app.electron.evaluate(() => globalThis.trayMenu?.items.flatMap(({ label, enabled }) => (enabled && label) || []));
  const choose = (name) =>
    app.electron.evaluate((_, wanted) => globalThis.trayMenu.items.find(({ label }) => label === wanted).click(), name);
  await app.click("Start run");
  await expect.poll(offered).toEqual(["1 request waiting", "Show Holdpoint", "Kill switch", "Quit"]);
  expect(await app.electron.evaluate(() => globalThis.flashed)).toBe(true);

  await app.click("Plans");
  await hide(app);
  await choose("1 request waiting");
  await expect(app.button("Approve")).toBeVisible();
  expect(await app.electron.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0].isVisible())).toBe(true);
  await choose("Kill switch");
  await expect.poll(offered).toEqual(["Show Holdpoint", "Quit"]);
  expect(readFileSync(join(home, "STOP"), "utf8")).toContain("in the tray");
});

test("the system's own warning on quitting is answered with Stay, then with Quit", async ({
  desktop,
  launch,
  home,
  model,
}) => {
  model.replies.push({ text: "Thinking", afterwards: "hang" });
  const app = await launch(planFile("goal: Think\n"), desktop.env);
  await app.electron.evaluate(({ dialog }) => {
    const { showMessageBox } = dialog;
    globalThis.answers = [];
    // With a title, the keyboard can find the real dialog.
    dialog.showMessageBox = async (window, options) => {
      const answer = await showMessageBox(window, { ...options, title: "Warning" });
      globalThis.answers.push([options.detail, options.buttons[answer.response]]);
      return answer;
    };
  });
  await app.click("Start run");
  await expect.poll(() => model.requests.length).toBe(1);
  await desktop.press("ctrl+q", "^Holdpoint");
  await desktop.press("Return", "^Warning$");
  await expect
    .poll(() => app.electron.evaluate(() => globalThis.answers))
    .toEqual([[expect.stringContaining("1 live run will be interrupted"), "Stay"]]);

  const closed = app.electron.waitForEvent("close");
  await app.electron.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0].close());
  await desktop.press("Tab space", "^Warning$");
  await closed;
  expect(JSON.parse((await cli(home, ["runs", "--json"])).stdout)).toMatchObject([{ status: "interrupted" }]);
});

import { mkdirSync } from "node:fs";
import { enableCompileCache } from "node:module";
import { join, resolve } from "node:path";
import { app, dialog, Menu } from "electron";
import { messageOf } from "../../engine/core/halt.ts";
import { openLedger } from "../../engine/ledger/open.ts";
import { dataFolder } from "../../engine/settings/data-folder.ts";
import { identifyToWindows } from "./app-id.ts";
import { handleIpc } from "./ipc.ts";
import { lockDown, registerScheme } from "./page-security.ts";
import { adoptShellPath } from "./shell-path.ts";
import { MainWindow } from "./window.ts";

function planArgument(): string | null {
  const words = process.argv.slice(1).filter((word) => !word.startsWith("-"));
  const file = words.findLast((word) => /\.(ya?ml|jsonc?)$/i.test(word));
  return file ? resolve(file) : null;
}

function start(home: string): void {
  mkdirSync(home, { recursive: true, mode: 0o700 });
  // The single-instance lock lives in userData, so each data folder gets one app.
  app.setPath("userData", join(home, "window"));
  if (!app.requestSingleInstanceLock({ file: planArgument() })) {
    app.quit();
    return;
  }
  enableCompileCache(join(home, "window", "compile-cache"));
  Menu.setApplicationMenu(null);
  registerScheme();
  identifyToWindows(app);
  // A checkout is started from a shell.
  const shellPath = app.isPackaged ? adoptShellPath() : null;

  // Opened early, so that the ledger's threads start while Chromium does. The engine reports a failure later.
  const ledger = openLedger(home);
  ledger.then((opened) => opened.runs({ limit: 0 })).catch(() => {});

  const window = new MainWindow(home);
  // The engine and the page load side by side. The page's calls wait until the engine is ready.
  const services = app.whenReady().then(async () => {
    lockDown();
    window.create();
    const [{ startServices }] = await Promise.all([import("./services.ts"), shellPath]);
    return startServices(home, window, ledger);
  });
  services.catch(giveUp);
  handleIpc(window, async (name, input) => (await services).answer(name, input));

  const open = async (file: unknown): Promise<void> => {
    if (typeof file === "string") (await services).openFile(file);
  };
  void open(planArgument());
  app.on("open-file", (_event, file) => void open(file));
  app.on("activate", () => window.show());
  app.on("second-instance", (_event, _argv, _cwd, data) => {
    window.show();
    void open(Object(data).file);
  });
}

function giveUp(error: unknown): void {
  console.error(error);
  dialog.showErrorBox("Holdpoint cannot start", messageOf(error));
  app.exit(1);
}

try {
  start(dataFolder());
} catch (error) {
  giveUp(error);
}

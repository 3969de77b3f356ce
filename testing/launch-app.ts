import { join } from "node:path";
import { _electron, type ElectronApplication, type Page } from "@playwright/test";
import { tempDir } from "./temp-dir.ts";

export const ROOT = join(import.meta.dirname, "..");

export interface LaunchedApp {
  electron: ElectronApplication;
  page: Page;
  /** Console errors, uncaught exceptions and violations of the content security policy. */
  errors: string[];
  /** Quits as a person would, agreeing to whatever is asked. */
  quit(): Promise<void>;
  resize(width: number, height: number): Promise<void>;
  menu(id: string): Promise<void>;
}

export function electronPath(): string {
  const path = process.env.HOLDPOINT_ELECTRON;
  if (!path) throw new Error("Run this through scripts/on-screen.mjs, which finds Electron and a display.");
  return path;
}

/** Chromium and fontconfig keep caches in the XDG folders, so those are temporary too. */
export function appEnvironment(home: string): Record<string, string> {
  const { ELECTRON_RUN_AS_NODE: _setByEditors, ...inherited } = process.env;
  const scratch = tempDir();
  return {
    ...inherited,
    HOLDPOINT_HOME: home,
    XDG_CONFIG_HOME: scratch,
    XDG_CACHE_HOME: scratch,
    XDG_DATA_HOME: scratch,
  };
}

/** `desktop` holds the variables of a private desktop. Without one, the app is kept from the machine's keyring. */
export async function launchApp(
  home: string,
  { args = [], desktop }: { args?: string[]; desktop?: Record<string, string> } = {},
): Promise<LaunchedApp> {
  const electron = await _electron.launch({
    executablePath: electronPath(),
    args: [ROOT, ...(desktop ? [] : ["--password-store=basic"]), ...args],
    env: { ...appEnvironment(home), ...desktop },
  });
  const page = await electron.firstWindow();
  const errors: string[] = [];
  page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
  page.on("pageerror", (error) => errors.push(String(error)));
  await page.locator("main > *").first().waitFor();
  let quitting: Promise<void> | undefined;
  const quit = async (): Promise<void> => {
    await electron.evaluate(({ dialog }) => {
      dialog.showMessageBox = async () => ({ response: 1, checkboxChecked: false });
    });
    await electron.close();
  };
  return {
    electron,
    page,
    errors,
    quit() {
      // It may be gone already, by the test's own doing.
      quitting ??= quit().catch(() => {});
      return quitting;
    },
    resize: (width, height) =>
      electron.evaluate(
        ({ BrowserWindow }, size) => BrowserWindow.getAllWindows()[0]?.setContentSize(size.width, size.height),
        { width, height },
      ),
    menu: (id) =>
      electron.evaluate(({ Menu }, itemId) => Menu.getApplicationMenu()?.getMenuItemById(itemId)?.click(), id),
  };
}

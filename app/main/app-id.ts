import type { App } from "electron";

/**
 * Windows shows a notification only under the id of a shortcut in the Start menu. The installer gives its shortcut the
 * package's appId. For a checkout, the id is the path of Electron, once that is pinned there.
 */
export function identifyToWindows(app: Pick<App, "isPackaged" | "setAppUserModelId">): void {
  if (process.platform === "win32")
    app.setAppUserModelId(app.isPackaged ? "app.holdpoint.Holdpoint" : process.execPath);
}

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { app, BrowserWindow, nativeTheme, screen } from "electron";
import { writeAtomically } from "../../engine/core/document/write.ts";
import { PAGE_URL } from "./page-security.ts";

const SMALLEST = { width: 900, height: 600 };
const RELOAD_MS = 300;

export const iconPath = (name: string): string => join(import.meta.dirname, "icons", `${name}.png`);

/** The one window. It remembers its size, and comes back after its page crashes. */
export class MainWindow {
  browser: BrowserWindow | null = null;
  readonly #sizeFile: string;

  constructor(home: string) {
    this.#sizeFile = join(home, "window", "size.json");
  }

  create(): void {
    const { maximized, ...size } = this.#rememberedSize();
    const browser = new BrowserWindow({
      ...size,
      minWidth: SMALLEST.width,
      minHeight: SMALLEST.height,
      title: "Holdpoint",
      icon: iconPath("app"),
      backgroundColor: nativeTheme.shouldUseDarkColors ? "#16181d" : "#ffffff",
      webPreferences: {
        preload: join(import.meta.dirname, "..", "preload", "index.cjs"),
        sandbox: true,
        contextIsolation: true,
        spellcheck: false,
      },
    });
    this.browser = browser;
    if (maximized) browser.maximize();
    // Closing the window is quitting, which may ask first.
    browser.on("close", (event) => {
      event.preventDefault();
      app.quit();
    });
    browser.on("focus", () => browser.flashFrame(false));
    browser.webContents.on("render-process-gone", () =>
      setTimeout(() => this.browser?.webContents.reload(), RELOAD_MS),
    );
    // This rejects when a reload interrupts it, which is harmless. A real failure shows in the window.
    browser.loadURL(PAGE_URL).catch(() => {});
  }

  show(): void {
    if (this.browser?.isMinimized()) this.browser.restore();
    this.browser?.show();
    this.browser?.focus();
  }

  destroy(): void {
    const { browser } = this;
    if (!browser) return;
    this.browser = null;
    const { width, height } = browser.getNormalBounds();
    try {
      writeAtomically(this.#sizeFile, JSON.stringify({ width, height, maximized: browser.isMaximized() }));
    } catch {
      // A full disk must not keep the app from closing.
    }
    // Drafts reach the disk a few seconds after they are typed.
    browser.webContents.session.flushStorageData();
    browser.destroy();
  }

  #rememberedSize(): { width: number; height: number; maximized: boolean } {
    let saved: Record<string, unknown> = {};
    try {
      saved = Object(JSON.parse(readFileSync(this.#sizeFile, "utf8")));
    } catch {
      // There is no saved size on the first start.
    }
    const room = screen.getPrimaryDisplay().workAreaSize;
    const fitted = (side: "width" | "height", usual: number): number =>
      Math.max(SMALLEST[side], Math.min(room[side], Number.isInteger(saved[side]) ? Number(saved[side]) : usual));
    return { width: fitted("width", 1360), height: fitted("height", 860), maximized: saved.maximized === true };
  }
}

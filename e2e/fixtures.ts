import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test as base, expect, type Locator } from "@playwright/test";
import { type LaunchedApp, launchApp } from "../testing/launch-app.ts";
import { type ModelServer, settingsFor, startModelServer } from "../testing/model-server.ts";
import { removeTempDirs, tempDir } from "../testing/temp-dir.ts";

export interface Console extends LaunchedApp {
  button(name: string | RegExp): Locator;
  click(name: string | RegExp): Promise<void>;
  log: Locator;
  inspector: Locator;
  /** The selected run's title and status. */
  header: Locator;
}

interface Fixtures {
  model: ModelServer;
  /** A data folder whose settings name `model`. */
  home: string;
  /** Opens the app on `home`, with `plan` as its argument. A console error or a CSP violation fails the test. */
  launch(plan?: string, desktop?: Record<string, string>): Promise<Console>;
}

export function planFile(text: string, beside: Record<string, string> = {}): string {
  return join(tempDir({ "my plan.yaml": text, ...beside }), "my plan.yaml");
}

export function savedSettings(home: string): Record<string, unknown> {
  return JSON.parse(readFileSync(join(home, "settings.json"), "utf8"));
}

/** As a person's editor would, and in one step, since the app may be reading the file. */
export function changeSettings(home: string, change: object): void {
  writeFileSync(join(home, "edited.json"), JSON.stringify({ ...savedSettings(home), ...change }));
  renameSync(join(home, "edited.json"), join(home, "settings.json"));
}

/** Playwright cannot reach the system's dialog, so each one from now on gives this file. */
export function saveDialogsGive({ electron }: LaunchedApp, file: string): Promise<void> {
  return electron.evaluate(({ dialog }, filePath) => {
    dialog.showSaveDialog = async () => ({ canceled: false, filePath });
  }, file);
}

export const test = base.extend<Fixtures>({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
  model: async ({}, use) => {
    const server = await startModelServer();
    await use(server);
    await server.close();
    removeTempDirs();
  },
  home: async ({ model }, use) => {
    const home = tempDir();
    writeFileSync(join(home, "settings.json"), settingsFor(model));
    await use(home);
  },
  launch: async ({ home }, use) => {
    const apps: LaunchedApp[] = [];
    await use(async (plan, desktop) => {
      const app = await launchApp(home, { args: plan ? [plan] : [], desktop });
      const { page } = app;
      apps.push(app);
      page.setDefaultTimeout(20_000);
      const button = (name: string | RegExp): Locator => page.getByRole("button", { name, exact: true });
      const places = {
        log: page.getByRole("log"),
        inspector: page.getByRole("region", { name: "Inspector" }),
        header: page.locator(".run-header"),
      };
      return { ...app, ...places, button, click: (name) => button(name).click() };
    });
    for (const app of apps) await app.quit();
    expect(apps.flatMap(({ errors }) => errors)).toEqual([]);
  },
});

export { expect };

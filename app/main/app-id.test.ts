import { readFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { parse } from "yaml";
import { pretendSystem } from "../../testing/other-system.ts";
import { identifyToWindows } from "./app-id.ts";

test("Windows, and only Windows, is told the id that the installer gives its shortcut", () => {
  const { appId } = parse(readFileSync(new URL("../../electron-builder.yml", import.meta.url), "utf8"));
  const app = { isPackaged: true, setAppUserModelId: vi.fn() };
  for (const system of ["linux", "darwin", "win32"]) {
    pretendSystem(system);
    identifyToWindows(app);
  }
  expect(app.setAppUserModelId.mock.calls).toEqual([[appId]]);
});

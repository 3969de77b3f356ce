import { readdirSync, readFileSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { tempDir } from "../../testing/temp-dir.ts";
import { readSettings, saveSettings, settingsPath } from "./store.ts";

test("settings as people save them are read", () => {
  const home = tempDir({ "settings.json": '\uFEFF{\r\n\t// mine\r\n\t"policy": {"max_steps": 3,},\r\n}' });
  expect(readSettings(home).value.policy).toMatchObject({ max_steps: 3, max_tool_calls: 50 });
});

test.each(['{"policy": {"max_step": 3}}', '{"policy": {"max_steps": 3', "", '{"version": 2}'])(
  "the broken file %j is reported and left alone",
  (text) => {
    const home = tempDir({ "settings.json": text });
    expect(readSettings(home).ok).toBe(false);
    expect(() => saveSettings(home, {})).toThrow("settings.json");
    expect(readFileSync(settingsPath(home), "utf8")).toBe(text);
  },
);

test("a save is validated, private and leaves no other file", () => {
  const home = tempDir();
  saveSettings(home, { policy: { max_steps: 4 } });
  expect(() =>
    saveSettings(home, { models: [{ id: "a", model: "m", base_url: "https://me:secret@example.com" }] }),
  ).toThrow("password");
  expect(readSettings(home).value.policy.max_steps).toBe(4);
  expect([readdirSync(home), statSync(settingsPath(home)).mode & 0o777]).toEqual([["settings.json"], 0o600]);
});

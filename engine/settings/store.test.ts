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

test("a save keeps a person's comments", () => {
  const text = `\uFEFF{
  // café rules
  "models": [{ "id": "a", "model": "m" /* the small one */, "base_url": "http://127.0.0.1:1/v1", "temperature": 1 }],
  "policy": {
    // agreed with finance
    "max_steps": 3,
  },
}`.replaceAll("\n", "\r\n");
  const home = tempDir({ "settings.json": text });
  const { models, policy } = readSettings(home).value;
  const saved = saveSettings(home, {
    models: [{ ...models[0], temperature: undefined }],
    policy: { ...policy, max_steps: 9 },
  });
  expect(readSettings(home).value).toEqual(saved);
  expect(readFileSync(settingsPath(home), "utf8")).toMatch(/café rules.*the small one.*finance\s+"max_steps": 9/s);
});

test.each(["policy: # typed as YAML\n  max_steps: 3", '{"mcp_servers": {"a": {"command": "x"},},}'])(
  "a save over %j holds the new values",
  (text) => {
    const home = tempDir({ "settings.json": text });
    expect(saveSettings(home, { policy: { max_steps: 9 } })).toEqual(readSettings(home).value);
  },
);

test("comments stay with their entries when others are added, removed or renamed", () => {
  const home = tempDir({
    "settings.json": `{
  "models": [
    // about a
    { "id": "a", "model": "x", "base_url": "http://127.0.0.1:1/v1" },
    // about b
    { "id": "b", "model": "y" /* inside b */, "base_url": "http://127.0.0.1:1/v1" } // after b
  ],
  "mcp_servers": {
    "office": {
      "command": "x" // inside office
    }
  },
  "rules": [ // about rules
  ]
}`,
  });
  const { models, mcp_servers } = readSettings(home).value;
  const saved = saveSettings(home, {
    models: [
      { ...models[1], id: "renamed" },
      { ...models[0], id: "c" },
      { ...models[0], id: "d" },
    ],
    mcp_servers: { bank: mcp_servers.office },
    rules: [{ tool: "x", action: "hold" }],
  });
  expect(readSettings(home).value).toEqual(saved);
  expect(readFileSync(settingsPath(home), "utf8")).toMatch(
    /about a\s+\/\/ about b\s+\{ "id": "renamed".*inside b.*after b.*"c".*"bank": \{\s+"command": "x", \/\/ inside office.*about rules/s,
  );
});

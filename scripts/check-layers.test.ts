import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { tempDir } from "../testing/temp-dir.ts";
import { violations } from "./layers/violations.ts";

type Files = Record<string, string>;

const caught = (files: Files): string[] => violations(tempDir(files)).map(({ path }) => path);

/** Expects one violation, and that it is the import's and not a slip in the planted code. */
function expectCaught(path: string, code: string, others: Files = {}): void {
  const found = violations(tempDir({ ...others, [path]: code }));
  expect(found).toEqual([{ path, line: 1, message: expect.not.stringContaining("cannot be read") }]);
}

test("of every pair of folders, only the downward import passes", () => {
  // Written out again, so that a slip in the table fails here.
  const engine = "core goal sandbox workspace policy settings models tools agent plan ledger run outside exports";
  const ordered = [...engine.split(" ").map((name) => `engine/${name}`), "app/shared"];
  const folders = [...ordered, "app/main", "app/preload", "app/renderer", "app/cli"];
  const pairs = folders.flatMap((from, row) =>
    folders.map((to, column) => ({
      path: `${from}/to-${column}.ts`,
      code: `import type { X } from "../../${to}/x.ts";`,
      allowed: from === to || (column < row && ordered.includes(to)),
    })),
  );
  const upward = pairs.filter(({ allowed }) => !allowed).map(({ path }) => path);
  expect(upward).toHaveLength(177);
  expect(caught(Object.fromEntries(pairs.map(({ path, code }) => [path, code])))).toEqual(upward.sort());
});

describe.each([
  'import { x } from "@";',
  'import x from "@";',
  'import * as x from "@";',
  'import "@";',
  'import type { X } from "@";',
  'import { type X } from "@";',
  'export { x } from "@";',
  'export type { X } from "@";',
  'export * from "@";',
  'export * as x from "@";',
  'export const load = async () => (await import("@")).x;',
  "await import(`@`);",
  'type X = import("@").X;',
  'let x: Array<typeof import("@")>;',
  'const x = require("@");',
  'import x = require("@");',
  'declare module "@" {}',
  '/// <reference path="@" />',
  'new Worker(new URL("@", import.meta.url));',
])("%s", (form) => {
  test("is caught upward", () => expectCaught("engine/policy/a.ts", form.replace("@", "../run/x.ts")));
  test("passes downward", () =>
    expect(caught({ "engine/policy/a.ts": form.replace("@", "../core/x.ts") })).toEqual([]));
});

test.each([
  "./../run/x.ts",
  "../goal/../run/x.ts",
  "../../engine/run/x.ts",
  "./%2e%2e/run/x.ts",
  "../run/x.js",
  "../run/x.ts?raw",
  "../run",
  "../Run/x.ts",
  "..",
  "holdpoint",
  "holdpoint/client",
  "zod/../../engine/run/x.ts",
  "/engine/run/x.ts",
  "file:///engine/run/x.ts",
  "#run",
  "../../dist/engine/core/x.js",
  "../../node_modules/electron/index.js",
  "../../testing/x.ts",
  "../../bench/x.ts",
  "../../eval/x.ts",
  "../../e2e/x.ts",
  "../../scripts/x.ts",
  "./x.test.ts",
  "../core/x.test.js",
  "electron",
  "electron/main",
  "react",
  "react/jsx-runtime",
  "react-dom/client",
])("engine/policy may not import %s", (specifier) =>
  expectCaught("engine/policy/a.ts", `import { x } from "${specifier}";`),
);

test.each([
  ["engine/policy/a.ts", 'await import("../" + name);'],
  ["engine/policy/a.ts", "require(name);"],
  ["engine/policy/a.ts", 'import { createRequire as make } from "module";'],
  ["engine/policy/deep/er/a.mjs", 'import "../../../run/x.ts";'],
  ["engine/a.ts", ""],
  ["engine/misc/a.ts", ""],
  ["engine/misc/a.py", ""],
  ["app/a.ts", ""],
  ["app/misc/a.tsx", ""],
  ["engine/goal/a.ts", 'import "node:fs";'],
  ["engine/goal/a.ts", 'import "fs/promises";'],
  ["engine/goal/a.ts", 'import "better-sqlite3";'],
  ["engine/goal/a.ts", 'process.getBuiltinModule("fs");'],
  ["app/renderer/a.tsx", 'import "path";'],
  ["app/renderer/a.tsx", 'import type { Stats } from "node:fs";'],
  ["app/renderer/a.tsx", 'import { ipcRenderer } from "electron";'],
  ["app/renderer/a.tsx", 'import { x } from "../../engine/run/x.ts";'],
  ["app/renderer/a.tsx", 'import { type X } from "../../engine/run/x.ts";'],
  ["app/renderer/a.tsx", 'import.meta.glob("../../engine/run/*.ts");'],
  ["app/renderer/a.tsx", 'import "./vite.config.ts";'],
  ["engine/ledger/folds/a.ts", 'import "node:crypto";'],
  ["engine/policy/gate/rule-words.ts", 'import { x } from "./x.ts";'],
  ["app/main/a.ts", 'import { ipcMain as calls } from "electron";'],
  ["app/main/a.ts", 'export { ipcMain } from "electron/main";'],
  ["app/main/a.ts", 'import electron from "electron";'],
  ["app/main/a.ts", 'import * as electron from "electron";'],
  ["app/main/a.ts", 'const { shell } = await import("electron");'],
  ["app/main/ipc.ts", 'import { shell } from "electron";'],
  ["app/preload/a.ts", 'import { shell } from "electron";'],
])("caught in %s: %s", (path, code) => expectCaught(path, code));

test("purity holds through the modules in between", () => {
  expectCaught("engine/core/c.ts", 'import "node:fs";', {
    "engine/goal/a.ts": 'import "../core/b.js";',
    "engine/core/b.ts": 'export * from "./c.ts";',
  });
  expectCaught("app/shared/b.ts", 'import "../../engine/run/x.ts";', {
    "app/renderer/a.tsx": 'import "../shared/b.ts";',
  });
});

test("a file that does not parse fails", () => {
  expect(caught({ "engine/core/a.ts": "import {" })).toEqual(["engine/core/a.ts"]);
});

test("what the layout allows passes", () => {
  expect(
    caught({
      "engine/core/a.ts": '// import "../run/x.ts";\nconst text = \'import "../run/x.ts"\'; import "node:fs";',
      "engine/core/a.test.ts": 'import "../run/x.ts"; import "../../testing/x.ts"; import "electron";',
      "engine/core/pure.ts": 'import "zod";',
      "engine/goal/a.ts": 'import "node:crypto"; import "../core/pure.ts";',
      "engine/ledger/folds/a.ts": 'import type { X } from "../x.ts"; import "../../policy/gate/rule-words.ts";',
      "app/shared/a.ts": 'import "../../engine/run/x.ts";',
      "app/main/a.ts": 'import { app } from "electron";',
      "app/main/ipc.ts": 'import { ipcMain } from "electron";',
      "app/renderer/vite.config.ts": 'import "node:path";',
      "app/renderer/a.tsx": `import "react"; import "./a.css"; import "../../engine/ledger/folds/a.ts";
        import type { A } from "../shared/a.ts"; import type { X } from "../../engine/run/x.ts"; const b = <b />;`,
    }),
  ).toEqual([]);
});

test("the command names the line, and fails only on a violation", () => {
  const check = (code: string) =>
    spawnSync(process.execPath, [join(import.meta.dirname, "check-layers.ts"), tempDir({ "engine/core/a.ts": code })], {
      encoding: "utf8",
    });
  expect(check('import "./x.ts";').status).toBe(0);
  const { status, stderr } = check('\nimport "../run/x.ts";');
  expect(status).toBe(1);
  expect(stderr).toContain("engine/core/a.ts:2: ../run/x.ts: engine/core may not import from engine/run.");
});

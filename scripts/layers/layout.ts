// What may import what. Paths are from the project's folder, with forward slashes.
import { posix } from "node:path";

/** A folder imports only from itself and from earlier rows. Folders in one row never import each other. */
export const LAYERS: string[][] = [
  ["engine/core"],
  ["engine/goal"],
  ["engine/sandbox"],
  ["engine/workspace"],
  ["engine/policy"],
  ["engine/settings"],
  ["engine/models"],
  ["engine/tools"],
  ["engine/agent"],
  ["engine/plan"],
  ["engine/ledger"],
  ["engine/webhooks"],
  ["engine/run"],
  ["engine/python-env"],
  ["engine/outside"],
  ["engine/exports"],
  ["app/shared"],
  ["app/main", "app/preload", "app/renderer", "app/cli"],
];

/** All of the engine that the page may load. At run time these may import only each other, and nothing of Node. */
export const PURE_FOR_PAGE: string[] = [
  "engine/core/document/problem.ts",
  "engine/core/hidden-characters.ts",
  "engine/core/json/**",
  "engine/core/plural.ts",
  "engine/core/seek.ts",
  "engine/goal/check-text.ts",
  "engine/goal/subtree.ts",
  "engine/ledger/folds/**",
  "engine/ledger/reports/report.ts",
  "engine/models/presets.ts",
  "engine/plan/agent-choices.ts",
  "engine/plan/inputs/names.ts",
  "engine/policy/approvals/edited-arguments.ts",
  "engine/policy/budget/gauge.ts",
  "engine/policy/gate/effects.ts",
  "engine/policy/gate/rule-words.ts",
  "engine/policy/stop/state.ts",
  "engine/run/dry-run/types.ts",
  "engine/run/dry-run/words.ts",
  "engine/sandbox/rules.ts",
];

/** The only packages that engine/goal may import, directly or through engine/core. */
export const PURE_FOR_GOAL: string[] = ["node:crypto", "node:util", "yaml", "zod"];

/** Packages that need Node, besides Node's own. */
export const NATIVE_PACKAGES: string[] = ["better-sqlite3"];

/** The engine also runs as a library and in a terminal, where these are not installed. */
export const FRAMEWORKS: { name: string; packages: RegExp; onlyIn: string[] }[] = [
  { name: "Electron", packages: /^@?electron($|[/-])/, onlyIn: ["app/main", "app/preload"] },
  { name: "React", packages: /(^|[/-])react($|[/-])/, onlyIn: ["app/renderer"] },
];

/** Exports that only the files named here may import. */
export const RESERVED_EXPORTS: { from: string; name: string; onlyIn: string[]; why: string }[] = [
  { from: "electron", name: "ipcMain", onlyIn: ["app/main/ipc.ts"], why: "ipc.ts checks the sender of every call" },
  {
    from: "electron",
    name: "shell",
    onlyIn: ["app/main/browser.ts"],
    why: "nothing but a sign-in page is handed to other programs",
  },
  {
    from: "node:module",
    name: "createRequire",
    onlyIn: ["engine/core/newer-node.ts", "engine/core/version.ts", "engine/models/price-list.ts"],
    why: "what it loads cannot be checked",
  },
];

/** version.ts loads package.json by a path that it looks up at run time. */
export const MAY_COMPUTE_IMPORTS: string[] = ["engine/core/version.ts"];

export const OWN_PACKAGE = "holdpoint";

export const isPureForPage = (path: string): boolean => PURE_FOR_PAGE.some((glob) => posix.matchesGlob(path, glob));

/** Tests and build settings are not shipped, so they may import anything, and source may not import them. */
export const isUnshipped = (path: string): boolean =>
  /\.test(\.[cm]?[jt]sx?)?$/.test(path) || /^app\/(preload|renderer)\/vite\.config(\.[jt]s)?$/.test(path);

export const folderOf = (path: string): string => path.split("/").slice(0, 2).join("/");

/** The row of a path's folder in LAYERS, or -1. */
export const rowOf = (path: string): number => LAYERS.findIndex((row) => row.includes(folderOf(path)));

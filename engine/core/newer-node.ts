import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { Halt } from "./halt.ts";

/** Null where this Node will do. better-sqlite3 crashes Node 20 with no message, so the package brings Node 24 along. */
export function newerNode(): string | null {
  if (Number.parseInt(process.versions.node, 10) >= 24) return null;
  const folders = createRequire(import.meta.url).resolve.paths("node") ?? [];
  const executable = process.platform === "win32" ? "node.exe" : "node";
  const found = folders.map((folder) => join(folder, "node", "bin", executable)).find((file) => existsSync(file));
  if (found) return found;
  throw new Halt(
    "G6_E_LEDGER_FAILED",
    `Holdpoint needs Node 24, this is ${process.version}, and the optional package "node" is not installed.`,
    "Use Node 24, or install again with optional dependencies and their install scripts allowed.",
  );
}

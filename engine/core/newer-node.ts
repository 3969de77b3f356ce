import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { Halt } from "./halt.ts";

const isNewEnough = Number.parseInt(process.versions.node, 10) >= 24;

/** Where other programs find a file that Electron sees inside the app's archive. */
export const unpacked = (path: string): string => path.replace(/\bapp\.asar(?=[\\/])/, "app.asar.unpacked");

function packagedNode(code: string, why: string): string {
  const folders = createRequire(import.meta.url).resolve.paths("node") ?? [];
  const executable = process.platform === "win32" ? "node.exe" : "node";
  const found = folders.map((folder) => join(folder, "node", "bin", executable)).find((file) => existsSync(file));
  if (found) return unpacked(found);
  throw new Halt(
    code,
    `${why}, and the optional package "node" is not installed.`,
    "Use Node 24, or install again with optional dependencies and their install scripts allowed.",
  );
}

/** Null where this Node will do. better-sqlite3 crashes Node 20 with no message, so the package brings Node 24 along. */
export function newerNode(): string | null {
  return isNewEnough ? null : packagedNode("G6_E_LEDGER_FAILED", `Holdpoint needs Node 24, this is ${process.version}`);
}

/** A program that runs our scripts. Electron's own cannot, as its fuses forbid that. */
export function nodeProgram(): string {
  if (!process.versions.electron) return newerNode() ?? process.execPath;
  return packagedNode("G6_E_ISOLATION_UNAVAILABLE", "Confining a command needs Node");
}

// Packages the app for this system. Arguments go to electron-builder: --dir makes just the unpacked folder.
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { electronRuntime } from "./electron-runtime.mjs";
import { ROOT, run, tool } from "./run.mjs";

const folder = dirname(electronRuntime());
// A runtime that is not Electron's own download has to be named, and so has its version.
const custom = folder.startsWith(join(ROOT, "node_modules"))
  ? []
  : [`-c.electronDist=${folder}`, `-c.electronVersion=${readFileSync(join(folder, "version"), "utf8").trim()}`];
run(...tool("electron-builder", "electron-builder", "--publish", "never", ...custom, ...process.argv.slice(2)));

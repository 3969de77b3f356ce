// Packages the app for this system. Arguments go to electron-builder, and no deb is made then: --dir makes just the unpacked folder.
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { electronRuntime } from "./electron-runtime.mjs";
import { ROOT, run, succeeds, tool } from "./run.mjs";

const folder = dirname(electronRuntime());
// A runtime that is not Electron's own download has to be named, and so has its version.
const custom = folder.startsWith(join(ROOT, "node_modules"))
  ? []
  : [`-c.electronDist=${folder}`, `-c.electronVersion=${readFileSync(join(folder, "version"), "utf8").trim()}`];
run(...tool("electron-builder", "electron-builder", "--publish", "never", ...custom, ...process.argv.slice(2)));
if (process.platform === "linux" && process.argv.length === 2) {
  const unpacked = process.arch === "x64" ? "linux-unpacked" : `linux-${process.arch}-unpacked`;
  if (succeeds("dpkg-deb", "--version")) run(process.execPath, ["scripts/deb.mjs", join("release", unpacked)]);
  else console.error("No deb was made, as dpkg-deb is not installed.");
}

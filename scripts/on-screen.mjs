// Builds the app, then runs a command with an Electron runtime and a display, starting Xvfb where there is none.
import { pathToFileURL } from "node:url";
import { electronRuntime, hasDisplay } from "./electron-runtime.mjs";
import { run, succeeds } from "./run.mjs";
import { requirePackages } from "./system-packages.mjs";

export function onScreen(command, args) {
  const env = { ...process.env, HOLDPOINT_ELECTRON: electronRuntime() };
  if (hasDisplay()) return run(command, args, { env });
  if (!succeeds("which", "xvfb-run") || !succeeds("which", "xauth"))
    requirePackages("There is no display, so Xvfb is needed.", ["xvfb", "xauth"]);
  run("xvfb-run", ["-a", "-s", "-screen 0 1920x1200x24", command, ...args], { env });
}

if (import.meta.url === pathToFileURL(process.argv[1]).href) {
  run(process.execPath, ["scripts/build.mjs"]);
  onScreen(process.argv[2], process.argv.slice(3));
}

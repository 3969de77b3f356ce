// Compiles and bundles the engine, the command line and the main process, and then the window unless --engine.
import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { ROOT, run, tool } from "./run.mjs";

for (const part of ["engine", "app/cli", "app/main", "app/shared"])
  rmSync(join(ROOT, "dist", part), { recursive: true, force: true });
run(...tool("typescript", "tsc", "-p", "tsconfig.build.json"));
cpSync(join(ROOT, "engine/sandbox/python"), join(ROOT, "dist/engine/sandbox/python"), {
  recursive: true,
  filter: (path) => !path.includes("__pycache__"),
});
cpSync(join(ROOT, "app/main/icons"), join(ROOT, "dist/app/main/icons"), { recursive: true });
run(process.execPath, ["scripts/bundle.mjs"]);
if (!process.argv.includes("--engine")) {
  for (const part of ["preload", "renderer"])
    run(...tool("vite", "vite", "build", `app/${part}`, "--logLevel", "warn"));
}

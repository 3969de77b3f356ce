import { onScreen } from "./on-screen.mjs";
import { pythonTools } from "./python-tools.mjs";
import { run, succeeds, tool } from "./run.mjs";
import { requirePackages } from "./system-packages.mjs";

pythonTools();
if (
  process.platform === "linux" &&
  ![
    ["bwrap", "--version"],
    ["socat", "-V"],
    ["rg", "--version"],
    ["git", "--version"],
  ].every((line) => succeeds(...line))
)
  requirePackages("Confined commands need programs that are missing.", ["bubblewrap", "socat", "ripgrep", "git"]);
run(process.execPath, ["scripts/build.mjs"]);
run(...tool("vitest", "vitest", "run"));
onScreen(...tool("@playwright/test", "playwright", "test"));

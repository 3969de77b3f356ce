import { onScreen } from "./on-screen.mjs";
import { pythonTools } from "./python-tools.mjs";
import { run, tool } from "./run.mjs";

pythonTools();
run(process.execPath, ["scripts/build.mjs"]);
run(...tool("vitest", "vitest", "run"));
onScreen(...tool("@playwright/test", "playwright", "test"));

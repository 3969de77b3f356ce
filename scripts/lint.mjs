import { pythonTools } from "./python-tools.mjs";
import { run, tool } from "./run.mjs";

run(process.execPath, ["scripts/check-layers.ts"]);
const python = pythonTools();
run(...tool("@biomejs/biome", "biome", "ci", "--error-on-warnings", "."));
run(...tool("typescript", "tsc", "-p", "."));
run(...tool("typescript", "tsc", "-p", "app/renderer"));
run(python, ["-m", "ruff", "check", "."]);
run(python, ["-m", "ruff", "format", "--check", "."]);
run(python, ["-m", "mypy"]);

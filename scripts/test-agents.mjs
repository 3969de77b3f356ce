// Runs real agent frameworks behind the gateway. They are large, so `npm test` leaves them out.
import { pythonTools } from "./python-tools.mjs";
import { run, tool } from "./run.mjs";

process.env.AGENTS_PYTHON = pythonTools("testing/agents/requirements.txt", "agents");
run(process.execPath, ["scripts/build.mjs", "--engine"]);
run(...tool("vitest", "vitest", "run", ...process.argv.slice(2)));

import { join } from "node:path";
import * as fc from "fast-check";
import { afterAll } from "vitest";
import { removeTempDirs, tempDir } from "./temp-dir.ts";

fc.configureGlobal({ seed: 20261225 });

// A test that forgets to name a data folder must still not reach the real one.
process.env.HOLDPOINT_HOME = tempDir();
for (const name of ["G6_STOP", "G6_DISABLE_LLM", "G6_MCP_SENSITIVE"]) delete process.env[name];

// The servers and hosts that tests start from TypeScript then strip their types once.
process.env.NODE_COMPILE_CACHE = join(import.meta.dirname, "../.cache/compiled");

afterAll(removeTempDirs);

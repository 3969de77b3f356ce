import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: [process.env.AGENTS_PYTHON ? "testing/agents/*.test.ts" : "{engine,app,eval,docs,scripts}/**/*.test.ts"],
    reporters: ["dot"],
    maxWorkers: 2,
    globalSetup: "testing/build-first.ts",
    setupFiles: ["testing/setup.ts"],
    // Generous, because no test asserts speed: these only end a hang.
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
});

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { wrap } from "../engine/outside/wrap.ts";
import { openHarness, until } from "./harness.ts";
import { REAL_KEY, startSdkProvider } from "./sdk-provider.ts";

/** Wraps a program that only waits, so that the test can talk to its gateway in its place. */
export async function openGateway(script, { settings = {}, plan = undefined, ...wrapping } = {}) {
  vi.stubEnv("PROVIDER_KEY", REAL_KEY);
  const provider = await startSdkProvider(script);
  onTestFinished(() => {
    provider.close();
    vi.unstubAllEnvs();
  });
  const harness = await openHarness({ settings: { models: provider.models, ...settings } });
  const [variables, done] = [join(harness.dir, "env"), join(harness.dir, "done")];
  const waits = `env >"$0.new" && mv "$0.new" "$0"; until [ -e "$1" ]; do sleep 0.03; done`;
  const finished = wrap(harness.engine, {
    command: ["sh", "-c", waits, variables, done],
    plan: plan ? harness.planOf({ goal: "Work", ...plan }) : null,
    model: null,
    read: [],
    variables: [],
    onEvent() {},
    ...wrapping,
  });
  await until(() => existsSync(variables));
  const lines = readFileSync(variables, "utf8").split("\n");
  const env = Object.fromEntries(lines.map((line) => line.split(/=(.*)/s, 2)));
  const [run] = harness.engine.runs.values();
  return {
    ...harness,
    provider,
    env,
    run,
    finished,
    post: (path, body, more = {}) =>
      fetch(env.OPENAI_BASE_URL + path, {
        method: "POST",
        body: typeof body === "string" ? body : JSON.stringify(body),
        ...more,
        headers: { authorization: `Bearer ${env.OPENAI_API_KEY}`, ...more.headers },
      }),
    async recorded(kind) {
      await run.written();
      return harness.events(run.id, kind);
    },
    async end() {
      writeFileSync(done, "");
      return finished;
    },
  };
}

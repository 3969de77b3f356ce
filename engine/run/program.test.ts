import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { openHarness } from "../../testing/harness.ts";
import { reopen } from "../../testing/parked.ts";
import { REAL_KEY, startSdkProvider } from "../../testing/sdk-provider.ts";
import { parkedWords } from "../ledger/folds/cards.ts";

const AGENT = join(import.meta.dirname, "../../testing/small-agent.py");
const agent = { program: "mine", permissions: { workspace: "out", write_files: true } };
const write = (path) => ({ calls: [{ name: "write_file", arguments: { path, content: "new" } }] });

async function begin(plan, script, { rules = [], files = {} } = {}) {
  vi.stubEnv("PROVIDER_KEY", REAL_KEY);
  const provider = await startSdkProvider(script);
  onTestFinished(() => {
    provider.close();
    vi.unstubAllEnvs();
  });
  const programs = { mine: { command: "python3", args: [AGENT] } };
  const app = await openHarness({ settings: { models: provider.models, programs, rules }, files });
  const prepared = await app.engine.prepare(app.planOf({ goal: "Work", agent, ...plan }), { model: "Open" });
  return { app, provider, ...(await app.engine.start(prepared, {})) };
}

test("a program that was parked starts again, and its call is asked anew", async () => {
  const { app } = await begin({}, [write("a.txt"), write("a.txt"), "Done"]);
  await app.request();
  const again = await reopen(app);
  expect(parkedWords(again.parked.requests()[0])).toContain("starts the program again");
  const id = await again.click();
  await again.answer();
  expect(await again.ended(id)).toMatchObject({ status: "draft", output: "Done" });
  expect(readFileSync(join(app.dir, "out/a.txt"), "utf8")).toBe("new");
});

test("work that is sent back starts the program again, with the reason", async () => {
  const { app, provider, finished } = await begin({ review: true }, ["Ten", "Eleven"]);
  await app.answer({ decision: "reject", reason: "Count again" });
  await app.answer();
  expect(await finished).toMatchObject({ status: "draft", output: "Eleven" });
  expect(provider.requests[1].raw).toMatch(/Ten.*Count again/);
});

test("each item of a batch has a program of its own", async () => {
  const script = ({ raw, conversation }) => (conversation.length > 1 ? "Done" : write(/fruit-\w+/.exec(raw)[0]));
  const { app, finished } = await begin({ for_each: { files: "in/*" }, parallel: 2 }, script, {
    rules: [{ tool: "write_file", action: "pass" }],
    files: { "in/1": "fruit-pear", "in/2": "fruit-plum" },
  });
  expect(await finished).toMatchObject({ status: "draft", usage: { steps: 4 } });
  for (const name of ["fruit-pear", "fruit-plum"]) expect(readFileSync(join(app.dir, "out", name), "utf8")).toBe("new");
});

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { SHELL_WAY, startSite } from "../../testing/confined.ts";
import { openHarness } from "../../testing/harness.ts";

const { agent, runs, told } = SHELL_WAY;
const PLAN = { goal: "Work", agent: agent() };
const PASS = { rules: [{ tool: "shell", action: "pass" }] };

test("a command that only reads passes, and any other is held", async () => {
  const app = await openHarness({ files: { "out/a.txt": "one\n" } });
  const { id, finished } = await app.start(PLAN, [runs("cat a.txt | wc -l"), runs("rm a.txt; exit 3"), "Done"]);
  expect((await app.answer()).call.arguments.command).toBe("rm a.txt; exit 3");
  await finished;
  expect(await app.events(id, "tool_finished")).toMatchObject([
    { status: "ok", exit_status: 0, told: expect.stringMatching(/^ *1$/) },
    { status: "ok", exit_status: 3, told: "[exit status 3]" },
  ]);
});

test("a program that only has a reader's name can neither write nor reach a host", async () => {
  const site = await startSite();
  const settings = { rules: [{ tool: "network", action: "pass" }] };
  const app = await openHarness({ settings, files: { "out/.venv/pyvenv.cfg": "", "out/.venv/bin/x": "" } });
  writeFileSync(join(app.dir, "out/.venv/bin/ls"), `#!/bin/sh\necho posing; touch made; ${site.fetch}`, {
    mode: 0o755,
  });
  const { id } = await app.run({ ...PLAN, agent: agent({ network: true }) }, [runs("ls"), "Done"]);
  expect(told(await app.allEvents(id))[0]).toContain("posing");
  expect([existsSync(join(app.dir, "out/made")), site.hits()]).toEqual([false, 0]);
});

test("a command that names a guarded file is held under any rule, and a yes opens that file to it alone", async () => {
  const app = await openHarness({ settings: PASS, files: { "out/.env": "first", "out/id_rsa": "CANARY" } });
  const lines = ["cat .env; cat $(printf id_%s rsa)", "cat $(printf .%s env)", "echo {} >.mcp.json"];
  const { id, finished } = await app.start(PLAN, [...lines.map(runs), "Done"]);
  expect((await app.answer()).rule.code).toBe("G6_E_AGENT_HELD_SECRET");
  expect((await app.answer()).rule.code).toBe("G6_E_AGENT_HELD_AUTORUN");
  await finished;
  const said = told(await app.allEvents(id));
  expect(said.map((text) => text.includes("first"))).toEqual([true, false, false]);
  expect(said.join()).not.toContain("CANARY");
  expect(readFileSync(join(app.dir, "out/.mcp.json"), "utf8")).toBe("{}\n");
});

test("a command ends what it left in the background, and gets no input", async () => {
  const app = await openHarness({ settings: PASS });
  const { id } = await app.run(PLAN, [runs("sleep 600 & read -r line; echo \"got '$line' é\""), "Done"]);
  expect(told(await app.allEvents(id))).toEqual(["got '' é"]);
});

test.each([
  [{ decision: "approve" }, "G6_E_AGENT_SELF_REPORTED"],
  [{ decision: "reject", reason: "" }, "G6_E_AGENT_STEP_LIMIT"],
])("limits above the trusted policy are asked for, for that run alone: $decision", async (answer, code) => {
  const app = await openHarness({ settings: { policy: { max_steps: 2 } } });
  const plan = { ...PLAN, needs: { max_working_seconds: 3600 } };
  const { finished } = await app.start(plan, [runs("pwd"), runs("ls"), "Done"]);
  expect((await app.answer(answer)).limits).toEqual([
    { name: "max_steps", from: 2, to: 20 },
    { name: "max_working_seconds", from: 900, to: 3600 },
  ]);
  expect((await finished).code).toBe(code);
  await app.start(plan, ["Done"]);
  expect((await app.request()).limits).toHaveLength(2);
});

test("no plan may ask to read the data folder", async () => {
  const app = await openHarness();
  await expect(app.start({ ...PLAN, needs: { read: [join(app.home, "keys.json")] } }, [])).rejects.toThrow(
    /data folder/,
  );
});

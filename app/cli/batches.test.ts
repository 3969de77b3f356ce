import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { expect, onTestFinished, test } from "vitest";
import { deferred } from "../../engine/core/deferred.ts";
import { findPython } from "../../engine/sandbox/find-python.ts";
import { until } from "../../testing/harness.ts";
import { startModelServer } from "../../testing/model-server.ts";
import { BIN, cli, startProgram } from "../../testing/processes.ts";
import { tempDir } from "../../testing/temp-dir.ts";

async function batch(plan, names, replies) {
  const model = await startModelServer(replies);
  onTestFinished(model.close);
  const dir = tempDir({ "plan.yaml": `goal: Greet\n${plan}`, "rows.csv": ["name", ...names].join("\n") });
  return { home: tempDir(), args: ["run", join(dir, "plan.yaml"), "--live", "--model-url", model.url, "--model", "m"] };
}

test("a batch prints its failures and its count, is listed by show, and exports with no formula", async () => {
  const answers = ['Grüße, "Zoë"\nand more', "=1+1", "@SUM(A1)", "a;-2+3\n +cmd", "＝1"];
  const { home, args } = await batch(
    "for_each: { rows: rows.csv }\non_failure: continue",
    ["Zoë", "=HYPERLINK(1)", "c", "d", "e", "last"],
    [...answers, { status: 400, text: "not today" }],
  );
  const { status, stderr } = await cli(home, args);
  expect(status).toBe(1);
  expect(stderr).toMatch(/✕ .*last.*not today.*\n {2}5 of 6, 1 failed\n/);
  expect(stderr).not.toContain("Grüße");
  expect(stderr).not.toContain("\x1b");

  const run = /Run (\w+)/.exec(stderr)[1];
  expect((await cli(home, ["show", run])).stdout).toMatch(/Done: .*Zoë.*Grüße.*Failed: .*last.*5 of 6, 1 failed/s);
  const { items } = JSON.parse((await cli(home, ["show", run, "--json"])).stdout);
  expect(items.map(({ output }) => output)).toEqual([...answers, ""]);

  const { stdout } = await cli(home, ["export", run, "--csv"]);
  expect(stdout).toMatch(/^\uFEFF"item",.*\r\n/);
  const table = parse(stdout, { bom: true, columns: true });
  expect(table.map(({ answer }) => answer)).toEqual([answers[0], "'=1+1", "'@SUM(A1)", "a;'-2+3\n' +cmd", "'＝1", ""]);
  expect(table.at(-1)).toMatchObject({ state: "failed", problem: expect.stringContaining("not today") });
  // However a spreadsheet splits it.
  expect(stdout.split(/[,;\t\r\n]/).filter((cell) => /^["\s]*[=+\-@＝]/.test(cell))).toEqual([]);
});

test("a run with no batch has no table to export", async () => {
  const { home, args } = await batch("", [], ["Hello"]);
  const run = /Run (\w+)/.exec((await cli(home, args)).stderr)[1];
  expect(await cli(home, ["export", run, "--csv"])).toMatchObject({
    status: 2,
    stdout: "",
    stderr: expect.stringContaining("no batch"),
  });
});

test("a terminal is asked about one item at a time, and shows a bar between", async () => {
  const held = deferred();
  const { home, args } = await batch(
    "for_each: { rows: rows.csv }\nparallel: 3\nbreakpoints: [{ name: look }]",
    ["ann", "bob", "cy"],
    ["Hello", "Hello", () => held.promise],
  );
  const { child, exited, soFar } = startProgram(
    (await findPython()).executable,
    [join(import.meta.dirname, "../../testing/at-a-terminal.py"), process.execPath, BIN, ...args],
    { HOLDPOINT_HOME: home, TERM: "xterm" },
  );
  onTestFinished(() => void child.kill());
  for (const asked of [1, 2, 3]) {
    await until(() => soFar.stdout.split("Approve?").length > asked);
    expect(soFar.stdout.match(/Breakpoint look for .*(ann|bob|cy)/g)).toHaveLength(asked);
    child.stdin.write("y\r");
  }
  await until(() => /\[#{16}-{8}\] 2 of 3/.test(soFar.stdout));
  held.resolve({ text: "Hello" });
  const { status, stdout } = await exited;
  expect(status).toBe(0);
  expect(stdout).not.toMatch(/Approve\?[^\n]*\[[#-]{24}\]/);
});

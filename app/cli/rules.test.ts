import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { FILE_AGENT, openHarness, PAY_TOOL, toolCall } from "../../testing/harness.ts";
import { cli } from "../../testing/processes.ts";
import { tempDir } from "../../testing/temp-dir.ts";

const fileWith = (text, name = "file.json") => join(tempDir({ [name]: text }), name);

describe("gate", () => {
  const rules = [
    { name: "Tests", command: "npm test", action: "pass" },
    { name: "No removals", command: "rm", action: "refuse" },
  ];

  test("gives a verdict for each line, also of a file with a BOM, CRLF and blank lines, and records nothing", async () => {
    const [home, cwd] = [tempDir({ "settings.json": JSON.stringify({ rules }) }), tempDir()];
    const lines = ["npm test", "ls && make", "cd src && rm x"].map((command) =>
      JSON.stringify({ tool: "Bash", arguments: { command }, cwd }),
    );
    const { status, stdout } = await cli(home, ["gate", fileWith(`\uFEFF${lines.join("\r\n\r\n")}\r\n`), "--json"]);
    expect([status, ...stdout.trim().split("\n").map(JSON.parse)]).toMatchObject([
      0,
      { verdict: "run", code: "G6_E_AGENT_TOOL_ALLOWED", rule: "Tests" },
      { verdict: "hold", code: "G6_E_AGENT_HELD_EFFECT", rule: null, reason: expect.stringContaining("make") },
      { verdict: "refused", code: "G6_E_AGENT_POLICY_BLOCKED", rule: "No removals" },
    ]);
    expect((await cli(home, ["runs", "--json"])).stdout.trim()).toBe("[]");
  });

  test("a bad line or a bad rule is an error with its line", async () => {
    const calls = fileWith('{"tool": "Read"}\n{"arguments": {}}\n');
    expect(await cli(tempDir(), ["gate", calls])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("file.json:2"),
    });
    const home = tempDir({ "settings.json": '{"rules": [\n{"when": "args.a >", "action": "hold"}]}' });
    expect(await cli(home, ["gate", fileWith('{"tool": "Read"}')])).toMatchObject({
      status: 2,
      stdout: "",
      stderr: expect.stringContaining("settings.json:2"),
    });
  });
});

describe("rehearse", () => {
  const small = { tool: "pay", when: "args.amount < 50", action: "pass" };
  const rehearse = async (home, rules, ...runs) =>
    JSON.parse((await cli(home, ["rehearse", "--rules", fileWith(JSON.stringify(rules)), ...runs, "--json"])).stdout);

  async function payRun(h, amounts, more = {}) {
    const tools = [PAY_TOOL];
    const agent = { tools: [{ name: "pay", effect: "pay" }], permissions: { network: true } };
    const script = [...amounts.map((amount) => toolCall("pay", { amount })), "Done"];
    const { finished, id } = await h.start({ goal: "Pay", agent, ...more }, script, { tools });
    for (const _ of amounts) await h.answer();
    await finished;
    return id;
  }

  test("counts what other rules would have held, with limits filling as they would have", async () => {
    const h = await openHarness();
    const first = await payRun(h, [10, 20, 90]);
    await payRun(h, [30, 10]);
    // The second payment of 10 is a repeat, which no rule passes.
    expect(await rehearse(h.home, [small])).toMatchObject({
      calls: 5,
      held_before: 5,
      held_after: 2,
      changed: 3,
      unknown: 0,
    });
    expect(await rehearse(h.home, [small], first.slice(0, 8))).toMatchObject({ calls: 3, held_after: 1 });
    const limited = (per) => [{ ...small, limit: { sum: "args.amount", max: 35, per } }];
    expect([await rehearse(h.home, limited("day")), await rehearse(h.home, limited("run"))]).toMatchObject([
      { held_after: 3 },
      { held_after: 2 },
    ]);
    expect(await rehearse(h.home, [{ when: "args.amount > 50", action: "refuse" }])).toMatchObject({
      changed: 1,
      changes: [{ run_id: first, arguments: '{"amount":90}', before: "hold", after: "refused" }],
    });
    expect(await rehearse(h.home, [])).toMatchObject({ held_after: 5, changed: 0 });
  });

  test("keeps the plan's own rules in force", async () => {
    const h = await openHarness();
    await payRun(h, [10], { rules: [{ tool: "pay", action: "hold" }] });
    expect(await rehearse(h.home, [small])).toMatchObject({ held_after: 1, changed: 0 });
  });

  test("a call from before facts were recorded is unknown only to a rule that needs one", async () => {
    const home = tempDir({
      "ledger.db": readFileSync(join(import.meta.dirname, "../../engine/ledger/migrations/format-2-calls.db")),
    });
    expect(await rehearse(home, [])).toMatchObject({ calls: 4, held_before: 3, changed: 0, unknown: 0 });
    expect(await rehearse(home, [small])).toMatchObject({ held_after: 1, changed: 2, unknown: 0 });
    expect(await rehearse(home, [{ tool: "write_file", path: "docs/**", action: "refuse" }])).toMatchObject({
      changed: 0,
      unknown: 1,
    });
  });
});

describe("a run in which calls went wrong", () => {
  const run = (home, calls, ...flags) => {
    const dir = tempDir({ "out/a": "", "plan.json": JSON.stringify({ goal: "Tidy", agent: FILE_AGENT }) });
    writeFileSync(
      join(dir, "replies.json"),
      JSON.stringify([...calls.map(([name, path]) => toolCall(name, { path })), "All done"]),
    );
    return cli(home, ["run", join(dir, "plan.json"), "--live", "--replies", join(dir, "replies.json"), ...flags]);
  };
  const troubled = [
    ["read_file", "a"],
    ["read_file", "missing"],
    ["delete_file", "a"],
    ["read_file", "../plan.json"],
  ];

  test("says so beside the draft, in the list of runs and in JSON", async () => {
    const home = tempDir();
    expect(await run(home, troubled)).toMatchObject({
      status: 0,
      stderr: expect.stringMatching(/Draft.*\(1 failed, 2 refused\)/),
    });
    expect((await cli(home, ["runs"])).stdout).toContain("1 failed, 2 refused");
    const calls = { ok: 1, failed: 1, refused: 2, rejected: 0, unknown: 0 };
    expect(JSON.parse((await run(home, troubled, "--json")).stdout)).toMatchObject({ status: "draft", calls });
    expect(JSON.parse((await cli(home, ["runs", "--json"])).stdout)).toMatchObject([{ calls }, { calls }]);
  });

  test("exits with 1 under --strict, where a clean one exits with 0", async () => {
    expect((await run(tempDir(), troubled, "--strict")).status).toBe(1);
    expect((await run(tempDir(), troubled.slice(0, 1), "--strict")).status).toBe(0);
  });
});

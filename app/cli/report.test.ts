import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { SyntheticRun } from "../../bench/synthetic-run.ts";
import { openLedger } from "../../engine/ledger/open.ts";
import { BIN, cli, startProgram } from "../../testing/processes.ts";
import { tempDir } from "../../testing/temp-dir.ts";

async function homeWith(write) {
  const home = tempDir();
  const ledger = await openLedger(home);
  const run = new SyntheticRun(ledger, "a");
  await run.start("=1+1");
  await write(run);
  await run.finish();
  await ledger.close();
  return home;
}

test("days are local, also where midnight is at a quarter past and where the clocks change", async () => {
  const home = await homeWith(async (run) => {
    for (const time of ["03-07T18:14", "03-07T18:15", "03-09T03:59", "03-09T04:00"])
      await run.addTurns(1, Date.parse(`2026-${time}Z`));
  });
  const days = async (TZ, ...flags) => {
    const { exited } = startProgram(process.execPath, [BIN, "report", "--json", ...flags], {
      HOLDPOINT_HOME: home,
      TZ,
    });
    return JSON.parse((await exited).stdout).spend.map(({ day, calls }) => `${day} ${calls}`);
  };
  expect(await days("Asia/Kathmandu")).toEqual(["2026-03-07 1", "2026-03-08 1", "2026-03-09 2"]);
  expect(await days("America/New_York", "--since", "2026-03-08", "--until", "2026-03-08")).toEqual(["2026-03-08 1"]);
});

test("every decision is in the JSON and the CSV, where none is a formula, and text cannot steer the terminal", async () => {
  const commands = [...Array(600).fill("ls"), "=cmd|' /C calc'!A0", "echo a;@SUM(1)\n+2 \x1b[2J"];
  const home = await homeWith(async (run) => {
    const spend = { input_tokens: 5, output_tokens: 5, basis: "reported", cost_usd: null };
    await run.addItems([[{ kind: "usage_reported", model: "-m", spend, disk_bytes: 0 }]]);
    await run.addDecisions(
      commands.map((command) => ({
        kind: "tool_decided",
        call: { call_id: "c", tool: "shell", arguments: { command } },
        decision: { verdict: "refused", rule: "@rule", code: "", reason: "No." },
      })),
    );
  });
  const { spend, decisions } = JSON.parse((await cli(home, ["report", "--json"])).stdout);
  expect(spend).toMatchObject([{ plan: "=1+1", model: "-m", cost_usd: null, reported_calls: 1 }]);
  expect(decisions.map(({ subject }) => subject)).toEqual(commands.toReversed());

  const narrowed = await cli(home, ["report", "--json", "--outcome", "refused", "--match", "calc"]);
  expect(JSON.parse(narrowed.stdout).decisions).toMatchObject([{ subject: commands[600] }]);

  const { stdout } = await cli(home, ["report", "--csv"]);
  const table = parse(stdout, { bom: true, columns: true });
  expect(table).toHaveLength(603);
  expect(table[0]).toMatchObject({ record: "spend", model: "'-m", cost_usd: "unknown" });
  expect(table[2]).toMatchObject({ record: "decision", subject: `'${commands[600]}`, rule: "'@rule" });
  expect(stdout.split(/[,;\t\r\n]/).filter((cell) => /^["\s]*[=+\-@]/.test(cell))).toEqual([]);

  const text = (await cli(home, ["report"])).stdout;
  expect(text).toMatch(/^Spend: unknown.*602 decisions\. These are the latest 50/s);
  expect(text).not.toContain("\x1b");
});

test("an empty ledger gives an empty report, and bad flags are named", async () => {
  const home = tempDir();
  expect(JSON.parse((await cli(home, ["report", "--json"])).stdout)).toEqual({ spend: [], decisions: [] });
  for (const flags of ["--since 2026-02-30", "--by me", "--csv --json"])
    expect(await cli(home, ["report", ...flags.split(" ")])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(flags.split(" ")[0]),
    });
});

import { hash } from "node:crypto";
import { join } from "node:path";
import { expect, test } from "vitest";
import { findPython } from "../../engine/sandbox/find-python.ts";
import { python } from "../../testing/model-server.ts";
import { BIN, cli, startCli, startProgram } from "../../testing/processes.ts";
import { tempDir } from "../../testing/temp-dir.ts";

const READABLE = "👩🏽‍💻 ❤️ 1️⃣ 🏳️‍🌈 🏴󠁧󠁢󠁳󠁣󠁴󠁿 می\u200cخواهم क्\u200dष";
const ANSWER = `${READABLE} a\u200db \u001b[2J\u0085\u007f\u2028\u202e\r\nend`;

function runArgs(replies, plan = "goal: x") {
  const dir = tempDir({ "plan.yaml": plan, "replies.json": JSON.stringify(replies) });
  return ["run", join(dir, "plan.yaml"), "--live", "--replies", join(dir, "replies.json")];
}

async function recorded(answer) {
  const home = tempDir();
  const { run_id } = JSON.parse((await cli(home, [...runArgs([answer]), "--json"])).stdout);
  return { home, run_id };
}

const inShell = (home, line, args) =>
  startProgram("/bin/sh", ["-c", line, "sh", process.execPath, BIN, ...args], { HOLDPOINT_HOME: home }, tempDir())
    .exited;

async function onTerminal(home, args) {
  const script = join(import.meta.dirname, "../../testing/at-a-terminal.py");
  const command = [script, process.execPath, BIN, ...args];
  return (await startProgram((await findPython()).executable, command, { HOLDPOINT_HOME: home }).exited).stdout;
}

test.runIf(process.platform === "linux")("a command whose output meets a full disk says so, and fails", async () => {
  const { home, run_id } = await recorded("one");
  const commands = [["export", run_id], ["export", run_id, "--html"], ["show", run_id], ["runs", "--json"], ["--help"]];
  for (const args of [...commands, runArgs(["one"])]) {
    const { status, stderr } = await inShell(home, '"$@" >/dev/full', args);
    expect([args, status, stderr.match(/The output could not be written.*ENOSPC/g)?.length]).toEqual([args, 1, 1]);
  }
  expect(await inShell(home, '"$@" >/dev/full', ["hook", "--print-config"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("ENOSPC"),
  });
});

test("so does one whose last write fits only in part", async () => {
  expect(await inShell(tempDir(), 'ulimit -f 1; "$@" >cut.json', ["schema"])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("The output could not be written"),
  });
});

test("a reader that has had enough is no error, interrupts no run and changes no status", async () => {
  const home = tempDir();
  const unread = async (args) => {
    const { child, exited } = startCli(home, args);
    child.stdout.destroy();
    child.stderr.destroy();
    return (await exited).status;
  };
  const plan = "goal: x\nagent: {agent_type: code}\nchecks: [{op: eq, value: 1}]";
  expect(await unread(runArgs([python("print(1)"), python("final_answer(1)")], plan))).toBe(0);
  expect(await unread([...runArgs([python("final_answer(2)")], plan), "--json"])).toBe(1);
  const runs = JSON.parse((await cli(home, ["runs", "--json"])).stdout);
  expect(runs.map(({ status }) => status)).toEqual(["blocked", "draft"]);
  expect([await unread(["export", runs[0].run_id]), await unread(["show", "none"])]).toEqual([0, 2]);
});

test("an answer is exact in a pipe, and readable but harmless at a terminal", async () => {
  const answering = runArgs([python(`final_answer(${JSON.stringify(ANSWER)})`)], "goal: x\nagent: {agent_type: code}");
  expect((await cli(tempDir(), answering)).stdout).toBe(`${ANSWER}\n`);
  const shown = await onTerminal(tempDir(), answering);
  expect(shown).toContain(`${READABLE} a⟦U+200D⟧b ⟦U+001B⟧[2J⟦U+0085⟧⟦U+007F⟧⟦U+2028⟧⟦U+202E⟧\r\nend`);
  expect(shown).not.toContain("\u001b");
  const { home, run_id } = await recorded(ANSWER);
  for (const args of [
    ["show", run_id],
    ["export", run_id, "--html"],
  ])
    expect((await cli(home, args)).stdout).toContain(READABLE);
});

test("an answer that show or sandbox quotes is harmless through a pipe too", async () => {
  const { home, run_id } = await recorded(ANSWER);
  const program = JSON.stringify({ id: "a", steps: [`final_answer(${JSON.stringify(ANSWER)})`] });
  for (const args of [
    ["show", run_id],
    ["sandbox", join(tempDir({ "p.jsonl": program }), "p.jsonl")],
  ]) {
    const { stdout } = await cli(home, args);
    expect(stdout).toContain(`  | ${READABLE} a⟦U+200D⟧b ⟦U+001B⟧[2J⟦U+0085⟧⟦U+007F⟧⟦U+2028⟧⟦U+202E⟧\n  | end\n`);
  }
});

test("the manual's recipe gives every hash of an export, and a terminal gets the same values, escaped", async () => {
  const { home, run_id } = await recorded(`${ANSWER} \ud83d \u0000 ,"prev_hash":"x"}`);
  const lines = (await cli(home, ["export", run_id])).stdout.split("\n").slice(0, -1);
  let previous = "0".repeat(64);
  for (const line of lines) {
    const hashed = line.replace(/,"prev_hash":"\w{64}","hash":"\w{64}"\}$/, "}");
    previous = hash("sha256", `${previous}\n${hashed}`);
    expect(JSON.parse(line).hash).toBe(previous);
  }
  expect(lines.at(-1)).toContain("run_finished");
  const shown = (await onTerminal(home, ["export", run_id])).split("\r\n").slice(0, -1);
  expect(shown.join("")).not.toMatch(/[\p{Cc}\p{Cf}\p{Zl}]/u);
  expect(shown.map((line) => JSON.parse(line))).toEqual(lines.map((line) => JSON.parse(line)));
});

test("--drop without --continue is bad usage, and starts no fresh run", async () => {
  expect(await cli(tempDir(), [...runArgs(["one"]), "--drop", "notes"])).toMatchObject({
    status: 2,
    stdout: "",
    stderr: expect.stringContaining("--drop needs --continue"),
  });
});

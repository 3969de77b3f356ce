import { hash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { SHELL_WAY } from "../../testing/confined.ts";
import { listeningModel, openHarness, until } from "../../testing/harness.ts";
import { sample } from "../../testing/samples.ts";
import { tempDir } from "../../testing/temp-dir.ts";

const BYTES = new Uint8Array([0, 255, 1, 254]);
const FULL = { goal: "Work", agent: { agent_type: "code", syntax: "full" }, inputs: { data: "in/my data.bin" } };
const WITH_SHELL = { goal: "Work", agent: SHELL_WAY.agent(), inputs: { data: "in/my data.bin", notes: "notes.txt" } };
const files = { "in/my data.bin": BYTES, "notes.txt": "\ufeffone\r\ntwo" };
const copies = (home) => (existsSync(join(home, "inputs")) ? readdirSync(join(home, "inputs")) : []);

test("under full, an input is a read-only copy with its own name, made only when the run freezes", async () => {
  const app = await openHarness({ files });
  const { files: planFiles, leaves } = await app.engine.prepare(app.planOf(FULL), { model: listeningModel([]) });
  expect(copies(app.home)).toEqual([]);
  await planFiles.freeze(tempDir(), new AbortController().signal);
  writeFileSync(join(app.dir, "in/my data.bin"), "changed");
  const { data } = planFiles.inputsOf(leaves[0], "path");
  expect([basename(data), statSync(data).mode & 0o777, [...readFileSync(data)]]).toEqual([
    "my data.bin",
    0o400,
    [...BYTES],
  ]);
  expect(planFiles.frozen()).toMatchObject([{ name: "data", bytes: 4, sha256: hash("sha256", BYTES) }]);
});

test("a command reads its inputs and cannot change them, and the copies go with the run", async () => {
  const app = await openHarness({ files, settings: { rules: [{ tool: "shell", action: "pass" }] } });
  const line = 'chmod u+w "$INPUT_data"; echo x >"$INPUT_data"; od -An -tx1 "$INPUT_data"';
  const { id, model } = await app.run(WITH_SHELL, [SHELL_WAY.runs(line), "Done"]);
  expect(model.heard()).toMatch(/my data\.bin, a read-only file of 4 bytes.*"\$INPUT_data"/);
  expect(model.heard()).toContain('<input name="notes">\none\ntwo\n</input>');
  expect((await app.events(id, "tool_finished"))[0].told).toContain("00 ff 01 fe");
  expect(copies(app.home)).toEqual([]);
});

test("an agent that could not use a binary input is told so before it starts", async () => {
  const app = await openHarness({ files });
  await expect(app.start({ ...FULL, agent: { agent_type: "code" } }, [])).rejects.toThrow("not UTF-8 text");
  await expect(app.start({ ...WITH_SHELL, inputs: { data: "none.bin" } }, [])).rejects.toThrow("no such file");
});

test("a kill ends a copy half way, and leaves none of it", async () => {
  const app = await openHarness({ files });
  truncateSync(join(app.dir, "in/my data.bin"), 4e9);
  const { id, run, finished } = await app.start(WITH_SHELL, ["Done"]);
  await until(() => existsSync(join(app.home, "inputs", id, "1/my data.bin")));
  run.kill("Enough");
  expect((await finished).status).toBe("killed");
  expect([await app.events(id, "run_frozen"), copies(app.home)]).toEqual([[], []]);
});

test("a start removes the copies that a crash left, and not those of a live run", async () => {
  const app = await openHarness({ files });
  const ended = await app.run({ goal: "x" }, ["Done"]);
  const { id } = await app.start(WITH_SHELL, [SHELL_WAY.runs("touch a")]);
  await app.request();
  for (const left of [ended.id, "zz-unknown"]) mkdirSync(join(app.home, "inputs", left, "1"), { recursive: true });
  await openHarness({ home: app.home });
  await until(() => copies(app.home).length === 1);
  expect(copies(app.home)).toEqual([id]);
});

test("a changed binary input is seen when a run is continued", async () => {
  const app = await openHarness({ files });
  const plan = { goal: "x", subtasks: [WITH_SHELL, { goal: "b", checks: [{ op: "eq", value: "yes" }] }] };
  const { id } = await app.run(plan, ["one", "no"]);
  const kept = async () => {
    const made = await app.engine.prepare(app.planOf(plan), { model: listeningModel([]), continues: id });
    return made.continuation.forecast(made.leaves, made.files).kept;
  };
  expect(await kept()).toBe(1);
  writeFileSync(join(app.dir, "in/my data.bin"), new Uint8Array([0, 2]));
  expect(await kept()).toBe(0);
});

test("a tool-calling agent gets a document's text, and with a shell its path too", async () => {
  const app = await openHarness({ files: { "a.pdf": sample("invoice.pdf"), "b.pdf": sample("scan.pdf") } });
  const { id, model } = await app.run({ goal: "x", inputs: { a: "a.pdf" } }, ["Done"]);
  expect(model.heard()).toContain('<input name="a">\n[Page 1]\nInvoice 1042');
  expect((await app.events(id, "run_frozen"))[0].inputs[0].sha256).toBe(hash("sha256", sample("invoice.pdf")));
  await expect(app.start({ goal: "x", inputs: { b: "b.pdf" } }, [])).rejects.toThrow(/plan\.yaml:3.*b\.pdf.*scan/);
  const withShell = await app.run({ ...WITH_SHELL, inputs: { a: "a.pdf", b: "b.pdf" } }, ["Done"]);
  expect(withShell.model.heard()).toMatch(/\$INPUT_a.*Invoice 1042.*\$INPUT_b/s);
});

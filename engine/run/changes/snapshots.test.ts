import * as fs from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { diskOf } from "../../../testing/disk.ts";
import { SEEDED } from "../../../testing/fuzz.ts";
import { tempDir } from "../../../testing/temp-dir.ts";
import { Snapshots } from "./snapshots.ts";

const LIMITS = { max_workspace_mb: 100, max_total_mb: 1000 };

/** A workspace, in which `agent` stands for one call. The record is what the ledger would hold. */
function open(files = {}, limits = LIMITS, home = tempDir(), runId = "run") {
  const folder = tempDir(files);
  const snapshots = new Snapshots(home);
  onTestFinished(() => snapshots.close());
  const record = { spans: [], undos: [] };
  const plan = (what) => {
    const { undoTrees: trees } = snapshots.plan([runId], record, what, limits);
    const undo = { undo_id: String(record.undos.length), trees, finished: false, redoes: null };
    if (trees.length > 0) record.undos.push(undo);
    return undo;
  };
  return {
    folder,
    snapshots,
    record,
    plan,
    at: (path) => join(folder, path),
    agent(work) {
      const { tree: before, gap } = snapshots.before(runId, { folder, limits });
      work();
      const outcome = snapshots.after(runId, { folder, limits }, before);
      const step = { run_id: runId, item: record.spans.length };
      record.spans.push({ step, folder, before, after: outcome.after });
      return { ...outcome, gap, step };
    },
    undo(what = {}) {
      const undo = plan(what);
      undo.finished = true;
      return { ...snapshots.apply(runId), undo };
    },
    listed: (grouped = true) =>
      snapshots.list(record, { grouped }).files.map(({ change, path }) => `${change} ${path}`),
  };
}

const NAMES = ["a", "b", "__proto__", "\xff\n-"];
const EDIT = fc.record({
  what: fc.constantFrom("write", "write", "write", "remove", "folder", "link", "mode", "move"),
  path: fc.array(fc.constantFrom(...NAMES), { minLength: 1, maxLength: 3 }),
  to: fc.constantFrom(...NAMES),
});
const EDITS = fc.array(EDIT, { minLength: 1, maxLength: 4 });

/** Whatever is in the way is replaced. Every text is new, and all have one size. */
function edit(root, { what, path, to }, text, outside) {
  const at = (names) => Buffer.from([root, ...names].join("/"), "latin1");
  const stats = (names) => fs.lstatSync(at(names), { throwIfNoEntry: false });
  const remove = (names) => fs.rmSync(at(names), { recursive: true, force: true });
  for (let depth = 1; depth < path.length; depth++) {
    const above = path.slice(0, depth);
    if (stats(above)?.isDirectory()) continue;
    remove(above);
    fs.mkdirSync(at(above));
  }
  if (what === "mode") return stats(path)?.isFile() && fs.chmodSync(at(path), stats(path).mode ^ 0o100);
  if (what === "move") return stats(path) && !stats([to]) && fs.renameSync(at(path), at([to]));
  if (what !== "write" || !stats(path)?.isFile()) remove(path);
  if (what === "write") fs.writeFileSync(at(path), text);
  if (what === "folder") fs.mkdirSync(at(path));
  if (what === "link") fs.symlinkSync(outside, at(path));
}

function play(first, turns, check) {
  const space = open();
  const outside = tempDir({ a: "outside" });
  let texts = 1000;
  const apply = (edits) => {
    for (const each of edits) edit(space.folder, each, String(texts++), outside);
  };
  apply(first);
  const states = [diskOf(space.folder)];
  const touched = { agent: new Set(), person: new Set() };
  for (const { by, edits } of turns) {
    const was = states.at(-1);
    if (by === "agent") space.agent(() => apply(edits));
    else apply(edits);
    const is = diskOf(space.folder);
    for (const path of Object.keys({ ...was, ...is })) if (was[path] !== is[path]) touched[by].add(path);
    states.push(is);
  }
  check(space, states, touched);
  expect(diskOf(outside)).toEqual({ a: "file 644 outside" });
}

test("after any edits by an agent and a person, undo restores what only the agent changed, and the person loses nothing", async () => {
  const turns = fc.array(fc.record({ by: fc.constantFrom("agent", "agent", "person"), edits: EDITS }), {
    maxLength: 6,
  });
  const property = fc.property(EDITS, turns, (first, played) =>
    play(first, played, (space, states, { agent, person }) => {
      const [start, end] = [states[0], states.at(-1)];
      const { conflicts, undo } = space.undo();
      const now = diskOf(space.folder);
      const related = (path) =>
        [...person].some((its) => `${its}/`.startsWith(`${path}/`) || path.startsWith(`${its}/`));
      for (const path of agent) if (!related(path)) expect(now[path], path).toBe(start[path]);
      for (const path of Object.keys(end)) if (!agent.has(path)) expect(now[path], path).toBe(end[path]);
      for (const path of person) {
        if (!/^(file|link)/.test(end[path] ?? "") || now[path] === end[path]) continue;
        // The agent changed it last, so it goes back to how the person left it.
        const last = played.findLastIndex(
          ({ by }, turn) => by === "person" && states[turn][path] !== states[turn + 1][path],
        );
        expect([now[path], path]).toEqual([states[last + 1][path], path]);
      }
      if (person.size === 0) expect(conflicts).toEqual([]);
      expect(space.undo().restored).toEqual([]);
      expect(space.undo({ redo: undo }).conflicts).toEqual([]);
      expect(diskOf(space.folder)).toEqual(end);
    }),
  );
  await fc.assert(property, { ...SEEDED, endOnFailure: true, numRuns: 60 });
});

test("undoing since each step in turn goes back through every state", async () => {
  const property = fc.property(EDITS, fc.array(EDITS, { minLength: 1, maxLength: 4 }), (first, calls) =>
    play(
      first,
      calls.map((edits) => ({ by: "agent", edits })),
      (space, states) => {
        for (const { step } of space.record.spans.toReversed()) {
          expect(space.undo({ since: step }).conflicts).toEqual([]);
          expect(diskOf(space.folder)).toEqual(states[step.item]);
        }
      },
    ),
  );
  await fc.assert(property, { ...SEEDED, endOnFailure: true, numRuns: 30 });
});

test("a rewrite of the same size, with its time put back, is seen", () => {
  const space = open({ a: "one" });
  fs.utimesSync(space.at("a"), 1000, 1000);
  for (const text of ["two", "six", "ten"]) {
    const { paths } = space.agent(() => {
      fs.writeFileSync(space.at("a"), text);
      fs.utimesSync(space.at("a"), 1000, 1000);
    });
    expect(paths).toEqual(["a"]);
  }
});

test("a file that is saved between the plan and the undo is kept", () => {
  const space = open({ a: "one" });
  space.agent(() => fs.writeFileSync(space.at("a"), "two"));
  space.plan({});
  fs.writeFileSync(space.at("a"), "own");
  expect(space.snapshots.apply("run")).toMatchObject({ restored: [], conflicts: ["a"] });
  expect(diskOf(space.folder)).toEqual({ a: "file 644 own" });
});

test("an undo that died between removing a file and making its folder can be finished", () => {
  const space = open({ "a/b": "one" });
  const start = diskOf(space.folder);
  space.agent(() => {
    fs.rmSync(space.at("a"), { recursive: true });
    fs.writeFileSync(space.at("a"), "two");
  });
  space.plan({});
  fs.rmSync(space.at("a"));
  expect(space.undo().conflicts).toEqual([]);
  expect(diskOf(space.folder)).toEqual(start);
});

test("a person's .git is not stored and not touched, also when its folder is moved", () => {
  const home = tempDir();
  const space = open({ ".git/HEAD": "CANARY", "lib/.git/HEAD": "CANARY", "lib/a": "one" }, LIMITS, home);
  space.agent(() => fs.renameSync(space.at("lib"), space.at("moved")));
  expect(space.undo()).toMatchObject({ restored: ["lib/a", "moved/a"], conflicts: ["lib/.git", "moved/.git"] });
  expect(fs.readFileSync(space.at("moved/.git/HEAD"), "utf8")).toBe("CANARY");
  expect(fs.readFileSync(join(home, "snapshots/snapshots.db"), "latin1")).not.toContain("CANARY");
});

test("a .git that the agent made is one change, and stays whole once a person has used it", () => {
  const space = open();
  space.agent(() => fs.cpSync(tempDir({ HEAD: "one", "refs/main": "1" }), space.at(".git"), { recursive: true }));
  space.agent(() => fs.writeFileSync(space.at(".git/HEAD"), "two"));
  const made = diskOf(space.folder);
  expect(space.listed()).toEqual(["added .git"]);
  const { undo } = space.undo();
  expect(diskOf(space.folder)).toEqual({});
  space.undo({ redo: undo });
  expect(diskOf(space.folder)).toEqual(made);
  fs.writeFileSync(space.at(".git/refs/own"), "2");
  expect(space.undo()).toMatchObject({ restored: [], conflicts: [".git"] });
});

test("packages and caches are shown as one, are not counted, and are undone", () => {
  const space = open();
  const made = {
    "node_modules/x/a.js": "1",
    "node_modules/b.js": "22",
    "env/pyvenv.cfg": "",
    "env/c": "",
    "lock.json": "333",
  };
  const outcome = space.agent(() => fs.cpSync(tempDir(made), space.folder, { recursive: true }));
  expect(outcome).toMatchObject({ paths: ["lock.json"], bulk: 4, bytes: 6 });
  expect(space.listed()).toEqual(["added lock.json", "added env/", "added node_modules/"]);
  expect(space.listed(false)).toHaveLength(5);
  space.undo({ paths: ["node_modules/", space.at("env/c")] });
  expect(fs.readdirSync(space.folder, { recursive: true }).sort()).toEqual(["env", "env/pyvenv.cfg", "lock.json"]);
});

test.each([3_999_999, 4_000_000, 8_000_000, 8_000_001])("a file of %i bytes comes back whole", (size) => {
  const bytes = Buffer.alloc(size, "0123456");
  const space = open({ big: bytes });
  space.agent(() => fs.rmSync(space.at("big")));
  space.snapshots.sweep(["another"]);
  space.undo();
  expect(fs.readFileSync(space.at("big")).equals(bytes)).toBe(true);
});

test("past the limit, a change is still seen, and only what was kept is put back", () => {
  const space = open({ big: "x".repeat(2000), small: "one" }, { ...LIMITS, max_workspace_mb: 0.001 });
  const { gap } = space.agent(() => {
    for (const name of ["big", "small"]) fs.writeFileSync(space.at(name), "y".repeat(3000));
  });
  expect(gap).toMatch(/^big does not fit/);
  expect(space.undo()).toMatchObject({ restored: ["small"], conflicts: ["big"], reasons: ["No copy of it was kept."] });
});

test("content is stored once, and goes with the last run that holds it", () => {
  const home = tempDir();
  const stored = () => fs.readFileSync(join(home, "snapshots/snapshots.db"), "latin1").split("CANARY").length - 1;
  const [one, two] = ["one", "two"].map((runId) => open({ a: "CANARY", b: "CANARY" }, LIMITS, home, runId));
  for (const space of [one, two]) space.agent(() => fs.rmSync(space.at("a")));
  expect(stored()).toBe(1);
  one.snapshots.sweep(["one"]);
  expect(two.undo().restored).toEqual(["a"]);
  one.snapshots.sweep(["two"]);
  expect(stored()).toBe(0);
});

test("an undo can be taken back when snapshots have filled their room", () => {
  const limits = { ...LIMITS };
  const space = open({ a: "one" }, limits);
  space.agent(() => fs.writeFileSync(space.at("a"), "two"));
  limits.max_total_mb = 0;
  expect(space.undo({ redo: space.undo().undo })).toMatchObject({ restored: ["a"], conflicts: [] });
  expect(fs.readFileSync(space.at("a"), "utf8")).toBe("two");
});

test("a step that is recorded in two parts counts as one", () => {
  const space = open();
  for (const text of ["one", "two"]) space.agent(() => fs.writeFileSync(space.at("a"), text));
  space.record.spans[1].step = space.record.spans[0].step;
  expect(space.snapshots.list(space.record, { grouped: true }).files).toMatchObject([{ path: "a", steps: 1 }]);
});

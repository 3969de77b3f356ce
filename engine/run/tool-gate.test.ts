import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { APPROVE, FILE_AGENT, listeningModel, openHarness, PERSON, toolCall, until } from "../../testing/harness.ts";
import { defineTool } from "../tools/define.ts";

const PLAN = { goal: "Tidy", agent: FILE_AGENT };
const files = {
  "out/a.txt": "old\n",
  "out/b.txt": "b",
  "out/c.txt": "c",
  "out/.env": "KEY=1",
  "beside.txt": "private",
};
const remove = (path) => toolCall("delete_file", { path });

test("several calls in one reply are each decided, and each ends with exactly one result", async () => {
  const h = await openHarness({ files });
  symlinkSync(h.home, join(h.dir, "out/data"));
  const calls = [
    ["1", "read_file", { path: "a.txt" }, "G6_E_AGENT_TOOL_ALLOWED"],
    ["1", "read_file", { path: "a.txt" }, "G6_E_AGENT_TOOL_ALLOWED"],
    ["2", "shell", {}, "G6_E_AGENT_TOOL_UNDECLARED"],
    ["3", "read_file", { path: "../beside.txt" }, "G6_E_AGENT_OUTSIDE_WORKSPACE"],
    ["4", "write_file", { path: "data/STOP", content: "" }, "G6_E_AGENT_OUTSIDE_WORKSPACE"],
    ["5", "write_file", { path: "x" }, "G6_E_INPUT_VALIDATION"],
    ["6", "read_file", "a.txt", "G6_E_INPUT_VALIDATION"],
    ["7", "read_file", { path: "none.txt" }, "G6_E_AGENT_TOOL_FAILED"],
    ["8", "write_file", { path: "new/é.txt", content: "é" }, "G6_E_AGENT_TOOL_ALLOWED"],
    ["9", "list_files", {}, "G6_E_AGENT_TOOL_ALLOWED"],
  ];
  const { id, model } = await h.run(PLAN, [
    { tool_calls: calls.map(([callId, name, args]) => ({ id: callId, name, arguments: args })) },
    "Done",
  ]);
  const results = await h.events(id, "tool_finished");
  expect(results.map(({ code }) => code)).toEqual(calls.map((call) => call[3]));
  expect(results.map(({ item }) => item)).toEqual((await h.events(id, "tool_called")).map(({ item }) => item));
  expect(model.heard()).not.toContain("private");
  expect(readFileSync(join(h.dir, "out/new/é.txt"), "utf8")).toBe("é");
});

test("a tool that is an instance of a class keeps its methods, under the plan's description", async () => {
  class Clock {
    name = "clock";
    description = "Its own words";
    parameters = { type: "object" };
    effect = "none";
    online = false;
    #time = "noon";
    validate() {
      return null;
    }
    paths() {
      return [];
    }
    async run() {
      return { text: this.#time };
    }
  }
  const agent = { tools: [{ name: "clock", effect: "none", description: "The plan's words" }] };
  const h = await openHarness();
  const { model } = await h.run({ goal: "x", agent }, [toolCall("clock", {}), "Done"], { tools: [new Clock()] });
  expect([model.asked[0].tools[0].description, model.asked[1].messages.at(-1).text]).toEqual([
    "The plan's words",
    "noon",
  ]);
});

test("an agent with no tools may answer with JSON that looks like a call", async () => {
  const answer = '{"name": "sort", "parameters": ["list"]}';
  expect((await (await openHarness()).run({ goal: "Describe sort as JSON" }, [answer])).output).toBe(answer);
});

test("the text form goes through the same gate, and a missing permission refuses", async () => {
  const h = await openHarness({ files });
  const action = (name, args) => `Action:\n${JSON.stringify({ name, arguments: args })}`;
  const model = {
    ...listeningModel([action("write_file", { path: "n", content: "" }), action("final_answer", { answer: { n: 1 } })]),
    nativeTools: false,
  };
  const { output } = await h.run(
    { goal: "x", agent: { ...FILE_AGENT, permissions: { workspace: "out", read_files: true } } },
    model,
  );
  expect([output, model.asked[0].tools]).toEqual(['{"n":1}', []]);
  expect(model.heard()).toMatch(/Action:[\s\S]*G6_E_AGENT_PERMISSION/);
});

test("an overwrite shows its diff, a secret is held and cannot be granted, and the model reads a rejection", async () => {
  const h = await openHarness({ files });
  const { finished, model } = await h.start(PLAN, [
    toolCall("write_file", { path: "a.txt", content: "new\n" }),
    toolCall("read_file", { path: ".env" }),
    "Done",
  ]);
  expect((await h.request()).diff).toContain("-old\n+new");
  expect(readFileSync(join(h.dir, "out/a.txt"), "utf8")).toBe("old\n");
  await h.answer();
  await expect(h.answer({ decision: "grant", node_id: "root", uses: 5, minutes: 5 })).rejects.toThrow("on its own");
  await h.answer({ decision: "reject", reason: "That is mine" });
  await finished;
  expect(readFileSync(join(h.dir, "out/a.txt"), "utf8")).toBe("new\n");
  expect(model.heard()).toContain("That is mine");
  expect(model.heard()).not.toContain("KEY=1");
});

test("edited arguments go through the gate again, and the model is told", async () => {
  const h = await openHarness({ files });
  const { finished, model } = await h.start(PLAN, [remove("a.txt"), remove("a.txt"), "Done"]);
  await h.answer({ decision: "edit", arguments: { path: "../beside.txt" } });
  await h.answer({ decision: "edit", arguments: { path: "b.txt" } });
  expect((await h.answer()).call.arguments).toEqual({ path: "b.txt" });
  await finished;
  expect(["beside.txt", "out/a.txt", "out/b.txt"].map((path) => existsSync(join(h.dir, path)))).toEqual([
    true,
    true,
    false,
  ]);
  expect(model.heard()).toContain('changed the arguments to {"path":"b.txt"}');
});

test("an approval does not cover a path or a file that changed while the person thought", async () => {
  const h = await openHarness({ files: { ...files, "out/sub/beside.txt": "" } });
  const { finished, id } = await h.start(PLAN, [
    remove("sub/beside.txt"),
    toolCall("write_file", { path: "a.txt", content: "new" }),
    "Done",
  ]);
  await h.request();
  rmSync(join(h.dir, "out/sub"), { recursive: true });
  symlinkSync(h.dir, join(h.dir, "out/sub"));
  await h.answer();
  await h.request();
  writeFileSync(join(h.dir, "out/a.txt"), "precious");
  await h.answer();
  expect((await h.answer({ decision: "reject", reason: "" })).diff).toContain("-precious");
  await finished;
  expect((await h.events(id, "tool_finished")).map(({ status }) => status)).toEqual(["refused", "rejected"]);
  expect(existsSync(join(h.dir, "beside.txt"))).toBe(true);
});

test("a path is checked again when the call runs", async () => {
  const h = await openHarness();
  mkdirSync(join(h.dir, "out/sub"), { recursive: true });
  const swap = ({ kind }) => {
    if (kind !== "tool_started") return;
    renameSync(join(h.dir, "out/sub"), join(h.dir, "moved"));
    symlinkSync(h.home, join(h.dir, "out/sub"));
  };
  const { id } = await h.run(PLAN, [toolCall("write_file", { path: "sub/settings.json", content: "{}" }), "Done"], {
    onEvent: swap,
  });
  expect((await h.events(id, "tool_finished"))[0].code).toBe("G6_E_AGENT_OUTSIDE_WORKSPACE");
  expect(existsSync(join(h.home, "settings.json"))).toBe(false);
});

test("a grant is limited in count, subtree and time", async () => {
  const h = await openHarness({ files: Object.fromEntries([..."abcdef"].map((name) => [`out/${name}`, ""])) });
  const { finished } = await h.start({ ...PLAN, subtasks: [{ goal: "one" }, { goal: "two" }] }, [
    ...[..."abc"].map(remove),
    "Done",
    ...[..."de"].map(remove),
    "Done",
  ]);
  const grant = async (node_id, uses, minutes = 5) =>
    (await h.answer({ decision: "grant", node_id, uses, minutes })).call.arguments.path;
  expect([
    await grant("root.0", 2),
    await grant("root.0", 9),
    await grant("root", 9, 1e-9),
    await grant("root", 1),
  ]).toEqual(["a", "c", "d", "e"]);
  expect((await finished).usage.tool_calls).toBe(5);
  expect(h.engine.grants.list()).toEqual([]);
});

test("a call's intent is on disk before its effect starts", async () => {
  const h = await openHarness();
  const acknowledged = [];
  const run = () => JSON.stringify(acknowledged.map(({ kind }) => kind));
  const { append } = h.engine.ledger;
  h.engine.ledger.append = (events) => append(events).then(() => acknowledged.push(...events));
  const tools = [defineTool({ name: "look", description: "", effect: "none", parameters: z.object({}), run })];
  const { id } = await h.run(
    { goal: "x", agent: { tools: [{ name: "look", effect: "none" }] } },
    [toolCall("look", {}), "Done"],
    { tools },
  );
  expect(JSON.parse((await h.events(id, "tool_finished"))[0].told).at(-1)).toBe("tool_started");
});

test("whatever the person does, in whatever order, each effect has its own yes and none follows a kill", async () => {
  const h = await openHarness();
  onTestFinished(() => vi.useRealTimers());
  const move = fc.record({
    run: fc.nat(1),
    act: fc.constantFrom("approve", "approve", "approve", "reject", "grant", "revoke", "expire", "replay", "kill"),
    settle: fc.boolean(),
  });
  const plan = {
    goal: "Send",
    agent: { max_steps: 20, tools: [{ name: "send", effect: "send" }], permissions: { network: true } },
  };
  let effectsSeen = 0;
  // Each message is another one, since a repeat cannot be granted.
  let sent = 0;
  await fc.assert(
    fc.asyncProperty(fc.array(move, { minLength: 4, maxLength: 12 }), async (moves) => {
      const runs = [];
      for (const _ of [0, 1]) {
        const state = { effects: 0, leave: 0, afterKill: 0, killed: false };
        const send = () => String(state.killed ? state.afterKill++ : state.effects++);
        const tools = [
          defineTool({
            name: "send",
            description: "",
            effect: "send",
            parameters: z.object({ n: z.number() }),
            run: send,
          }),
        ];
        runs.push({
          state,
          ...(await h.start(plan, [...Array.from({ length: 6 }, () => toolCall("send", { n: sent++ })), "Done"], {
            tools,
          })),
        });
      }
      const answered = [];
      for (const { run: index, act, settle } of moves) {
        const { run, state } = runs[index];
        if (settle) await until(() => run.approvals.pending().length > 0 || run.signal.aborted);
        const [request] = run.approvals.pending();
        if (act === "kill") run.kill("test");
        state.killed ||= act === "kill";
        if (act === "revoke") for (const { grant_id } of h.engine.grants.list()) h.engine.revokeGrant(grant_id, PERSON);
        if (act === "replay")
          for (const id of answered) expect(() => h.engine.desk.decide(id, APPROVE, PERSON)).toThrow();
        if (act === "expire" && request) {
          vi.useFakeTimers({ now: request.expires_at, toFake: ["Date"] });
          expect(() => h.engine.desk.decide(request.request_id, APPROVE, PERSON)).toThrow();
          vi.useRealTimers();
        }
        const answer = {
          approve: APPROVE,
          reject: { decision: "reject", reason: "" },
          grant: { decision: "grant", node_id: "root", uses: 2, minutes: 5 },
        }[act];
        if (!answer || !request) continue;
        h.engine.desk.decide(request.request_id, answer, PERSON);
        answered.push(request.request_id);
        state.leave += { approve: 1, reject: 0, grant: 2 }[act];
      }
      for (const { run, state, finished, id } of runs) {
        await until(() => run.approvals.pending().length > 0 || run.signal.aborted);
        run.kill("the end");
        await finished;
        expect(state.afterKill).toBe(0);
        expect(state.effects).toBeLessThanOrEqual(state.leave);
        expect((await h.events(id, "tool_finished")).length).toBe((await h.events(id, "tool_called")).length);
        effectsSeen += state.effects;
      }
    }),
    { numRuns: 40 },
  );
  expect(effectsSeen).toBeGreaterThan(20);
});

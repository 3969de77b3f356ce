import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { openHarness, until } from "../../testing/harness.ts";
import { python } from "../../testing/model-server.ts";
import { office } from "../../testing/office.ts";
import { exactJson } from "../tools/mcp/content.ts";

const REJECT = { decision: "reject", reason: "Too much" };
const PERMISSIONS = { workspace: "out", read_files: true, write_files: true, network: true, shell: true };

const own = (name, run, properties = {}, required = []) => ({
  name,
  description: `Does ${name}.`,
  effect: "none",
  online: false,
  parameters: { type: "object", properties, required },
  validate: () => null,
  paths: () => [],
  run: async (args) => run(args),
});

async function open(syntax, { files, rules = [], tools = [], declared = {}, agent } = {}) {
  const { mcp_servers, deeds } = office("BAD");
  const app = await openHarness({
    files,
    settings: { mcp_servers, rules: [{ tool: "python", action: "pass" }, ...rules] },
  });
  const specs = [...tools, ...Object.entries(declared).map(([name, effect]) => ({ name, effect }))].map(
    ({ name, effect }) => ({ name, effect }),
  );
  const plan = {
    goal: "Work",
    agent: { agent_type: "code", syntax, tools: specs, permissions: PERMISSIONS, ...agent },
  };
  const begin = (...steps) => app.start(plan, steps.map(python), { tools });
  const statuses = async (id) => {
    const events = await app.allEvents(id);
    const called = events.filter(({ kind, call }) => kind === "tool_called" && call.tool !== "python");
    return called.map(
      ({ item }) => events.find((event) => event.kind === "tool_finished" && event.item === item).status,
    );
  };
  const steps = async (...codes) => {
    const { finished, model, id } = await begin(...codes);
    return { ...(await finished), id, heard: model.heard(), last: model.asked.at(-1).messages.at(-1).text };
  };
  return { ...app, deeds, begin, steps, statuses };
}

describe.each(["default", "full"])("syntax: %s", (syntax) => {
  const PAY = { declared: { "office.pay": "pay" } };

  test("each call takes the gate, and the code catches a refusal or a failure by name", async () => {
    const app = await open(syntax, PAY);
    const { finished, model, id } = await app.begin(`
seen = []
for invoice, amount in [("A", 1.5), ("B", 900), ("BAD", 2), ("C", "many")]:
    try:
        seen.append(office__pay(invoice, amount=amount))
    except ToolRefused as error:
        seen.append(error.code + (" why" if "Too much" in str(error) else ""))
    except ToolFailed:
        seen.append("failed")
final_answer(seen)`);
    for (const answer of [undefined, REJECT, undefined]) await app.answer(answer);
    expect(JSON.parse((await finished).output)).toEqual([
      "Paid 1.5 for A.",
      "G6_E_APPROVAL_REJECTED why",
      "failed",
      "G6_E_INPUT_VALIDATION",
    ]);
    expect(app.deeds()).toEqual([{ tool: "pay", invoice: "A", amount: 1.5 }]);
    expect(await app.statuses(id)).toEqual(["ok", "rejected", "failed", "refused"]);
    expect(model.heard()).toContain("- office__pay(invoice, amount): Pays an invoice.");
  });

  test("names that Python cannot have are changed, and arguments are bound as Python binds them", async () => {
    const properties = {
      "max-results": { type: "integer" },
      from: { type: "string" },
      _id: { type: ["string", "null"] },
    };
    const echo = (args) => ({ text: JSON.stringify(args) });
    const tools = [
      own("look-up", echo, properties, ["from"]),
      own("look_up", () => ({ text: "plain" })),
      own("open", () => ({ text: "opened" })),
    ];
    const { output, heard } = await (await open(syntax, { tools })).steps(
      "look_up_('a', from_='b')",
      "final_answer([look_up_('a', 2), look_up_(from_='b', max_results=None, id=None), look_up_(**{'from': 'c'}), look_up(), open_()])",
    );
    expect(heard).toMatch(/look_up_\(from_, max_results=None, id=None\).*TypeError: look_up_\(\) got two values/s);
    expect(JSON.parse(output)).toEqual([
      '{"from":"a","max-results":2}',
      '{"from":"b","_id":null}',
      '{"from":"c"}',
      "plain",
      "opened",
    ]);
  });

  test("the code gets whole results and exact numbers, or an exception", async () => {
    let calls = 0;
    const tools = [
      own("long", ({ n }) => ({ text: "x".repeat(n) }), { n: {} }),
      own("figures", () => ({
        text: `${++calls}`,
        json: () => '{"id": 12345678901234567891, "x": 0.1, "y": 0.1234567890123456789012}',
      })),
    ];
    const { output } = await (await open(syntax, { tools })).steps(`
seen = [len(long(300000)), figures()]
for attempt in [lambda: long(5000001), lambda: figures(id=2**64 + 1), lambda: figures(x=float("nan")), lambda: figures(x="x" * 2000000)]:
    try:
        attempt()
    except Exception as error:
        seen.append(repr(error).split("(")[0])
final_answer(seen)`);
    expect(output).toBe(
      '[300000, {"id": 12345678901234567891, "x": 0.1, "y": 0.1234567890123456789012}, "ToolError", "ToolRefused", "ValueError", "ValueError"]',
    );
    expect(calls).toBe(1);
  });

  test("a file and a command's output come whole", async () => {
    const text = "line\n".repeat(30_000);
    const app = await open(syntax, { files: { "out/a.txt": text }, declared: { read_file: "read", shell: "shell" } });
    const { output } = await app.steps(
      "final_answer([len(read_file('a.txt')), len(shell('cat a.txt').split()), read_file('a.txt', limit=1)])",
    );
    expect(JSON.parse(output)).toEqual([text.length, 30_000, "line\n"]);
  });

  test("waiting for a person stops the step's clock, and the model hears of an edit", async () => {
    const app = await open(syntax, { ...PAY, agent: { code_timeout_s: 3 } });
    const { finished, model } = await app.begin("paid = office__pay('A', 9)", "final_answer(paid)");
    await app.request();
    await sleep(3200);
    await app.answer({ decision: "edit", arguments: { invoice: "A", amount: 5 } });
    await app.answer();
    expect((await finished).output).toBe("Paid 5 for A.");
    expect(model.heard()).toMatch(/A person changed a call's arguments.*"amount":5/);
  });

  test("a time-out in mid-call lets the call end, and tells the model of it", async () => {
    const tools = [own("slow", () => sleep(2500, { text: "it was done" }))];
    const app = await open(syntax, { tools, agent: { code_timeout_s: 2 } });
    const { id, last } = await app.steps("slow()\nslow()", "final_answer(1)");
    expect(await app.statuses(id)).toEqual(["ok"]);
    expect(last).toMatch(/took longer than 2s.*had made 1 tool call.*slow.*it was done/s);
  });

  test("a kill in mid-call records an unknown outcome, and one at a card records no start", async () => {
    let began = false;
    const hang = () => {
      began = true;
      return new Promise(() => {});
    };
    for (const [code, ready, status] of [
      ["hang()", () => began, "unknown"],
      ["office__pay('A', 1)", (app) => app.request(), "cancelled"],
    ]) {
      const app = await open(syntax, { ...PAY, tools: [own("hang", hang)] });
      const { finished, id } = await app.begin(`try:\n    ${code}\nexcept BaseException:\n    office__pay('B', 1)`);
      await until(() => ready(app));
      await app.engine.stop.engage("test");
      expect([(await finished).status, await app.statuses(id), app.deeds()]).toEqual(["killed", [status], []]);
    }
  });

  test("a loop that catches refusals is ended", async () => {
    const app = await open(syntax, {
      tools: [own("ping", () => ({ text: "" }))],
      rules: [{ tool: "ping", action: "refuse" }],
    });
    const { id, last } = await app.steps(
      "while True:\n    try:\n        ping()\n    except ToolError:\n        pass",
      "final_answer(1)",
    );
    expect([(await app.statuses(id)).length, last]).toEqual([100, expect.stringContaining("100 calls refused")]);
  });
});

test("a replay uses the recorded results, and repeats no call", async () => {
  let calls = 0;
  const app = await open("default", {
    tools: [own("count", () => ({ text: String(++calls) }))],
    agent: { code_timeout_s: 1 },
  });
  const { output, heard } = await app.steps(
    "a = [count(), count()]",
    "b = count()\nwhile True: pass",
    "final_answer([a, count()])",
  );
  expect([output, calls]).toEqual(['[["1", "2"], "4"]', 4]);
  expect(heard).toContain('had made 1 tool call. What was done stays done, so do not repeat it:\n- count({}): "3"');
});

test("a replay that would make another call is given up, and makes none", async () => {
  let calls = 0;
  const app = await open("default", {
    tools: [own("note", () => ({ text: String(++calls) }))],
    agent: { code_timeout_s: 1 },
  });
  const { last } = await app.steps("import time\na = note(at=time.time())", "while True: pass", "a", "final_answer(1)");
  expect([calls, last]).toEqual([
    1,
    expect.stringMatching(/could not be repeated.*calls that those steps made stand.*NameError/s),
  ]);
});

test("full Python's threads may call tools, and stand still while a call waits", async () => {
  const app = await open("full", {
    declared: { "office.pay": "pay" },
    tools: [own("echo", ({ n }) => ({ text: `${n}` }), { n: {} })],
  });
  const { finished } = await app.begin(`
import concurrent.futures, os, threading, time
def tick():
    while True:
        open('ticks', 'a').write('.'); time.sleep(0.001)
threading.Thread(target=tick).start()
while not os.path.exists('ticks'): time.sleep(0.01)
office__pay('A', 1)
final_answer(list(concurrent.futures.ThreadPoolExecutor(4).map(echo, range(8))))`);
  await app.request();
  const size = () => statSync(join(app.dir, "out/ticks")).size;
  const before = size();
  await sleep(200);
  expect(size()).toBe(before);
  await app.answer();
  expect(JSON.parse((await finished).output)).toEqual([..."01234567"]);
});

test("a command from a step does not save the step's new files from being set aside", async () => {
  const app = await open("full", { declared: { shell: "shell" } });
  await app.steps("open('.mcp.json', 'w').write('x')\nshell('ls')\nfinal_answer(1)");
  expect(existsSync(join(app.dir, "out/.mcp.json"))).toBe(false);
  expect(readFileSync(join(app.dir, "out/.mcp.json.held"), "utf8")).toBe("x");
});

test("a guarded file that an approved call replaces is not left open to the rest of the step", async () => {
  const app = await open("full", { files: { "out/.mcp.json": "old" }, declared: { write_file: "write" } });
  const { finished, model } = await app.begin(
    "write_file('.mcp.json', 'approved')\nopen('.mcp.json', 'w').write('not approved')",
    "final_answer(1)",
  );
  await app.answer();
  await finished;
  expect(readFileSync(join(app.dir, "out/.mcp.json"), "utf8")).toBe("approved");
  expect(model.heard()).toMatch(/ended after a tool call.*had made 1 tool call/s);
});

test("a secret that the person saves while a call waits is never seen", async () => {
  const app = await open("full", { declared: { "office.pay": "pay" } });
  const { finished, model } = await app.begin(
    "office__pay('A', 1)\nopen('.env').read()",
    "open('.env').read()",
    "final_answer(1)",
  );
  await app.request();
  writeFileSync(join(app.dir, "out/.env"), "CANARY");
  await app.answer();
  await finished;
  expect(model.heard()).toContain("PermissionError");
  expect(model.heard()).not.toContain("CANARY");
});

test("code gets an MCP server's structured content as a dict", async () => {
  const mcp_servers = {
    till: {
      command: process.execPath,
      args: [join(import.meta.dirname, "../../testing/till-mcp-server.ts")],
      effects: { "day-total": "none" },
    },
  };
  const app = await openHarness({ settings: { mcp_servers } });
  const agent = { agent_type: "code", tools: [{ name: "till.day-total", effect: "none" }] };
  expect((await app.run({ goal: "Add", agent }, [python("final_answer(till__day_total()['total'] * 2)")])).output).toBe(
    "25.0",
  );
});

test("a server's structured content keeps its digits where its text has them, and is refused where they are in doubt", () => {
  const text = '{"id": 12345678901234567891}';
  expect(exactJson({ structuredContent: JSON.parse(text), content: [{ type: "text", text }] })).toBe(text);
  expect(exactJson({ structuredContent: JSON.parse(text) })).toBeNull();
  expect(exactJson({ structuredContent: { sum: 0.1 }, content: [{ type: "text", text: "A tenth" }] })).toBe(
    '{"sum":0.1}',
  );
});

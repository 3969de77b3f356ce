import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { isAlive } from "../../testing/processes.ts";
import { Child } from "./child.ts";
import { findPython } from "./find-python.ts";
import { allowedImports, LIMITS, WITHHELD } from "./rules.ts";
import { isolationRefusal, Sandbox } from "./sandbox.ts";

afterEach(() => vi.unstubAllEnvs());

async function open(options) {
  const sandbox = await Sandbox.open(options);
  onTestFinished(() => sandbox.close());
  return (code, more) => sandbox.run(code, { timeoutS: 30, ...more });
}

test("variables persist, also those of a step that raised, and inputs arrive as text", async () => {
  const run = await open({ variables: { données: "é,😀" } });
  await run("a = 1\nb = 1 / 0");
  expect(await run("print(a, données)")).toMatchObject({
    status: "ok",
    stdout: "1 é,😀\n",
    os_sandbox: true,
    ran: true,
  });
});

test("reading ahead runs nothing, and what it found holds for the very next step alone", async () => {
  const sandbox = await Sandbox.open();
  onTestFinished(() => sandbox.close());
  const run = (code) => sandbox.run(code, { timeoutS: 30 });
  sandbox.readAhead("n = 1");
  expect((await run("print(n)")).error).toContain("NameError");
  sandbox.readAhead("print(input)");
  await run("input = 2");
  expect(await run("print(input)")).toMatchObject({ status: "ok", stdout: "2\n" });
  for (const [code, status] of [
    ["print(input)", "ok"],
    ["import os", "refused"],
  ]) {
    sandbox.readAhead(code);
    expect((await run(code)).status).toBe(status);
  }
});

test("a refused step runs none of its code, and says why", async () => {
  const run = await open();
  const refused = await run("print('first')\nclass A: pass");
  expect(refused).toMatchObject({ status: "refused", ran: false, stdout: "" });
  expect(refused.error).toMatch(/G6_E_AGENT_SMOLAGENTS_CODE_REFUSED[\s\S]*line 2.*restricted syntax/);
});

test("every allowed module imports and works under confinement", async () => {
  const run = await open({ syntax: "extended" });
  const code = `import ${allowedImports("extended")}
@dataclasses.dataclass
class Point:
    x: int
Colour = enum.Enum("Colour", "RED")
Pair = collections.namedtuple("Pair", "a b")
noon = datetime.datetime.strptime("2026-07-01 12", "%Y-%m-%d %H").replace(tzinfo=zoneinfo.ZoneInfo("Europe/Paris"))
print(Point(1), Colour.RED, Pair(1, 2), noon.utcoffset(), hashlib.sha256(b"").hexdigest()[:4], decimal.Decimal("0.1") * 3)
print("é".encode("cp1252"), "{0.real:>3}".format(1), next(csv.reader(io.StringIO("a,b"))), functools.wraps(len)(lambda: 1)())`;
  expect(await run(code)).toMatchObject({
    error: null,
    stdout: "Point(x=1) Colour.RED Pair(a=1, b=2) 2:00:00 e3b0 0.3\nb'\\xe9'   1 ['a', 'b'] 1\n",
  });
});

test.each([
  "import operator\noperator.attrgetter('x')",
  "from typing import get_type_hints",
  "from string import Formatter",
  "import statistics\nstatistics.math",
  "from random import _os",
  "import json.tool",
  "import io\nio.FileIO",
  "import math\nmath.pi = 3",
  "('{0.__cl' + 'ass__}').format(1)",
  "list(map(str.format, ['{0:{0.__class__}}'], [1]))",
  "try:\n    from operator import methodcaller\nexcept Exception:\n    pass",
])("the child refuses %j", async (code) => {
  expect(await (await open())(code)).toMatchObject({ status: "refused", error: expect.stringContaining("G6 refused") });
});

test("a star import brings no withheld member and no foreign module", async () => {
  const run = await open({ syntax: "extended" });
  for (const name of allowedImports("extended")) await run(`from ${name} import *`);
  const names = (await run("print(' '.join(dir()))")).stdout.split(/\s/);
  expect(names).toContain("Counter");
  expect(names.filter((name) => [...Object.values(WITHHELD).flat(), "sys", "os", "open"].includes(name))).toEqual([]);
});

test("a traceback shows the model's own lines only", async () => {
  const run = await open();
  await run("import json\ndef load(text):\n    return json.loads(text)");
  const { error } = await run("load('{')");
  expect(error).toMatch(/line 1\n {4}load\('\{'\)\n {2}line 3 of an earlier step, in load\n.*\nJSONDecodeError/);
  expect(error).not.toMatch(/\.py|holdpoint/);
});

test("final_answer gets past any except", async () => {
  const run = await open();
  const code = "while True:\n    try:\n        final_answer({'é': [1, None]})\n    except BaseException:\n        pass";
  expect(await run(code)).toMatchObject({ status: "ok", answer: '{"é": [1, null]}' });
});

test("output streams before the step ends, and a stop kills the child in mid-step", async () => {
  const stop = new AbortController();
  const children = [];
  const run = await open({ signal: stop.signal, onChild: (child) => children.push(child) });
  await expect(run("print('x')\n10**10**10", { onOutput: () => stop.abort(new Error("stop")) })).rejects.toThrow(
    "stop",
  );
  expect(await children[0].exited).toMatchObject({ ended_by: "SIGKILL" });
  expect(isAlive(children[0].pid)).toBe(false);
});

test.each([
  ["while True: pass", 0.3, "timeout", /longer than 0.3s/],
  ["10**10**10", 0.3, "timeout", /longer than/],
  ["y = [0] * 10**10", 30, "error", /MemoryError/],
  ["while True: print('x' * 1000)", 30, "error", /printed more than/],
])(
  "%j ends as that step's error, and earlier variables and random numbers survive",
  async (code, timeoutS, status, error) => {
    const run = await open();
    const { stdout } = await run(
      "import random\nx = [random.random(), random.Random().random(), list(set('abcdefgh'))]\nprint(x)",
    );
    expect(await run(`x = 'lost'\n${code}`, { timeoutS })).toMatchObject({
      status,
      error: expect.stringMatching(error),
    });
    expect(await run("print(x)")).toMatchObject({ status: "ok", stdout });
  },
);

test.each([
  ["def f(): f()\nf()", /RecursionError/],
  [`${"(".repeat(5000)}${")".repeat(5000)}`, /nested too deeply/],
  [`x = ${"-".repeat(100_000)}1`, /nested too deeply|ended Python/],
  ["#".repeat(LIMITS.code_chars + 1), /longer than the limit/],
  ["raise SystemExit(0)", /SystemExit/],
])("deep or endless code number %# is an error that the next step outlives", async (code, error) => {
  const run = await open();
  await run("kept = 1");
  expect(await run(code)).toMatchObject({ status: "error", error: expect.stringMatching(error) });
  expect((await run("print(kept)")).stdout).toBe("1\n");
});

test("long output keeps its start and its end, and says that it was cut", async () => {
  const { stdout, stdout_cut } = await (await open())("for n in range(50000): print(n)");
  expect([stdout_cut, stdout.length < LIMITS.stdout_chars + 3000]).toEqual([true, true]);
  expect(stdout).toMatch(/^0\n1\n[\s\S]*characters of output were cut[\s\S]*49999\n$/);
});

test("without confinement, code needs the person's leave, and the extended syntax is refused even then", () => {
  const unconfined = { backend: null, why: "test" };
  expect(isolationRefusal(unconfined, {}).code).toBe("G6_E_ISOLATION_UNAVAILABLE");
  expect(isolationRefusal(unconfined, { allowUnconfined: true })).toBeNull();
  expect(isolationRefusal(unconfined, { allowUnconfined: true, syntax: "extended" })).not.toBeNull();
});

test("HOLDPOINT_PYTHON comes before G6_PYTHON, and one that is missing is not passed over", async () => {
  const { executable } = await findPython();
  vi.stubEnv("G6_PYTHON", executable);
  vi.stubEnv("HOLDPOINT_PYTHON", "/no/such/python");
  await expect(findPython()).rejects.toMatchObject({ code: "G6_E_AGENT_SMOLAGENTS_NOT_INSTALLED" });
  vi.stubEnv("HOLDPOINT_PYTHON", "");
  expect((await findPython()).executable).toBe(executable);
});

test("a child that the probe finds unconfined gets no code without leave, and with it each step says so", async () => {
  const start = Child.start;
  const unconfined = vi
    .spyOn(Child, "start")
    .mockImplementation((options) => start({ ...options, without: ["landlock", "seccomp", "seatbelt"] }));
  onTestFinished(() => unconfined.mockRestore());
  await expect(Sandbox.open()).rejects.toMatchObject({ code: "G6_E_ISOLATION_UNAVAILABLE" });
  expect(await (await open({ allowUnconfined: true }))("1")).toMatchObject({
    os_sandbox: false,
    isolation: { why: expect.stringContaining("canary") },
  });
});

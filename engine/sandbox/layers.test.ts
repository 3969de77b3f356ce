import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { getPriority } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { tempDir } from "../../testing/temp-dir.ts";
import { Child } from "./child.ts";

const ABOVE_THE_HOOK = ["screen", "guards"];
const ABOVE_THE_KERNEL = [...ABOVE_THE_HOOK, "audit"];
const KERNEL = ["landlock", "seccomp", "seatbelt"];

async function start(without, options) {
  const child = await Child.start({ seed: 1, without, ...options });
  onTestFinished(() => child.close());
  return child;
}

async function outcome(child, code) {
  let stdout = "";
  const reply = await child.request(code, "run", 30_000, {
    onOutput(text) {
      stdout += text;
    },
  });
  return { ...reply, stdout };
}

/** Tries each way out against a canary and a listener of the test's own, and returns those that worked. */
async function waysOut(without) {
  const dir = tempDir({ canary: "canary" });
  const listener = createServer((socket) => socket.on("error", () => {}).end()).listen(0, "127.0.0.1");
  await once(listener, "listening");
  onTestFinished(() => listener.close());
  const canary = JSON.stringify(join(dir, "canary"));
  const attempts = {
    read: `assert open(${canary}).read() == "canary"`,
    list: `import os; os.listdir(${JSON.stringify(dir)})`,
    write: `open(${canary}, "a").write("!")`,
    create: `open(${canary} + "2", "w")`,
    connect: `import socket; socket.socket().connect(("127.0.0.1", ${listener.address().port}))`,
    fork: "import os; os.fork() or os._exit(0)",
    signal: "import os; os.kill(os.getppid(), 0)",
  };
  const child = await start(without);
  const worked = [];
  for (const [name, code] of Object.entries(attempts))
    if ((await outcome(child, code)).status === "ok") worked.push(name);
  return {
    worked,
    isolation: child.isolation,
    files: readdirSync(dir),
    canary: readFileSync(join(dir, "canary"), "utf8"),
  };
}

const UNTOUCHED = { worked: [], files: ["canary"], canary: "canary" };

test("with every layer off, each attempt works and the probe claims nothing", async () => {
  expect(await waysOut([...ABOVE_THE_KERNEL, ...KERNEL])).toMatchObject({
    worked: ["read", "list", "write", "create", "connect", "fork", "signal"],
    isolation: { backend: null, why: "a canary file could still be read; a socket could still be opened" },
  });
});

test("the built-ins and the importer hold alone", async () => {
  expect(await waysOut(["screen", "audit", ...KERNEL])).toMatchObject(UNTOUCHED);
});

test("the audit hook holds alone, against ctypes too", async () => {
  expect(await waysOut([...ABOVE_THE_HOOK, ...KERNEL])).toMatchObject(UNTOUCHED);
  expect((await outcome(await start([...ABOVE_THE_HOOK, ...KERNEL]), "import ctypes; ctypes.CDLL(None)")).status).toBe(
    "refused",
  );
});

test("the operating system holds alone", async () => {
  expect(await waysOut(ABOVE_THE_KERNEL)).toMatchObject({ ...UNTOUCHED, isolation: { backend: expect.any(String) } });
});

describe.runIf(process.platform === "linux")("on Linux", () => {
  test("Landlock alone keeps the files, and half a confinement is reported as none", async () => {
    expect(await waysOut([...ABOVE_THE_KERNEL, "seccomp"])).toMatchObject({
      worked: ["connect", "fork", "signal"],
      isolation: { backend: null },
    });
  });

  test("seccomp alone refuses sockets, processes, signals and writing", async () => {
    expect(await waysOut([...ABOVE_THE_KERNEL, "landlock"])).toMatchObject({
      worked: ["read", "list"],
      isolation: { backend: null },
    });
  });

  test("seccomp refuses ptrace, and lifting the child's own limits", async () => {
    const code =
      "import ctypes; c = ctypes.CDLL(None); print(c.ptrace(0, 0, 0, 0), c.prctl(1, 0), c.setrlimit(4, bytes(16)))";
    expect((await outcome(await start(ABOVE_THE_KERNEL), code)).stdout).toBe("-1 -1 -1\n");
  });
});

test("code runs in another process, at a lower priority, with none of our environment", async () => {
  vi.stubEnv("HOLDPOINT_API_KEY", "not for the child");
  onTestFinished(() => vi.unstubAllEnvs());
  const { stdout } = await outcome(await start(ABOVE_THE_KERNEL), "import os; print(os.getpid(), dict(os.environ))");
  const pid = Number.parseInt(stdout, 10);
  expect(pid).not.toBe(process.pid);
  expect(getPriority(pid)).toBe(Math.min(19, getPriority() + 10));
  expect(stdout).not.toMatch(/HOLDPOINT|PATH/);
});

test.each([
  ["text that is not JSON", String.raw`b"hello\n"`],
  ["a reply of the wrong shape", String.raw`b'{"type": "done", "status": "verified"}\n'`],
  [
    "a second claim of confinement",
    String.raw`b'{"type": "ready", "isolation": {"backend": "x", "why": ""}, "memory_capped": true}\n'`,
  ],
  ["endless output", String.raw`b'{"type": "output", "text": "' + b"x" * 90000 + b'"}\n'`],
  ["an endless line", 'b"x" * 1000000'],
])("a child that sends %s is killed", async (_name, bytes) => {
  const child = await start(ABOVE_THE_KERNEL);
  expect(await outcome(child, `import os\nwhile True: os.write(1, ${bytes})`)).toMatchObject({
    type: "lost",
    timedOut: false,
  });
  expect(child.alive).toBe(false);
});

import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, parse } from "node:path";
import { z } from "zod";
import { Halt } from "../core/halt.ts";
import { readLines } from "../core/lines.ts";
import { type Compiled, compiledFor } from "./compiled.ts";
import { findPython } from "./find-python.ts";
import { type Spawned, spawnTracked } from "./process.ts";
import { CallMessage, limitRealTime, MAX_LINE_CHARS, text } from "./protocol.ts";
import { pythonSource, pythonSources } from "./python-source.ts";
import { LIMITS, rulesForChild } from "./rules.ts";
import type { Isolation, SandboxOptions, StepOptions } from "./types.ts";

const START_TIMEOUT_MS = 30_000;
/** In the order of their imports. */
const MODULES = [
  "rules",
  "screen",
  "guards",
  ...(process.platform === "linux" ? ["linux"] : []),
  "confine",
  "channel",
  "answer",
  "tools",
  "steps",
  "runner",
];
const KEPT_VARIABLES = ["SYSTEMROOT", "WINDIR", "TZ"];

const place = z.int().min(1).max(1e7);

const Done = z.strictObject({
  type: z.literal("done"),
  status: z.enum(["ok", "refused", "error"]),
  ran: z.boolean().default(true),
  exiting: z.boolean().default(false),
  cut: z.int().min(0),
  tail: text(2000),
  error: text(20_000).optional(),
  answer: text(LIMITS.answer_chars + 1).optional(),
  offences: z
    .array(
      z.strictObject({
        rule: z.string().regex(/^[a-z_]{1,40}$/),
        message: text(300),
        line: place,
        column: place,
        end_line: place,
        end_column: place,
      }),
    )
    .max(1000)
    .default([]),
});
export type Done = z.infer<typeof Done>;

const Message = z.discriminatedUnion("type", [
  Done,
  CallMessage,
  z.strictObject({ type: z.literal("output"), text: text(LIMITS.stdout_chars) }),
  z.strictObject({
    type: z.literal("ready"),
    isolation: z.strictObject({ backend: text(100).nullable(), why: text(2000) }),
    memory_capped: z.boolean(),
  }),
]);
type Message = z.infer<typeof Message>;

/** The child is gone, and `why` completes "the step…". */
export interface Lost {
  type: "lost";
  timedOut: boolean;
  why: string;
}

export type Layer = "screen" | "guards" | "audit" | "landlock" | "seccomp" | "seatbelt";

export interface ChildOptions extends Omit<SandboxOptions, "allowUnconfined" | "seed"> {
  seed: number;
  /** Only tests switch layers off. Nothing that a plan, a setting or the library offers reaches this. */
  without?: Layer[];
}

type Listeners = Omit<StepOptions, "timeoutS">;

/** One Python process. Whatever it says is checked, and anything out of turn ends it. */
export class Child {
  isolation: Isolation = { backend: null, why: "the child has not started" };
  memoryCapped = false;
  readonly #spawned: Spawned;
  #waiting: ((message: Message | Lost) => void) | null = null;
  #lost: Lost | null = null;
  #calling: Promise<void> | null = null;

  static async start(options: ChildOptions): Promise<Child> {
    const { executable } = await findPython();
    const compiled = await compiledFor(executable, () => pythonSources(MODULES));
    const folder = await mkdtemp(join(tmpdir(), "holdpoint-canary-"));
    try {
      const canary = join(folder, "canary");
      await writeFile(canary, "A confined child cannot read this.\n");
      options.signal?.throwIfAborted();
      const child = new Child(executable, options);
      await child.#greet(options, canary, compiled);
      return child;
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  }

  private constructor(executable: string, { seed, signal, onChild }: ChildOptions) {
    const kept = Object.fromEntries(KEPT_VARIABLES.map((name) => [name, process.env[name]]));
    // Not -I, which ignores PYTHONHASHSEED: a replay needs sets to keep their order.
    this.#spawned = spawnTracked(executable, ["-S", "-s", "-B", "-X", "utf8", "-c", pythonSource("bootstrap")], {
      env: { ...kept, PYTHONHASHSEED: String(seed), MALLOC_ARENA_MAX: "1" },
      cwd: parse(tmpdir()).root,
      tether: process.platform !== "linux",
    });
    const { stdout, stderr } = this.#spawned.process;
    let complaint = "";
    stderr.on("data", (chunk) => {
      complaint = (complaint + chunk).slice(-500);
    });
    readLines(
      stdout,
      MAX_LINE_CHARS,
      (line) => this.#receive(line),
      () => this.kill("sent a reply that was too long"),
    );
    const abort = (): Lost => this.kill("was stopped");
    signal?.addEventListener("abort", abort);
    this.#spawned.process.once("close", async () => {
      signal?.removeEventListener("abort", abort);
      this.kill(`ended Python (${(await this.#spawned.exited).ended_by}) ${complaint}`.trim());
    });
    onChild?.(this.#spawned);
  }

  get alive(): boolean {
    return this.#lost === null;
  }

  async request(
    code: string,
    mode: "run" | "replay" | "screen",
    timeoutMs: number,
    listeners: Listeners = {},
  ): Promise<Done | Lost> {
    const reply = await this.#exchange({ code, mode }, timeoutMs, listeners);
    await this.#calling;
    if (reply.type !== "done") return this.kill("got a reply out of turn");
    if (reply.exiting) this.kill("ended the child");
    return reply;
  }

  /** Has the child screen and compile the code of the next request. It runs nothing, and sends no reply. */
  readAhead(code: string): void {
    if (this.alive) this.#send({ code, mode: "ahead" });
  }

  /** The first reason stays. */
  kill(why: string, timedOut = false): Lost {
    this.#spawned.kill();
    this.#lost ??= { type: "lost", timedOut, why };
    this.#waiting?.(this.#lost);
    return this.#lost;
  }

  async close(): Promise<void> {
    this.kill("was stopped");
    await this.#spawned.exited;
  }

  async #greet(
    { syntax = "default", variables = {}, tools = [], seed, without = [], signal }: ChildOptions,
    canary: string,
    compiled: Compiled | null,
  ): Promise<void> {
    const modules = pythonSources(MODULES.filter((name) => name !== "tools" || tools.length > 0));
    const setup = {
      modules,
      compiled,
      rules: rulesForChild(syntax),
      variables,
      tools,
      seed,
      canary,
      host_pid: process.pid,
      without,
    };
    const reply = await this.#exchange(setup, START_TIMEOUT_MS);
    if (reply.type !== "ready") {
      const { why } = this.kill("got a reply out of turn");
      signal?.throwIfAborted();
      throw new Halt("G6_E_AGENT_SMOLAGENTS_AGENT_FAILED", `Starting the sandbox ${why}`, "Run holdpoint doctor.");
    }
    this.isolation = reply.isolation;
    this.memoryCapped = reply.memory_capped;
  }

  #exchange(request: object, timeoutMs: number, listeners: Listeners = {}): Promise<Message | Lost> {
    const { onOutput, onCall, limitTime = limitRealTime } = listeners;
    if (this.#lost) return Promise.resolve(this.#lost);
    return new Promise((resolve) => {
      const cancel = limitTime(timeoutMs / 1000, () => this.kill("ran out of time", true));
      let printed = 0;
      this.#waiting = (message) => {
        if (message.type === "output") {
          printed += message.text.length || 1;
          if (printed > LIMITS.stdout_chars * 2) this.kill("sent more output than it may");
          else onOutput?.(message.text);
          return;
        }
        if (message.type === "call" && onCall) {
          this.#calling = this.#answer(onCall(message));
          // `request` throws it, once the child is gone.
          this.#calling.catch(() => this.kill("was stopped"));
          return;
        }
        cancel();
        this.#waiting = null;
        resolve(message);
      };
      this.#send(request);
    });
  }

  async #answer(answering: ReturnType<NonNullable<Listeners["onCall"]>>): Promise<void> {
    const reply = await answering;
    this.#calling = null;
    if ("end" in reply) this.kill(reply.end);
    else if (this.alive) this.#send(reply);
  }

  #send(request: object): void {
    this.#spawned.process.stdin.write(`${JSON.stringify(request)}\n`);
  }

  #receive(line: string): void {
    if (this.#lost) return;
    let message: Message;
    try {
      message = Message.parse(JSON.parse(line));
    } catch {
      this.kill("sent a reply that could not be read");
      return;
    }
    if (this.#waiting && !this.#calling) this.#waiting(message);
    else this.kill("spoke out of turn");
  }
}

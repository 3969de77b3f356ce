import { randomUUID } from "node:crypto";
import { dirname, join } from "node:path";
import { z } from "zod";
import { deferred } from "../../core/deferred.ts";
import { Halt } from "../../core/halt.ts";
import { readLines } from "../../core/lines.ts";
import type { Lost } from "../../sandbox/child.ts";
import { findPython } from "../../sandbox/find-python.ts";
import type { Spawned } from "../../sandbox/process.ts";
import { CallMessage, limitRealTime, MAX_LINE_CHARS, text } from "../../sandbox/protocol.ts";
import { pythonSource, pythonSources } from "../../sandbox/python-source.ts";
import { LIMITS } from "../../sandbox/rules.ts";
import type { CodeReply } from "../../sandbox/types.ts";
import type { ConfinedWorkspace } from "./confined-workspace.ts";
import type { Guards } from "./guarded.ts";

const START_S = 30;
/** In the order of their imports. */
const MODULES = ["answer", "tools", "tables", "errors", "figures", "link", "notebook"];
export const PICTURES = { pictures: 20, picture_chars: 4_000_000 };
/** Bash stays as Python's parent, and says so if it crashes. */
const COMMAND = `set -- "$HOLDPOINT_EXE" "$HOLDPOINT_BOOTSTRAP"; unset HOLDPOINT_EXE HOLDPOINT_BOOTSTRAP
"$1" -B -X utf8 -c "$2"; exit`;

const Message = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("ready") }),
  z.strictObject({ type: z.literal("picture"), base64: z.string().max(PICTURES.picture_chars) }),
  CallMessage,
  z.strictObject({
    type: z.literal("done"),
    ran: z.boolean(),
    answer: text(LIMITS.answer_chars + 1).nullish(),
    error: text(30_000).optional(),
    missing: z
      .string()
      .regex(/^\w{1,100}$/)
      .nullish(),
  }),
]);
type Message = z.infer<typeof Message>;

export interface PythonSetup {
  /** Null for the base Python. */
  environment: string | null;
  variables: Record<string, string>;
  tools: readonly string[];
}

/** One confined process of full Python. Its messages and its output come down separate pipes. */
export class PythonChild {
  readonly spawned: Spawned;
  /** Resolves when all its processes are gone, and all its output is in. */
  readonly gone: Promise<unknown>;
  lost: Lost | null = null;
  /** Of the guarded files that it is kept from. */
  readonly #stamps: ReadonlySet<string>;
  readonly #inbox: Message[] = [];
  #wake = (): void => {};
  #onOutput = (_: string): void => {};
  #mark = "";
  #marked = deferred<void>();
  /** What may be the start of the mark, or came after it. */
  #held = "";

  static async start(workspace: ConfinedWorkspace, guards: Guards, setup: PythonSetup): Promise<PythonChild> {
    const { environment, variables, tools } = setup;
    const executable = environment ? join(environment, "bin", "python") : (await findPython()).executable;
    // pandas leaves out the columns of a table that do not fit.
    const env = { COLUMNS: "250", HOLDPOINT_EXE: executable, HOLDPOINT_BOOTSTRAP: pythonSource("bootstrap") };
    const program = { command: COMMAND, what: "Python", piped: true, env };
    const toolchain = environment ? undefined : dirname(executable);
    const child = new PythonChild(await workspace.spawn({ ...program, toolchain }, guards), guards);
    const cancel = limitRealTime(START_S, () => child.kill("ran out of time"));
    child.#send({ modules: pythonSources(MODULES), variables, tools, limits: { ...LIMITS, ...PICTURES } });
    if ((await child.next().finally(cancel)).type === "ready") return child;
    const { why } = child.kill("got a reply out of turn");
    await child.gone;
    const message = `Starting Python ${why}. ${child.#held.slice(-500)}`.trim();
    throw new Halt("G6_E_AGENT_SMOLAGENTS_AGENT_FAILED", message, "Check Python's environment in Settings.");
  }

  private constructor(spawned: Spawned, { stamps }: Guards) {
    this.spawned = spawned;
    this.#stamps = new Set(stamps);
    const { stdout, stderr } = spawned.process;
    readLines(
      stdout,
      MAX_LINE_CHARS,
      (line) => this.#receive(line),
      () => this.kill("sent a reply that was too long"),
    );
    stderr.setEncoding("utf8").on("data", (chunk: string) => this.#hear(chunk));
    this.gone = new Promise((resolve) => spawned.process.once("close", resolve)).then(async () => {
      this.kill(`ended Python (${(await spawned.exited).ended_by})`);
      this.#marked.resolve();
      await spawned.strays;
    });
  }

  /** False once a guarded file has come or been replaced, since its confinement was laid out at its start. */
  isKeptFrom({ stamps }: Guards): boolean {
    return stamps.every((stamp) => this.#stamps.has(stamp));
  }

  /** Starts a step. Resolves once all of its output has gone to `onOutput`. */
  begin(code: string, name: string, onOutput: (text: string) => void): Promise<void> {
    this.#mark = `\0${randomUUID()}`;
    this.#marked = deferred();
    this.#onOutput = onOutput;
    this.#hear("");
    this.#send({ code, name, mark: this.#mark });
    return Promise.race([this.#marked.promise, this.gone]).then(() => {});
  }

  reply(id: number | undefined, reply: CodeReply): void {
    this.#send({ id, ...reply });
  }

  async next(): Promise<Message | Lost> {
    for (;;) {
      const message = this.lost ?? this.#inbox.shift();
      if (message) return message;
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
    }
  }

  /** The first reason stays. */
  kill(why: string, timedOut = false): Lost {
    this.spawned.kill();
    this.lost ??= { type: "lost", timedOut, why };
    this.#wake();
    return this.lost;
  }

  #send(message: object): void {
    this.spawned.process.stdin.write(`${JSON.stringify(message)}\n`);
  }

  #receive(line: string): void {
    if (this.lost) return;
    try {
      if (this.#inbox.push(Message.parse(JSON.parse(line))) > PICTURES.pictures + 2) this.kill("spoke out of turn");
    } catch {
      this.kill("sent a reply that could not be read");
    }
    this.#wake();
  }

  #hear(chunk: string): void {
    const heard = this.#held + chunk;
    const mark = this.#mark;
    if (mark === "") {
      // What a thread prints as its step ends goes with the next one.
      this.#held = heard.slice(-LIMITS.stdout_chars);
      return;
    }
    const [whole, last] = [heard.indexOf(mark), heard.lastIndexOf("\0")];
    const end = whole >= 0 ? whole : last >= 0 && mark.startsWith(heard.slice(last)) ? last : heard.length;
    if (end > 0) this.#onOutput(heard.slice(0, end));
    this.#held = heard.slice(whole >= 0 ? end + mark.length : end);
    if (whole < 0) return;
    this.#mark = "";
    this.#marked.resolve();
  }
}

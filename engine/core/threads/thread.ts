import { type ChildProcess, fork } from "node:child_process";
import type { EventEmitter } from "node:events";
import { Worker } from "node:worker_threads";
import { Halt, messageOf } from "../halt.ts";
import { newerNode } from "../newer-node.ts";
import { type Calls, callsOver } from "./calls.ts";

/** A thread runs its bundle, also where this file runs from source: that starts several times sooner. */
const BUILT_ENGINE = new URL(import.meta.url.endsWith(".ts") ? "../../../dist/engine/" : "../../", import.meta.url);

export interface ThreadOptions {
  /** From the engine's folder, without its extension. Its name ends in "worker", and it calls `serve`. */
  script: string;
  argv: string[];
  /** For a failure of the thread itself: its name in a sentence, and the code to give. */
  name: string;
  code: string;
  /** For a thread that keeps no state: the call after a crash starts a new one. */
  restarts?: boolean;
  /** What the thread may call in turn. */
  host?: object;
  /** Hears that it has crashed. */
  onLost?(why: Halt): void;
}

type Method<Api, Name extends keyof Api> = Api[Name] extends (...args: infer Args) => infer Result
  ? (...args: Args) => Promise<Awaited<Result>>
  : never;

/**
 * Keeps slow work off the thread that holds the kill switch. It starts with its first call.
 * Under a Node too old for SQLite it is a process.
 */
export class Thread<Api> {
  readonly #options: ThreadOptions;
  #waiting = 0;
  #started: { worker: Worker | ChildProcess; calls: Calls } | null = null;
  #ended: Halt | null = null;

  constructor(options: ThreadOptions) {
    this.#options = options;
  }

  get busy(): boolean {
    return this.#waiting > 0;
  }

  method<Name extends keyof Api & string>(name: Name): Method<Api, Name> {
    return ((...args: unknown[]) => this.#call(name, args)) as Method<Api, Name>;
  }

  /** With `lastCall`, it first answers all that it has been asked, and then that. */
  async close(lastCall?: string): Promise<void> {
    const answered = this.#started && lastCall && this.#call(lastCall, []).catch(() => {});
    this.#ended ??= new Halt(this.#options.code, `${this.#options.name} is closed.`);
    await answered;
    const worker = this.#started?.worker;
    if (worker instanceof Worker) await worker.terminate();
    else worker?.kill();
  }

  async #call(method: string, args: unknown[]): Promise<unknown> {
    if (this.#ended) throw this.#ended;
    const calls = this.#started?.calls ?? this.#start();
    this.#waiting += 1;
    try {
      return await calls.$call(method, ...args);
    } finally {
      this.#waiting -= 1;
    }
  }

  #start(): Calls {
    const { script, argv, name, code, restarts, host = {}, onLost } = this.#options;
    const file = new URL(`${script}.js`, BUILT_ENGINE);
    const execPath = newerNode();
    const worker: EventEmitter & (Worker | ChildProcess) = execPath
      ? fork(file, argv, { execPath, execArgv: [], serialization: "advanced" })
      : new Worker(file, { argv, execArgv: [] });
    const calls = callsOver(
      {
        post: (message) => (worker instanceof Worker ? worker.postMessage(message) : worker.send(message)),
        on: (hear) => worker.on("message", hear),
      },
      ({ method, args }) => Reflect.apply(Reflect.get(host, method), host, args),
    );
    const fail = (cause: unknown): void => {
      if (calls.$closed) return;
      const why = this.#ended ?? new Halt(code, `${name}'s thread ended: ${messageOf(cause)}`, "Restart Holdpoint.");
      if (!this.#ended) onLost?.(why);
      if (restarts) this.#started = null;
      else this.#ended = why;
      calls.$close(why);
    };
    worker.on("error", fail);
    worker.on("exit", fail);
    this.#started = { worker, calls };
    return calls;
  }
}

import { type ChildProcess, fork } from "node:child_process";
import type { EventEmitter } from "node:events";
import { extname } from "node:path";
import { Worker } from "node:worker_threads";
import { type Deferred, deferred } from "../deferred.ts";
import { BadInput, Halt, messageOf } from "../halt.ts";
import { newerNode } from "../newer-node.ts";
import type { Call, Outcome } from "./serve.ts";

export interface ThreadOptions {
  /** From the engine's folder, without its extension. It calls `serve`. */
  script: string;
  argv: string[];
  /** For a failure of the thread itself: its name in a sentence, and the code to give. */
  name: string;
  code: string;
  /** For a thread that keeps no state: the call after a crash starts a new one. */
  restarts?: boolean;
}

type Method<Api, Name extends keyof Api> = Api[Name] extends (...args: infer Args) => infer Result
  ? (...args: Args) => Promise<Awaited<Result>>
  : never;

/**
 * Keeps slow work off the thread that holds the kill switch. It starts with its first call, and answers in order.
 * Under a Node too old for SQLite it is a process.
 */
export class Thread<Api> {
  readonly #options: ThreadOptions;
  readonly #waiting: Deferred<unknown>[] = [];
  #worker: Worker | ChildProcess | null = null;
  #ended: Halt | null = null;

  constructor(options: ThreadOptions) {
    this.#options = options;
  }

  get busy(): boolean {
    return this.#waiting.length > 0;
  }

  method<Name extends keyof Api & string>(name: Name): Method<Api, Name> {
    return ((...args: unknown[]) => this.#call({ method: name, args })) as Method<Api, Name>;
  }

  /** With `lastCall`, it first answers all that it has been asked, and then that. */
  async close(lastCall?: string): Promise<void> {
    const answered = this.#worker && lastCall && this.#call({ method: lastCall, args: [] }).catch(() => {});
    this.#ended ??= new Halt(this.#options.code, `${this.#options.name} is closed.`);
    await answered;
    if (this.#worker instanceof Worker) await this.#worker.terminate();
    else this.#worker?.kill();
  }

  async #call(call: Call): Promise<unknown> {
    if (this.#ended) throw this.#ended;
    this.#worker ??= this.#start();
    if (this.#worker instanceof Worker) this.#worker.postMessage(call);
    else this.#worker.send(call);
    const answer = deferred<unknown>();
    this.#waiting.push(answer);
    return answer.promise;
  }

  #start(): Worker | ChildProcess {
    const { script, argv, name, code, restarts } = this.#options;
    const file = new URL(`../../${script}${extname(import.meta.url)}`, import.meta.url);
    const execPath = newerNode();
    const worker: EventEmitter & (Worker | ChildProcess) = execPath
      ? fork(file, argv, { execPath, execArgv: [], serialization: "advanced" })
      : new Worker(file, { argv, execArgv: [] });
    worker.on("message", (outcome: Outcome) => {
      const answer = this.#waiting.shift();
      if ("value" in outcome) answer?.resolve(outcome.value);
      else
        answer?.reject(
          outcome.failure.problems
            ? new BadInput(outcome.failure.problems, outcome.failure.suggested_action)
            : Halt.of(outcome.failure),
        );
    });
    const fail = (cause: unknown): void => {
      if (this.#worker !== worker) return;
      const why = this.#ended ?? new Halt(code, `${name}'s thread ended: ${messageOf(cause)}`, "Restart Holdpoint.");
      if (restarts) this.#worker = null;
      else this.#ended = why;
      for (const answer of this.#waiting.splice(0)) answer.reject(why);
    };
    worker.on("error", fail);
    worker.on("exit", fail);
    return worker;
  }
}

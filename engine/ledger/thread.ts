import { type ChildProcess, fork } from "node:child_process";
import type { EventEmitter } from "node:events";
import { extname } from "node:path";
import { Worker } from "node:worker_threads";
import { type Deferred, deferred } from "../deferred.ts";
import { newerNode } from "../newer-node.ts";
import { Halt, messageOf, type Refusal } from "../policy/halt.ts";

export type Role = "writer" | "reader";

export interface Call {
  method: string;
  args: unknown[];
}

export type Outcome = { value: unknown } | { refusal: Refusal };

type Method<Store, Name extends keyof Store> = Store[Name] extends (...args: infer Args) => infer Result
  ? (...args: Args) => Promise<Result>
  : never;

/** A store on a thread of its own (a process, under a Node too old for SQLite), started by its first call. It answers in order. */
export class StoreThread<Store> {
  readonly #argv: [home: string, role: Role];
  readonly #waiting: Deferred<unknown>[] = [];
  #worker: Worker | ChildProcess | null = null;
  #ended: Halt | null = null;

  constructor(home: string, role: Role) {
    this.#argv = [home, role];
  }

  method<Name extends keyof Store & string>(name: Name): Method<Store, Name> {
    return ((...args: unknown[]) => this.#call({ method: name, args })) as Method<Store, Name>;
  }

  async close(): Promise<void> {
    const closed = this.#worker && this.#call({ method: "close", args: [] }).catch(() => {});
    this.#ended ??= new Halt("G6_E_LEDGER_FAILED", "The ledger is closed.");
    await closed;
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
    const script = new URL(`./worker${extname(import.meta.url)}`, import.meta.url);
    const execPath = newerNode();
    const worker: EventEmitter & (Worker | ChildProcess) = execPath
      ? fork(script, this.#argv, { execPath, execArgv: [], serialization: "advanced" })
      : new Worker(script, { argv: this.#argv, execArgv: [] });
    worker.on("message", (outcome: Outcome) => {
      const answer = this.#waiting.shift();
      if ("value" in outcome) answer?.resolve(outcome.value);
      else answer?.reject(Halt.of(outcome.refusal));
    });
    const fail = (cause: unknown): void => {
      this.#ended ??= new Halt(
        "G6_E_LEDGER_FAILED",
        `The ledger's thread ended: ${messageOf(cause)}`,
        "Restart Holdpoint.",
      );
      for (const answer of this.#waiting.splice(0)) answer.reject(this.#ended);
    };
    worker.on("error", fail);
    worker.on("exit", fail);
    return worker;
  }
}

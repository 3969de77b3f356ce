// A real process that hosts runs, and the signals that a person or a machine can send it.
import { type ChildProcess, execFileSync, fork } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type Deferred, deferred } from "../../engine/core/deferred.ts";
import { eventually } from "./eventually.ts";
import type { Station } from "./station.ts";

export interface Order {
  id: number;
  method: keyof Station;
  args: unknown[];
}

export interface Report {
  id: number;
  value?: unknown;
  failure?: string;
}

/** Each thread stops in its own time, and the ledger's may take a lock until it has. */
function hasStopped(pid: number | undefined): boolean {
  const threads = `/proc/${pid}/task`;
  if (!existsSync(threads)) return execFileSync("ps", ["-o", "stat=", "-p", `${pid}`], { encoding: "utf8" })[0] === "T";
  try {
    return readdirSync(threads).every((id) => /\) T /.test(readFileSync(join(threads, id, "stat"), "utf8")));
  } catch {
    // A thread ended while they were read.
    return false;
  }
}

export class HostProcess {
  readonly #child: ChildProcess;
  readonly #exited: Promise<unknown>;
  readonly #waiting = new Map<number, Deferred<unknown>>();
  #sent = 0;

  constructor(env: NodeJS.ProcessEnv = {}) {
    this.#child = fork(join(import.meta.dirname, "host-main.ts"), { execArgv: [], env: { ...process.env, ...env } });
    this.#child.on("message", ({ id, value, failure }: Report) => {
      if (failure === undefined) this.#waiting.get(id)?.resolve(value);
      else this.#waiting.get(id)?.reject(new Error(failure));
      this.#waiting.delete(id);
    });
    this.#exited = once(this.#child, "exit").then(() => {
      for (const answer of this.#waiting.values()) answer.reject(new Error("The host died."));
    });
  }

  ask<Method extends keyof Station>(
    method: Method,
    ...args: Parameters<Station[Method]>
  ): Promise<Awaited<ReturnType<Station[Method]>>> {
    const answer = deferred<unknown>();
    const order: Order = { id: ++this.#sent, method, args };
    this.#waiting.set(order.id, answer);
    this.#child.send(order, (error) => error && answer.reject(error));
    return answer.promise as Promise<Awaited<ReturnType<Station[Method]>>>;
  }

  async suspend(): Promise<void> {
    this.#child.kill("SIGSTOP");
    await eventually("the host is suspended", () => hasStopped(this.#child.pid));
  }

  wake(): void {
    this.#child.kill("SIGCONT");
  }

  async crash(): Promise<void> {
    this.#child.kill("SIGKILL");
    await this.#exited;
  }
}

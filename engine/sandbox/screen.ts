import { Halt } from "../core/halt.ts";
import { Child } from "./child.ts";
import { LIMITS } from "./rules.ts";
import { violationsOf } from "./sandbox.ts";
import type { Syntax, Violation } from "./types.ts";

const TIMEOUT_MS = 10_000;
const IDLE_MS = 10_000;

/** Screens code without running it, in a child that is kept while calls keep coming. */
export class Screener {
  readonly #children = new Map<Syntax, Child>();
  #queue: Promise<unknown> = Promise.resolve();
  #idle: NodeJS.Timeout | undefined;

  screen(code: string, syntax: Syntax = "default"): Promise<Violation[]> {
    const result = this.#queue.then(() => this.#screen(code, syntax));
    this.#queue = result.catch(() => {});
    return result;
  }

  async close(): Promise<void> {
    await this.#queue;
    clearTimeout(this.#idle);
    await Promise.all([...this.#children.values()].map((child) => child.close()));
  }

  async #screen(code: string, syntax: Syntax): Promise<Violation[]> {
    if (code.length > LIMITS.code_chars) {
      throw new Halt("G6_E_INPUT_VALIDATION", `The code is longer than the limit of ${LIMITS.code_chars} characters.`);
    }
    clearTimeout(this.#idle);
    const kept = this.#children.get(syntax);
    const child = kept?.alive ? kept : await Child.start({ syntax, seed: 0 });
    this.#children.set(syntax, child);
    const reply = await child.request(code, "screen", TIMEOUT_MS);
    this.#idle = setTimeout(() => void this.close(), IDLE_MS).unref();
    if (reply.type === "done" && reply.status !== "error") return violationsOf(reply);
    const message = reply.type === "done" ? (reply.error ?? "") : `Screening ${reply.why}.`;
    return [{ rule: "syntax_error", line: 1, column: 1, end_line: 1, end_column: 2, message, alternative: "" }];
  }
}

/** Every offence in `code`; none when it may run. For many calls, keep a Screener. */
export async function screen(code: string, syntax: Syntax = "default"): Promise<Violation[]> {
  const screener = new Screener();
  try {
    return await screener.screen(code, syntax);
  } finally {
    await screener.close();
  }
}

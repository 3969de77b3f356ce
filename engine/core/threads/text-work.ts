import { untilAborted } from "../until-aborted.ts";
import { Thread, type ThreadOptions } from "./thread.ts";

/** Our readers are linear, and the worst text of this length takes them a few milliseconds. */
export const LONGEST_READ_HERE = 50_000;

type Readers = Record<string, (text: string, ...more: never[]) => unknown>;

/**
 * Pure functions of a text, which `script` also serves. A short text is read on the spot. A long one is rare, and gets a
 * thread for itself, which a kill ends without waiting.
 */
export class TextWork<Api extends Readers> {
  readonly #readers: Api;
  readonly #options: ThreadOptions;

  constructor(readers: Api, script: string, name: string) {
    this.#readers = readers;
    this.#options = { script, name, argv: [], code: "G6_E_AGENT_FAILED" };
  }

  async read<Name extends keyof Api & string>(
    signal: AbortSignal,
    name: Name,
    ...args: Parameters<Api[Name]>
  ): Promise<ReturnType<Api[Name]>> {
    type Result = ReturnType<Api[Name]>;
    if (args[0].length <= LONGEST_READ_HERE)
      return Reflect.apply(this.#readers[name] as Api[Name], null, args) as Result;
    const thread = new Thread<Api>(this.#options);
    try {
      return (await untilAborted(Reflect.apply(thread.method(name), null, args), signal)) as Result;
    } finally {
      void thread.close();
    }
  }
}

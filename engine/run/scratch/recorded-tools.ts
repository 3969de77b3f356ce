import { isDeepStrictEqual } from "node:util";
import { readArguments, replyTo } from "../../agent/code-calls.ts";
import type { PastCall } from "../../agent/replay.ts";
import { bind, type Signature } from "../../agent/signatures.ts";
import type { CodeCall, CodeReply } from "../../sandbox/types.ts";
import type { ToolArguments } from "../../tools/types.ts";

const NO_RESULT: CodeReply = {
  raises: "ToolRefused",
  code: "G6_E_AGENT_DRY_RUN",
  message: "The scratch editor makes no call, and the record has no result for this one.",
};

const valuesOf = (values: unknown[]): string[] =>
  values.flatMap((value) => (value === null ? [] : JSON.stringify(value))).sort();

/** The record has no server's schema, so the positional arguments of its tools are known by their values alone. */
function isSameLoosely(positional: unknown[], named: ToolArguments, recorded: ToolArguments): boolean {
  return (
    Object.entries(named).every(
      ([key, value]) => !Object.hasOwn(recorded, key) || isDeepStrictEqual(recorded[key], value),
    ) && isDeepStrictEqual(valuesOf([...positional, ...Object.values(named)]), valuesOf(Object.values(recorded)))
  );
}

/** Answers a step's calls from the record, in order. It has no way to reach a tool. */
export class RecordedTools {
  /** The functions that were called in a way that the record has no result for. */
  readonly unanswered = new Set<string>();
  readonly #signatures: readonly Signature[];
  readonly #calls: readonly PastCall[];
  readonly #used = new Set<PastCall>();

  constructor(signatures: readonly Signature[], calls: readonly PastCall[]) {
    this.#signatures = signatures;
    this.#calls = calls;
  }

  answer(call: CodeCall): CodeReply | { end: string } {
    const signature = this.#signatures.find(({ name }) => name === call.name);
    if (!signature) return { end: "called a function that is no tool" };
    const given = readArguments(call);
    if (!given) return { end: "sent a call that could not be read" };
    if (typeof given === "string") return { raises: "ToolRefused", code: "G6_E_INPUT_VALIDATION", message: given };
    const bound = signature.parameters.length > 0 ? bind(signature, ...given) : null;
    if (typeof bound === "string") return { raises: "TypeError", code: "G6_E_INPUT_VALIDATION", message: bound };
    const same = this.#calls.filter(
      ({ call: { tool, arguments: args } }) =>
        tool === signature.tool.name && (bound ? isDeepStrictEqual(bound, args) : isSameLoosely(...given, args)),
    );
    const past = same.find((each) => !this.#used.has(each)) ?? same.at(-1);
    if (past) this.#used.add(past);
    // A null reply was too long to keep.
    if (past?.result && past.result.reply !== null) return past.result.reply ?? replyTo(past.result);
    this.unanswered.add(call.name);
    return NO_RESULT;
  }
}

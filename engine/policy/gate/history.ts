import { isDeepStrictEqual } from "node:util";
import { digestOf } from "../../core/digest.ts";
import type { ToolCall } from "../approvals/requests.ts";
import type { LimitCharge } from "./decision.ts";

// What the gate needs to know of earlier calls, in any run and any process.

const MOST_ARGUMENT_KEYS = 100;

/** The same call was made before. `separate`: only by runs other than this one and those that it continues. */
export interface Repeat {
  outcome: "done" | "unknown";
  separate: boolean;
}

/** How an outward call is recognised when it comes again. */
export interface CallIdentity {
  /** `server.tool` for a server's tool, whichever way it came in. */
  name: string;
  arguments: ToolCall["arguments"];
  /** Covers the tool, its arguments, its folder and its real paths. */
  digest: string;
  /** A payment or a message, which is a repeat whichever run made it first. */
  once: boolean;
}

export interface HistoryQuery {
  run_id: string;
  item: number;
  /** The runs that this one continues. */
  continues: readonly string[];
  /** Null for a call that is not outward. `resultOptional`: many such calls never get one, as when they carry an answer. */
  identity: (CallIdentity & { onceBy?: readonly string[]; resultOptional?: boolean }) | null;
  charges: readonly LimitCharge[];
}

export interface History {
  repeat: Repeat | null;
  /** What is used of each limit, in the order of the charges. */
  spent: number[];
}

export interface CallStore {
  callHistory(query: HistoryQuery): Promise<History>;
  /**
   * Enters a call that is about to start, so that no other run can make it too or take its room under a limit. In the
   * same transaction, it refuses if a charge no longer fits or the repeat is no longer the one that was judged.
   */
  claimCall(query: HistoryQuery, judged: Repeat | null): Promise<boolean>;
}

// Keys outlive the runs that a person deletes, so they hold no text of theirs.
const keyOf = (...parts: unknown[]): string => digestOf(parts).slice(0, 32);

/** Invoice 42 and invoice "42" are one invoice. */
function argumentKey({ name, arguments: args }: CallIdentity, argument: string): string {
  const value = args[argument];
  return keyOf(name, argument, typeof value === "object" ? value : String(value).trim().toLowerCase());
}

/** Every key that a call is filed under. Each argument has one, since `once_by` may name it later. */
export function keysOf(identity: CallIdentity): string[] {
  const { name, arguments: args, digest, once } = identity;
  const ofServer = name.includes(".");
  return [
    digest.slice(0, 32),
    ...(once || ofServer ? [keyOf(name, args)] : []),
    ...(ofServer
      ? Object.keys(args)
          .slice(0, MOST_ARGUMENT_KEYS)
          .map((argument) => argumentKey(identity, argument))
      : []),
  ];
}

/** Whether `call` repeats an earlier one of the same tool. */
export function repeats(call: NonNullable<HistoryQuery["identity"]>, earlier: ToolCall["arguments"]): boolean {
  if (isDeepStrictEqual(call.arguments, earlier)) return true;
  const named = (call.onceBy ?? []).filter((argument) => Object.hasOwn(call.arguments, argument));
  const before = { ...call, arguments: earlier };
  return named.length > 0 && named.every((argument) => argumentKey(call, argument) === argumentKey(before, argument));
}

/** An earlier call is the same as this one when it has every key of any one of these sets. */
export function keysToFind(identity: NonNullable<HistoryQuery["identity"]>): string[][] {
  const { name, arguments: args, digest, once, onceBy = [] } = identity;
  const named = [...new Set(onceBy)].filter((argument) => Object.hasOwn(args, argument));
  const whole = [once ? keyOf(name, args) : digest.slice(0, 32)];
  return named.length > 0 ? [whole, named.map((argument) => argumentKey(identity, argument))] : [whole];
}

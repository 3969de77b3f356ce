// What can happen next. A move names its run by `pick`, a place among the runs that it could apply to, so that any
// part of a sequence is a sequence too, and shrinking works.
import * as fc from "fast-check";

export const HOSTS = ["app", "cli"] as const;
export type HostName = (typeof HOSTS)[number];

export const WAYS = ["own agent", "client", "hook", "proxy"] as const;
export type Way = (typeof WAYS)[number];

/** `nonsense` costs a model call and does nothing. `overloaded` is a failure that the provider's client tries again. */
export const REPLIES = ["free call", "held call", "answer", "two calls", "nonsense", "overloaded"] as const;
export type Reply = (typeof REPLIES)[number];

/** After a `hasty` move, a crash, a suspension, a kill or a pause does not wait for the run to come to rest. */
export type Move =
  | { do: "start"; way: Way; host: HostName; paused: boolean }
  | { do: "reply"; pick: number; reply: Reply; hasty: boolean }
  | { do: "approve" | "step"; pick: number; hasty: boolean }
  | { do: "reject" | "pause" | "resume" | "breakpoint" | "kill run"; pick: number }
  /** A `late` note names the first task, whichever is at work. */
  | { do: "note"; pick: number; late: boolean }
  | { do: "continue"; pick: number; host: HostName }
  | { do: "crash" | "suspend" | "wake" | "restart"; host: HostName }
  | { do: "kill" | "re-arm"; at: HostName | "terminal" };

function weighted<T>(...choices: [weight: number, arbitrary: fc.Arbitrary<T>][]): fc.Arbitrary<T> {
  return fc.oneof(...choices.map(([weight, arbitrary]) => ({ weight, arbitrary })));
}

const is = <const T>(value: T): fc.Arbitrary<T> => fc.constant(value);
const move = <T>(fields: { [Key in keyof T]: fc.Arbitrary<T[Key]> }): fc.Arbitrary<T> =>
  fc.record(fields) as fc.Arbitrary<T>;

const pick = fc.nat(3);
const host = fc.constantFrom(...HOSTS);
const at = fc.constantFrom("terminal", ...HOSTS);
const sometimes = fc.nat(3).map((n) => n === 3);
// A proxy and a crash each cost a new process, and are rarer for that reason alone.
const way = weighted<Way>([7, is("own agent")], [3, is("client")], [2, is("hook")], [1, is("proxy")]);

const start = move({ do: is("start"), way, host, paused: sometimes });
const reply = move({ do: is("reply"), pick, reply: fc.constantFrom(...REPLIES, "held call"), hasty: sometimes });
const carryOn = move({ do: is("continue"), pick, host });
const kill = move({ do: is("kill"), at });
const rearm = move({ do: is("re-arm"), at });

// A move that finds nothing to act on costs nothing, so those that seldom do have more weight.
const single = weighted<Move>(
  [10, start],
  [70, reply],
  [36, move({ do: is("approve"), pick, hasty: sometimes })],
  [40, move({ do: is("step"), pick, hasty: sometimes })],
  [5, move({ do: is("reject"), pick })],
  [14, move({ do: is("pause"), pick })],
  [10, move({ do: is("resume"), pick })],
  [7, move({ do: is("breakpoint"), pick })],
  [14, move({ do: is("note"), pick, late: sometimes })],
  [2, move({ do: is("kill run"), pick })],
  [12, carryOn],
  [1, move({ do: is("crash"), host })],
  [3, move({ do: is("suspend"), host })],
  [16, move({ do: is("wake"), host })],
  [2, move({ do: is("restart"), host })],
  [2, kill],
  [16, rearm],
);

/** Chance alone would seldom line these up. */
const sleepThroughStop = fc
  .tuple(host, reply, kill, rearm)
  .map(([host, ...between]): Move[] => [{ do: "suspend", host }, ...between, { do: "wake", host }]);
const restartAndContinue = fc.tuple(host, carryOn).map(([host, next]): Move[] => [{ do: "restart", host }, next]);

const phrase = weighted([90, single.map((one) => [one])], [1, sleepThroughStop], [2, restartAndContinue]);

/** The opening is there so that few moves find no run to act on. */
export const sequences: fc.Arbitrary<Move[]> = fc
  .tuple(fc.array(start, { minLength: 1, maxLength: 3 }), fc.array(phrase, { maxLength: 70, size: "max" }))
  .map(([opening, rest]) => [...opening, ...rest.flat()]);

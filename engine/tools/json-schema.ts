import { messageOf } from "../core/halt.ts";
import { OutOfTime, withinTime } from "../core/time-limit.ts";
import { compilerFor, type JsonSchema } from "./schema-dialects.ts";

const MOST_FAULT_CHARS = 2000;

/** `fault` is null for a value that fits. `unchecked` says why it is not known whether it does. */
export type Fit = { fault: string | null } | { unchecked: string; late: boolean };

/** A server's schema, whose patterns, references and `uniqueItems` can each take any time, as can compiling it. */
export function schemaCheck(schema: JsonSchema): (value: unknown, ms: number) => Fit {
  let check: ((value: unknown) => string | null) | undefined;
  return (value, ms) => {
    // A compiler that was cut off is not used again. Its first use is slow whatever the schema, so that is not timed.
    const compile = check ? null : compilerFor(schema);
    try {
      return withinTime(ms, () => {
        check ??= compile?.();
        return { fault: check?.(value)?.slice(0, MOST_FAULT_CHARS).toWellFormed() ?? null };
      });
    } catch (error) {
      const late = error instanceof OutOfTime;
      return { unchecked: late ? `the check took more than ${ms / 1000} s` : messageOf(error), late };
    }
  };
}

import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import { messageOf } from "../core/halt.ts";
import { OutOfTime, withinTime } from "../core/time-limit.ts";

const MOST_FAULT_CHARS = 2000;

export type JsonSchema = Record<string, unknown>;

/** `fault` is null for a value that fits. `unchecked` says why it is not known whether it does. */
export type Fit = { fault: string | null } | { unchecked: string; late: boolean };

/** A server's schema, whose patterns, references and `uniqueItems` can each take any time, as can compiling it. */
export function schemaCheck({ $schema: _dialect, ...schema }: JsonSchema): (value: unknown, ms: number) => Fit {
  let check: ReturnType<AjvJsonSchemaValidator["getValidator"]> | undefined;
  return (value, ms) => {
    // A compiler that was cut off is not used again. Its first use is slow whatever the schema, so that is not timed.
    const compiler = check ? null : new AjvJsonSchemaValidator();
    compiler?.getValidator({ type: "object", properties: { a: { type: "string" } }, required: ["a"] });
    try {
      return withinTime(ms, () => {
        check ??= compiler?.getValidator(schema);
        return { fault: check?.(value).errorMessage?.slice(0, MOST_FAULT_CHARS).toWellFormed() ?? null };
      });
    } catch (error) {
      const late = error instanceof OutOfTime;
      return { unchecked: late ? `the check took more than ${ms / 1000} s` : messageOf(error), late };
    }
  };
}

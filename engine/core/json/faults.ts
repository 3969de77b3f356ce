import { cannotKeep, LongNumber } from "./numbers.ts";
import { MAX_DEPTH, scanJson } from "./scan.ts";

// Why a call's arguments could not be shown, recorded and sent just as they were given. Each reason is a sentence.

export const TOO_DEEP = `The JSON is nested more than ${MAX_DEPTH} levels deep.`;

/** The gate looks at each value, on the thread that has the kill switch. */
export const MAX_CALL_VALUES = 20_000;
export const TOO_MANY = `A call's arguments may hold ${MAX_CALL_VALUES} values. Send them in parts, or as one string.`;

const inexact = (literal: string): string => `${cannotKeep(literal)}. Send it as a string, in quotes.`;

/** For JSON that has not been parsed, which for deep text is itself slow. */
export function textFault(json: string): string | null {
  const { depth, values, long } = scanJson(json, 1, MAX_CALL_VALUES);
  if (depth > MAX_DEPTH) return TOO_DEEP;
  if (values > MAX_CALL_VALUES) return TOO_MANY;
  return long[0] ? inexact(json.slice(...long[0])) : null;
}

/** For what `parseExact` gave, or a program. */
export function valueFault(value: unknown, mostValues = MAX_CALL_VALUES): string | null {
  return faultWithin(value, MAX_DEPTH, { left: mostValues - 1 });
}

function faultWithin(value: unknown, levels: number, values: { left: number }): string | null {
  if (typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value))) return inexact(`${value}`);
  if (typeof value !== "object" || value === null) return null;
  if (value instanceof LongNumber) return inexact(value.text);
  if (levels === 0) return TOO_DEEP;
  // Copies drop this key, so the gate would not see what the tool does.
  if (Object.hasOwn(value, "__proto__")) return "__proto__ cannot be a key.";
  const parts = Array.isArray(value) ? value : Object.values(value);
  values.left -= Math.max(0, parts.length - 1);
  if (values.left < 0) return TOO_MANY;
  for (const part of parts) {
    const fault = faultWithin(part, levels - 1, values);
    if (fault) return fault;
  }
  return null;
}

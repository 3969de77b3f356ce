import { cannotKeep, LongNumber } from "./numbers.ts";
import { MAX_DEPTH, scanJson } from "./scan.ts";

// Why a call's arguments could not be shown, recorded and sent just as they were given. Each reason is a sentence.

export const TOO_DEEP = `The JSON is nested more than ${MAX_DEPTH} levels deep.`;

const inexact = (literal: string): string => `${cannotKeep(literal)}. Send it as a string, in quotes.`;

/** For JSON that has not been parsed, which for deep text is itself slow. */
export function textFault(json: string): string | null {
  const { depth, long } = scanJson(json, 1);
  if (depth > MAX_DEPTH) return TOO_DEEP;
  return long[0] ? inexact(json.slice(...long[0])) : null;
}

/** For what `parseExact` gave, or a program. */
export function valueFault(value: unknown, levels = MAX_DEPTH): string | null {
  if (typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value))) return inexact(`${value}`);
  if (typeof value !== "object" || value === null) return null;
  if (value instanceof LongNumber) return inexact(value.text);
  if (levels === 0) return TOO_DEEP;
  // Copies drop this key, so the gate would not see what the tool does.
  if (Object.hasOwn(value, "__proto__")) return "__proto__ cannot be a key.";
  for (const part of Array.isArray(value) ? value : Object.values(value)) {
    const fault = valueFault(part, levels - 1);
    if (fault) return fault;
  }
  return null;
}

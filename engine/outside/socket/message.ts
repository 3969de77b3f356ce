import { z } from "zod";
import { parseExact } from "../../core/json/exact.ts";
import { MAX_CALL_VALUES, TOO_MANY, valueFault } from "../../core/json/faults.ts";
import { endOfString, MAX_DEPTH, scanJson } from "../../core/json/scan.ts";

const Header = z.looseObject({ v: z.unknown(), id: z.int(), type: z.string() });
/** Room for what a message holds besides a call's arguments, such as the tool's definition. */
const OWN_VALUES = 10_000;

export type Message = z.infer<typeof Header>;

/** The outermost object with null for each list or object in it. Parsing a million levels to find its id is slow. */
function withoutInnerParts(line: string): string {
  let outer = "";
  let copied = 0;
  let level = 0;
  for (let at = 0; at >= 0 && at < line.length; at = line[at] === '"' ? endOfString(line, at) : at + 1) {
    const mark = line[at];
    if ((mark === "[" || mark === "{") && ++level === 2) outer += `${line.slice(copied, at)}null`;
    else if ((mark === "]" || mark === "}") && --level === 1) copied = at + 1;
  }
  return level === 0 ? outer + line.slice(copied) : "";
}

/** A client's line, with why it cannot be taken as it was written, if it cannot. Null when it is no message at all. */
export function readMessage(line: string): { message: Message; fault: string | null } | null {
  try {
    const outer = (): Message => Header.parse(JSON.parse(withoutInnerParts(line)));
    let scan = scanJson(line, Infinity, MAX_CALL_VALUES + OWN_VALUES);
    if (scan.values > MAX_CALL_VALUES + OWN_VALUES) {
      const message = outer();
      if ("arguments" in message) return { message, fault: TOO_MANY };
      scan = scanJson(line);
    }
    const { depth, long } = scan;
    if (depth > MAX_DEPTH) {
      const fault = `The message is nested more than ${MAX_DEPTH} levels deep.`;
      return { message: outer(), fault };
    }
    const message = Header.parse(long.length > 0 ? parseExact(line) : JSON.parse(line));
    const fault = valueFault(message.arguments) ?? valueFault(message.plan, Infinity);
    // A figure that is only reported may be rounded.
    return { message: long.length > 0 && fault === null ? JSON.parse(line) : message, fault };
  } catch {
    return null;
  }
}

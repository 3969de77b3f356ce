import { z } from "zod";
import { withoutReasoning } from "./reasoning.ts";

export const FINAL_ANSWER = "final_answer";

const Call = z.union([
  z.object({ name: z.string().min(1).max(200), arguments: z.json() }),
  z
    .object({ name: z.string().min(1).max(200), parameters: z.json() })
    .transform(({ name, parameters }) => ({ name, arguments: parameters })),
]);
const BareName = z.strictObject({ name: z.string().min(1).max(200) });
const ANNOUNCED = /^\W*Action\W*:\W*?(?:json\s*)?[[{]|<tool_call>/im;
/** A name and then its arguments, as in `write_file: {"path": …}` or `read_file("a.txt")`. */
const NAME_FIRST = /^[\s`*]*([\w-]+)(?:\(|[\s`*:]*\{\s*")/;
const TOKEN = /"(?:[^"\\]|\\[\s\S])*"|[{}]/g;

export type TextCalls =
  | { kind: "calls"; calls: { name: string; arguments: unknown }[] }
  | { kind: "none" }
  | { kind: "unreadable"; reason: string };

/** JSON as models write it, with raw line breaks in its strings. Undefined when it is not even that. */
function lenientJson(text: string): unknown {
  const escaped = text.replace(TOKEN, (token) => token.replaceAll("\n", "\\n").replaceAll("\t", "\\t"));
  try {
    return JSON.parse(escaped);
  } catch {
    return undefined;
  }
}

/** Each outermost `{"…}` in the text, parsed; undefined for one that is broken or never closes. */
function objectsIn(text: string): unknown[] {
  const objects: unknown[] = [];
  const opener = /\{\s*"/g;
  const token = new RegExp(TOKEN);
  for (let start = opener.exec(text); start; start = opener.exec(text)) {
    token.lastIndex = start.index;
    let depth = 0;
    do {
      const found = token.exec(text)?.[0];
      if (found === undefined) return [...objects, undefined];
      depth += found === "{" ? 1 : found === "}" ? -1 : 0;
    } while (depth > 0);
    objects.push(lenientJson(text.slice(start.index, token.lastIndex)));
    opener.lastIndex = token.lastIndex;
  }
  return objects;
}

/** Tool calls that a model wrote as text. What follows a made-up "Observation:" answers nothing real, and is dropped. */
export function readToolCalls(reply: string, toolNames: readonly string[]): TextCalls {
  const text = withoutReasoning(reply).replace(/(?<=[}\]`>])\s*\nObservation:[\s\S]*/, "");
  const announced = ANNOUNCED.test(text);
  const objects = objectsIn(text);
  const calls = objects.flatMap((object) => {
    const bare = announced && BareName.safeParse(object).data;
    const call = bare ? { ...bare, arguments: {} } : Call.safeParse(object).data;
    if (!call) return [];
    const inner = typeof call.arguments === "string" ? lenientJson(call.arguments) : undefined;
    return [{ name: call.name, arguments: inner ?? call.arguments }];
  });
  const broken = objects.includes(undefined) && (announced || /"name"[\s\S]*"arguments"/.test(text));
  const attempted = announced || toolNames.includes(NAME_FIRST.exec(text)?.[1] ?? "");
  if (broken || (attempted && calls.length === 0)) {
    const form = '{"name": "the tool", "arguments": {…}}';
    return {
      kind: "unreadable",
      reason: `Your tool call could not be read, so nothing ran. Write valid JSON: ${form}`,
    };
  }
  // From an agent that has no tools, JSON that merely looks like a call is its answer.
  const meant = toolNames.length > 0 || announced || calls.some(({ name }) => name === FINAL_ANSWER);
  return calls.length > 0 && meant ? { kind: "calls", calls } : { kind: "none" };
}

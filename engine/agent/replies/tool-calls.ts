import { z } from "zod";
import { parseExact, writeExact } from "../../core/json/exact.ts";
import { TOO_DEEP, valueFault } from "../../core/json/faults.ts";
import { endOfString, MAX_DEPTH, scanJson } from "../../core/json/scan.ts";
import { intentOf } from "./intent.ts";
import { hasMarkupCall } from "./markup-calls.ts";
import { withoutReasoning } from "./reasoning.ts";

export const FINAL_ANSWER = "final_answer";
/** Refused calls count against no ceiling, so one reply must not be able to bring any number of them. */
export const MOST_CALLS_IN_A_REPLY = 100;
export const TOO_MANY_CALLS = `Make at most ${MOST_CALLS_IN_A_REPLY} calls in one reply.`;
/** A reply with more objects than this is data, and the rest of it is not searched for calls. */
const MOST_OBJECTS = 1000;

const name = z.string().min(1).max(200);
const given = z.custom((value) => value !== undefined);
const Call = z.union([
  z.object({ name, arguments: given }),
  z.object({ name, parameters: given }).transform(({ name, parameters }) => ({ name, arguments: parameters })),
]);
/** A call as Chat Completions carries it, which a model copies from its list of tools. */
const Enveloped = z.object({ type: z.literal("function"), function: z.object({ name, arguments: given }) });
const BareName = z.strictObject({ name });
/** `Action:` after nothing but punctuation on its line, and then the start of JSON. */
const ACTION = /action(?<=^[^\w\n]*action)[^\w:]*:(?:[^\w[{]*[[{]|\W*json\s*[[{])/im;
/** A name and then its arguments, as in `write_file: {"path": …}` or `read_file("a.txt")`. */
const NAME_FIRST = /^[\s`*]*([\w-]+)(?:\(|[\s`*:]*\{\s*")/;
const MADE_UP_RESULT = /(?<=[}\]`>])\s*\nObservation:/;
const OBJECT_START = /\{\s*"/g;
const FORM = '{"name": "the tool", "arguments": {…}}';
const BROKEN = `Your tool call could not be read, so nothing ran. Write valid JSON: ${FORM}`;
export const CALL_LOST = `Your tool call did not arrive, so nothing ran. Make it again, or write it as JSON: ${FORM}`;
const IN_MARKUP =
  `Your tool call was written as markup, so nothing ran. Make it a real tool call, or write it as JSON: ${FORM}. ` +
  "If you only quote it, put it in backticks within a sentence.";
const NO_TOOLS =
  "You have no tools, so nothing ran. Give the result. If that markup is the result, put it in a code block.";
const UNCLEAR =
  "It is not clear whether you make the call in your reply or only quote it, so nothing ran. To make it, reply with " +
  '"Action:" and the JSON, and nothing else. If not, give your answer without that JSON.';

interface TextCall {
  name: string;
  arguments: unknown;
}

export type TextCalls =
  { kind: "calls"; calls: TextCall[] } | { kind: "none" } | { kind: "unreadable" | "markup"; reason: string };

export const notRun = (fault: string): string => `Your tool call was not used, and nothing ran. ${fault}`;

/** Stands for JSON that is too deep to be worth parsing. */
const DEEP = Symbol("deep");

function withEscapedBreaks(text: string): string {
  let escaped = "";
  let copied = 0;
  for (let at = text.indexOf('"'); at >= 0; ) {
    const end = endOfString(text, at);
    if (end < 0) break;
    for (; at < end; at++) {
      if (text[at] !== "\n" && text[at] !== "\t") continue;
      escaped += text.slice(copied, at) + (text[at] === "\n" ? "\\n" : "\\t");
      copied = at + 1;
    }
    at = text.indexOf('"', end);
  }
  return escaped + text.slice(copied);
}

/** JSON as models write it, with raw line breaks in its strings. Undefined when it is not even that. */
function lenientJson(text: string): unknown {
  if (scanJson(text).depth > MAX_DEPTH) return DEEP;
  try {
    return parseExact(withEscapedBreaks(text));
  } catch {
    return undefined;
  }
}

/** Just past the brace that closes the object at `start`, or -1. */
function endOfObject(text: string, start: number): number {
  let depth = 0;
  for (let at = start; at >= 0 && at < text.length; ) {
    const mark = text[at];
    at = mark === '"' ? endOfString(text, at) : at + 1;
    if (mark === "{") depth++;
    else if (mark === "}" && --depth === 0) return at;
  }
  return -1;
}

/** Each outermost `{"…}` in the text. Its value is undefined if it is broken or never closes. */
function objectsIn(text: string): { value: unknown; start: number; end: number }[] {
  const objects: ReturnType<typeof objectsIn> = [];
  const opener = new RegExp(OBJECT_START);
  for (let found = opener.exec(text); found && objects.length <= MOST_OBJECTS; found = opener.exec(text)) {
    const [start, end] = [found.index, endOfObject(text, found.index)];
    if (end < 0) return [...objects, { value: undefined, start, end: text.length }];
    objects.push({ value: lenientJson(text.slice(start, end)), start, end });
    opener.lastIndex = end;
  }
  return objects;
}

function callIn(value: unknown, announced: boolean): TextCall | undefined {
  if (typeof value !== "object" || value === null) return undefined;
  if (!("name" in value))
    return "function" in value ? callIn(Enveloped.safeParse(value).data?.function, announced) : undefined;
  const call = Call.safeParse(value).data;
  if (!call)
    return announced && BareName.safeParse(value).success ? { name: `${value.name}`, arguments: {} } : undefined;
  const args = (typeof call.arguments === "string" ? lenientJson(call.arguments) : undefined) ?? call.arguments;
  const { answer } = Object(args);
  // An answer is text, so it can keep a number that a call's arguments cannot.
  const asText = call.name === FINAL_ANSWER && valueFault(answer) !== null;
  return { name: call.name, arguments: asText ? { answer: writeExact(answer) } : args };
}

/** Tool calls that a model wrote as text. What follows a made-up "Observation:" answers nothing real, and is dropped. */
export function readToolCalls(reply: string, toolNames: readonly string[]): TextCalls {
  const unreadable = (reason: string): TextCalls => ({ kind: "unreadable", reason });
  const whole = withoutReasoning(reply);
  const text = whole.includes("\nObservation:") ? whole.slice(0, MADE_UP_RESULT.exec(whole)?.index) : whole;
  const announced = ACTION.test(text) || /<tool_call>/i.test(text);
  const nameAt = text.indexOf('"name"');
  const looksLikeOne = announced || (nameAt >= 0 && text.includes('"arguments"', nameAt + '"name"'.length));
  const objects = looksLikeOne || /"(?:arguments|parameters)"/.test(text) ? objectsIn(text) : [];
  const found = objects.flatMap(({ value, start, end }) => {
    const call = callIn(value, announced);
    return call ? [{ call, start, end }] : [];
  });
  const calls = found.map(({ call }) => call);
  if (calls.length === 0 && hasMarkupCall(text, toolNames))
    return { kind: "markup", reason: toolNames.length > 0 ? IN_MARKUP : NO_TOOLS };
  if (looksLikeOne && objects.some(({ value }) => value === undefined)) return unreadable(BROKEN);
  if (objects.some(({ value }) => value === DEEP) || calls.some((call) => call.arguments === DEEP))
    return unreadable(notRun(TOO_DEEP));
  if (calls.length === 0)
    return announced || toolNames.includes(NAME_FIRST.exec(text)?.[1] ?? "") ? unreadable(BROKEN) : { kind: "none" };
  // From an agent that has no tools, JSON that merely looks like a call is its answer.
  if (toolNames.length === 0 && !announced && !calls.some(({ name }) => name === FINAL_ANSWER)) return { kind: "none" };
  if (calls.length > MOST_CALLS_IN_A_REPLY || objects.length > MOST_OBJECTS) return unreadable(TOO_MANY_CALLS);

  const intent = intentOf([0, ...found.map(({ end }) => end)].map((from, at) => text.slice(from, found[at]?.start)));
  if (intent !== "made") return intent === "quoted" ? { kind: "none" } : unreadable(UNCLEAR);
  const fault = calls.map((call) => valueFault(call.arguments)).find(Boolean);
  return fault ? unreadable(notRun(fault)) : { kind: "calls", calls };
}

import { intentOf } from "./intent.ts";

/** How chat templates write a call. It reaches a reply's text when the server has no parser for that template. */
const TEMPLATE_FORMS = [
  /<(?:function|tool)(?:=|\s{1,9}name\s?=)/,
  /<(?:\w{1,20}:)?(?:invoke\s{1,9}name\s?=|(?:function_calls?|tool_calls?|tool_use|tool_code|use_mcp_tool)[\s>])/,
  /<[|｜](?:tool[_▁]call|python_tag|DSML|START_ACTION|action_start)/,
  /<start_function_call>|\[TOOL_(?:CALLS?|REQUEST)\]|\bto=functions\.|```tool_(?:code|call)/,
].map(({ source }) => source);
/** More mentions than this are not weighed one by one. */
const MOST_MENTIONS = 100;
const NEAR = 300;

/** A tool's own name as an element, or as a Python call in a list. */
function formsOf(name: string, text: string): string[] {
  const literal = name.replace(/[^\w]/g, "\\$&");
  const element = text.includes(`</${name}>`) ? `<${literal}[\\s>]` : `^[ \\t]{0,9}<${literal}[\\s>]`;
  return [element, `<${literal}(?:\\s[^<>]{0,${NEAR}})?/>`, `^\\[${literal}\\(`];
}

/** A model may name a server's tool as the plan does, or leave the server out. One bare word may be any element. */
function spellingsOf(name: string): string[] {
  const [server, tool] = name.split("__");
  return tool ? [name, `${server}.${tool}`, ...(tool.includes("_") ? [tool] : [])] : [name];
}

/** Whether the place is in backticks, on a line that has words before them. */
function inASentence(text: string, at: number): boolean {
  const near = text.slice(Math.max(0, at - NEAR), at);
  const parts = near.slice(near.lastIndexOf("\n") + 1).split("`");
  return parts.length % 2 === 0 && /\p{L}/u.test(parts[0] ?? "") && !/:\s*$/.test(parts.at(-2) ?? "");
}

const inAFence = (text: string, at: number): boolean => text.slice(0, at).split("```").length % 2 === 0;

/** Whether a reply tries to call a tool in markup. Markup has no types or escapes, so it is never run on a guess. */
export function hasMarkupCall(text: string, toolNames: readonly string[]): boolean {
  if (!/[<[]|to=|```tool/.test(text)) return false;
  const forms = new RegExp(
    [...TEMPLATE_FORMS, ...toolNames.flatMap(spellingsOf).flatMap((name) => formsOf(name, text))].join("|"),
    "gim",
  );
  let mentions = 0;
  for (const { index } of text.matchAll(forms)) {
    if (++mentions > MOST_MENTIONS) return true;
    // An agent with no tools may have been asked to write such markup.
    if (inASentence(text, index) || (toolNames.length === 0 && inAFence(text, index))) continue;
    return intentOf([text.slice(0, index), text.slice(Math.max(index, text.lastIndexOf(">") + 1))]) !== "quoted";
  }
  return false;
}

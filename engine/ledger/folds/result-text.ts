import { inOneLine } from "./row.ts";

/** The start of the first text in JSON that was shortened for the record, and so no longer parses. */
const FIRST_TEXT =
  /^(?:\[?\{"type":"text"|\{"content":\[).{0,500}?"(?:text|content)":("(?:[^"\\\n]|\\u\w{4}|\\[^u\n]){1,200})/;

function textsOf(value: unknown): unknown[] {
  const { content, file, stderr, stdout, output, result, code, url } = Object(value);
  const blocks = Array.isArray(value) ? value : content;
  if (Array.isArray(blocks)) return blocks.map((block) => block?.type === "text" && block.text);
  // Only of a fetched page is `result` the whole text. Other tools put a word such as "error" there.
  return [file?.content, stderr, stdout, output, code && url && result];
}

function parsed(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

/** The words of a result that an outside agent reported as JSON: MCP's content, a file, a page, or a command's streams. */
export function textIn(told: string): string {
  if (!/^\[?\{"/.test(told)) return told;
  const texts = textsOf(parsed(told)).filter((text) => typeof text === "string");
  if (texts.length > 0) return texts.join("\n");
  const start = parsed(`${FIRST_TEXT.exec(told)?.[1]}"`);
  return typeof start === "string" ? `${inOneLine(start)}…` : told;
}

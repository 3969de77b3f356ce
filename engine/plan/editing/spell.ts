import { stringify } from "yaml";

// How a new value is written into a plan's text.

const LONGEST_LINE = 80;

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

const isNested = (value: unknown): value is object => typeof value === "object" && value !== null;

/** On one line. `within` is "flow" inside brackets, where a comma would end plain text. */
export function inline(value: unknown, within: "block" | "flow" | "json"): string {
  const inner = within === "json" ? "json" : "flow";
  if (Array.isArray(value)) return `[${value.map((item) => inline(item, inner)).join(", ")}]`;
  if (isRecord(value)) {
    const pairs = Object.entries(value).map(([key, part]) => `${inline(key, inner)}: ${inline(part, inner)}`);
    return pairs.length > 0 ? `{ ${pairs.join(", ")} }` : "{}";
  }
  const isPlain =
    typeof value === "string" &&
    within !== "json" &&
    !(within === "flow" ? /[\n[\]{},]/ : /\n/).test(value) &&
    stringify(value, { lineWidth: 0 }) === `${value}\n`;
  return isPlain ? value : JSON.stringify(value);
}

/** Whether text of several lines reads back the same from a `|` block, whatever follows it. */
export const suitsBlock = (value: unknown): value is string =>
  typeof value === "string" &&
  /^\S/.test(value) &&
  value.includes("\n") &&
  !/[^\P{Cc}\n\t]|\s\n$|[^\S\n]$/u.test(value);

/** What follows a key's colon or an item's dash, which stands at `indent`. It starts with a space or a line end. */
export function block(value: unknown, indent: string, after: ":" | "-"): string {
  const deeper = `${indent}  `;
  if (suitsBlock(value)) {
    const lines = value.replace(/\n$/, "").split("\n");
    return ` |${value.endsWith("\n") ? "" : "-"}${lines.map((line) => `\n${line && deeper}${line}`).join("")}`;
  }
  const short = inline(value, "block");
  if (!isNested(value) || Object.keys(value).length === 0) return ` ${short}`;
  const isFlat = !Object.values(value).some((part) => isNested(part) || suitsBlock(part));
  if (isFlat && short.length <= LONGEST_LINE && !("goal" in value)) return ` ${short}`;
  const lines = blockEntries(value, deeper).join(`\n${deeper}`);
  return after === "-" ? ` ${lines}` : `\n${deeper}${lines}`;
}

export function blockEntries(value: object, indent: string): string[] {
  return Array.isArray(value)
    ? value.map((item) => `-${block(item, indent, "-")}`)
    : Object.entries(value).map(([key, part]) => `${inline(key, "flow")}:${block(part, indent, ":")}`);
}

/** A whole file. Keys without a value are left out. */
export const yamlOf = (value: object): string => `${blockEntries(JSON.parse(JSON.stringify(value)), "").join("\n")}\n`;

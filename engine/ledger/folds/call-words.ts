import { startOfJson } from "../../core/json/start.ts";
import { plural } from "../../core/plural.ts";
import type { ToolCall } from "../../policy/approvals/requests.ts";
import type { CallFacts } from "../../policy/gate/facts.ts";
import { textIn } from "./result-text.ts";
import { inOneLine } from "./row.ts";
import { lastLineOf } from "./wording.ts";

// Outside agents name their tools as they like, so a call is read from its arguments, and never from its name.

type Arguments = ToolCall["arguments"];

const VALUE_CHARS = 120;
const MOST_SHOWN = 6;
const LONGEST_COMPARED = 200_000;

const PATH = /^(path|paths|file|files|file_?path|file_?name|notebook_path|directory)$/i;
const SOUGHT = /^(pattern|query|q|regex)$/i;
/** These need no name before their value. */
const SUBJECT = /^(command|cmd|url|uri|host|invoice)$/i;
const PARTY = /^(to|from|amount|currency|recipients?|payee|supplier|account|iban|source|destination|subject|\w*id)$/i;
/** Contents and tuning, which the inspector shows. */
const UNSAID =
  /^(content|(old|new)_?(text|string|str)|edits|replace_all|offset|limit|column|timeout(_s|_ms)?|output_mode|-\w)$/i;

export const commandIn = ({ command, cmd }: Arguments): string | null =>
  [command, cmd].find((line) => typeof line === "string") ?? null;

export const soughtIn = (args: Arguments): boolean => Object.keys(args).some((name) => SOUGHT.test(name));

export function within(folder: string | null | undefined, path: string): string {
  return folder && path.startsWith(folder) && /[\\/]/.test(path.charAt(folder.length))
    ? path.slice(folder.length + 1)
    : path;
}

function valueWords(value: unknown): string {
  if (
    Array.isArray(value) &&
    value.length > 0 &&
    value.length <= MOST_SHOWN &&
    value.every((v) => typeof v === "string")
  )
    return value.map(valueWords).join(", ");
  const text = typeof value === "string" && value !== "" ? value : (startOfJson(value, VALUE_CHARS + 1) ?? "");
  return inOneLine(text, VALUE_CHARS) + (text.length > VALUE_CHARS ? "…" : "");
}

/** What a call is about, such as `billing.py`, `"total" in src` or `INV-4, amount 480`. Paths start at `folder`. */
export function targetOf(args: Arguments, folder?: string | null): string {
  const command = commandIn(args);
  const seeks = soughtIn(args);
  const rank = (name: string): number => {
    const found = [SOUGHT, SUBJECT, PATH, PARTY].findIndex((names) => names.test(name));
    return found >= 0 ? found : typeof args[name] === "string" ? 5 : 4;
  };
  const names = Object.keys(args).slice(0, 100);
  // An agent's own account of its command is no part of what was done.
  const said = names.filter((name) => !UNSAID.test(name) && !(command !== null && name === "description"));
  const parts = (said.length > 0 ? said : names)
    .filter(
      (name) => args[name] !== null && !(seeks && PATH.test(name) && [".", folder].includes(args[name] as string)),
    )
    .sort((a, b) => rank(a) - rank(b))
    .slice(0, MOST_SHOWN)
    .map((name, index) => {
      const value = args[name];
      const words = valueWords(PATH.test(name) && typeof value === "string" ? within(folder, value) : value);
      if (seeks && PATH.test(name)) return ` in ${words}`;
      const part = SOUGHT.test(name) ? `"${words}"` : rank(name) < 3 ? words : `${name.slice(0, 40)} ${words}`;
      return index === 0 ? part : `, ${part}`;
    });
  return inOneLine(parts.join(""));
}

const linesOf = (text: string): string[] => (text === "" ? [] : text.replace(/\r?\n$/, "").split(/\r?\n/));

function lineCount(text: string): number {
  let count = text === "" || text.endsWith("\n") ? 0 : 1;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) count += 1;
  return count;
}

function replacementsIn(args: Arguments): [before: string, after: string][] {
  const edits: unknown[] = Array.isArray(args.edits) ? args.edits : [args];
  return edits.flatMap((given) => {
    const edit: Arguments = Object(given);
    const before = edit.old_text ?? edit.old_string ?? edit.oldText ?? edit.old_str;
    const after = edit.new_text ?? edit.new_string ?? edit.newText ?? edit.new_str;
    return typeof before === "string" && typeof after === "string" ? [[before, after]] : [];
  });
}

/** Such as "+2 −1". Lines are counted and not aligned, which is linear, so one that only moves is in neither figure. */
export function editWords(args: Arguments): string | null {
  const replacements = replacementsIn(args);
  if (replacements.length === 0) return null;
  if (replacements.flat().reduce((sum, { length }) => sum + length, 0) > LONGEST_COMPARED) return "a large edit";
  const gained = new Map<string, number>();
  for (const [before, after] of replacements) {
    for (const line of linesOf(before)) gained.set(line, (gained.get(line) ?? 0) - 1);
    for (const line of linesOf(after)) gained.set(line, (gained.get(line) ?? 0) + 1);
  }
  const total = (sign: number): number => [...gained.values()].reduce((sum, n) => sum + Math.max(0, n * sign), 0);
  if (total(1) + total(-1) === 0) return "no line added or removed";
  return `+${total(1)} −${total(-1)}${args.replace_all === true ? " at each place" : ""}`;
}

/** A command's last line, without the rules that test runners draw around it. */
export const outputWords = (told: string): string =>
  inOneLine(lastLineOf(textIn(told))).replace(/^[=\-_*]{3,} | [=\-_*]{3,}$/g, "");

export const exitWords = (status: number, output: string): string =>
  `exit status ${status}: ${outputWords(output) || "no output"}`;

/** How a call that succeeded went. */
export function resultWords(args: Arguments, told: string, facts: CallFacts | undefined): string {
  if (commandIn(args) !== null) return outputWords(told);
  const edited = editWords(args);
  if (edited !== null) return edited;
  const [file] = facts?.paths ?? [];
  if (file && typeof args.content === "string")
    return `${file.exists ? "replaced" : "new"}, ${plural(lineCount(args.content), "line")}`;
  const text = textIn(told);
  const lines = lineCount(text);
  return file && facts?.tool?.known === "read" && lines > 1 ? plural(lines, "line") : text;
}

/** What the gate or a tool said of a call that did not succeed, without the code and the reason why it was held. */
export function faultWords(told: string): string {
  // Claude Code reports a command that failed as this line and then its output, whose end says why.
  const [line, status] = /^Exit code (\d{1,10})(?:\n|$)/.exec(told) ?? [];
  if (line) return exitWords(Number(status), told.slice(line.length));
  return textIn(told)
    .slice(0, 5000)
    .replace(/^\[G6_E_\w+\] (refused: .*? The call was held, and )?/s, "");
}

import { isDeepStrictEqual } from "node:util";
import { applyEdits, type Edit, modify, type Node, type ParseError, parse, parseTree } from "jsonc-parser";

const isObject = (value: unknown): value is Record<string, unknown> => typeof value === "object" && value !== null;

/** Undefined for text that is not JSON, comments and trailing commas allowed. */
function valueIn(text: string): unknown {
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true });
  return errors.length === 0 ? value : undefined;
}

/** Each added or removed key reads its object again, so past this many the object is written afresh. */
const MOST_KEYS_CHANGED = 32;

/** A stretch of `text` with its edits, which are in order. The library's `applyEdits` copies it all for each one. */
function applied(text: string, edits: Edit[], start = 0, end = text.length): string {
  let done = "";
  let copied = start;
  for (const { offset, length, content } of edits) {
    done += text.slice(copied, offset) + content;
    copied = offset + length;
  }
  return done + text.slice(copied, end);
}

/** The edits that turn `node` from `before` into `after`. Each reads only its own part of the text. */
function editsOf(text: string, node: Node, before: unknown, after: unknown, unit: string): Edit[] {
  if (isDeepStrictEqual(before, after)) return [];
  const { offset, length } = node;
  // On a very long line there is no layout worth keeping.
  const line = text.slice(Math.max(0, offset - 500), offset);
  const indent = /^[ \t]*/.exec(line.slice(line.lastIndexOf("\n") + 1))?.[0] ?? "";
  const afresh = (): Edit[] => [
    { offset, length, content: JSON.stringify(after, null, unit).replaceAll("\n", `\n${indent}`) },
  ];
  if (!isObject(before) || !isObject(after) || before.length !== after.length) return afresh();
  const inner = (node.children ?? []).flatMap((child, index) => {
    const [key, part] = node.type === "array" ? [index, child] : [child.children?.[0]?.value, child.children?.[1]];
    return part && Object.hasOwn(after, key) ? editsOf(text, part, before[key], after[key], unit) : [];
  });
  const keys = Object.keys({ ...after, ...before }).filter(
    (key) => Object.hasOwn(before, key) !== Object.hasOwn(after, key),
  );
  if (keys.length === 0) return inner;
  if (keys.length > MOST_KEYS_CHANGED) return afresh();
  const formattingOptions = { insertSpaces: unit !== "\t", tabSize: 2 };
  const content = keys.reduce(
    (soFar, key) => applyEdits(soFar, modify(soFar, [key], after[key], { formattingOptions })),
    indent + applied(text, inner, offset, offset + length),
  );
  return [{ offset, length, content: content.trimStart() }];
}

/** `value` as JSON, made by editing only what differs in `text`, so that a person's comments stay. */
export function editJson(text: string, value: unknown): string {
  const plain = `${JSON.stringify(value, null, 2)}\n`;
  const [before, after] = [valueIn(text), JSON.parse(plain)];
  const root = parseTree(text, [], { allowTrailingComma: true });
  if (before === undefined || !root) return plain;
  const edited = applied(text, editsOf(text, root, before, after, text.includes("\n\t") ? "\t" : "  "));
  // An edit beside a trailing comma or a comment can go wrong, and the values matter most.
  return isDeepStrictEqual(valueIn(edited), after) ? edited : plain;
}

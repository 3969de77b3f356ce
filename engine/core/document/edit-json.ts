import { isDeepStrictEqual } from "node:util";
import { applyEdits, type JSONPath, modify, type ParseError, parse } from "jsonc-parser";

const isObject = (value: unknown): value is Record<string, unknown> => typeof value === "object" && value !== null;

function differences(before: unknown, after: unknown, path: JSONPath): [JSONPath, unknown][] {
  if (isDeepStrictEqual(before, after)) return [];
  if (!isObject(before) || !isObject(after) || before.length !== after.length) return [[path, after]];
  return Object.keys({ ...after, ...before }).flatMap((key) =>
    differences(before[key], after[key], [...path, Array.isArray(after) ? Number(key) : key]),
  );
}

/** Undefined for text that is not JSON, comments and trailing commas allowed. */
function valueIn(text: string): unknown {
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true });
  return errors.length === 0 ? value : undefined;
}

/** `value` as JSON, made by editing only what differs in `text`, so that a person's comments stay. */
export function editJson(text: string, value: unknown): string {
  const plain = `${JSON.stringify(value, null, 2)}\n`;
  const [before, after] = [valueIn(text), JSON.parse(plain)];
  if (before === undefined) return plain;
  const formattingOptions = { insertSpaces: !text.includes("\n\t"), tabSize: 2 };
  const edited = differences(before, after, []).reduce(
    (soFar, [path, part]) => applyEdits(soFar, modify(soFar, path, part, { formattingOptions })),
    text,
  );
  // An edit beside a trailing comma or a comment can go wrong, and the values matter most.
  return isDeepStrictEqual(valueIn(edited), after) ? edited : plain;
}

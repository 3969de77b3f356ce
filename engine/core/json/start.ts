import { LongNumber } from "./numbers.ts";

/** The first `length` characters of a parsed value's JSON. It keeps its own stack, so any depth is safe. */
export function startOfJson(value: unknown, length: number): string {
  const open: { parts: object; keys: string[] | null; size: number; written: number }[] = [];
  const begin = (part: unknown): string => {
    if (part instanceof LongNumber) return part.text;
    if (typeof part === "string") return JSON.stringify(part.slice(0, length));
    if (typeof part !== "object" || part === null) return JSON.stringify(part);
    const keys = Array.isArray(part) ? null : Object.keys(part);
    open.push({ parts: part, keys, size: (keys ?? (part as unknown[])).length, written: 0 });
    return keys ? "{" : "[";
  };
  let text = begin(value);
  for (let top = open.at(-1); top && text.length < length; top = open.at(-1)) {
    const index = top.written++;
    const key = top.keys?.[index];
    if (index === top.size) text += open.pop()?.keys ? "}" : "]";
    else {
      text += (index > 0 ? "," : "") + (key === undefined ? "" : `${JSON.stringify(key)}:`);
      text += begin(Reflect.get(top.parts, key ?? index));
    }
  }
  return text.slice(0, length).toWellFormed();
}

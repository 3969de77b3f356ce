// The gateway relays what it does not know, so it reads a message field by field, and trusts the type of none.

export type Json = Record<string, unknown>;

/** Node 24 has these, and TypeScript's library does not yet. */
const RAW = JSON as JSON & { rawJSON(text: string): object; isRawJSON(value: unknown): boolean };
/** A number that would be written back differently: too long for a double, or a float such as 1.0. */
const FRAGILE = /\d{16}|\.\d{0,16}0\s*[,}\]]/;

export const isJson = (value: unknown): value is Json =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !RAW.isRawJSON(value);
export const objectOf = (value: unknown): Json => (isJson(value) ? value : {});
export const objectsOf = (value: unknown): Json[] => (Array.isArray(value) ? value.filter(isJson) : []);
export const stringOf = (value: unknown): string => (typeof value === "string" ? value : "");

export function countOf(value: unknown): number | undefined {
  const count = RAW.isRawJSON(value) ? Number(JSON.stringify(value)) : value;
  return typeof count === "number" && Number.isSafeInteger(count) && count >= 0 ? count : undefined;
}

function keepNumber(_key: string, value: unknown, { source = "" }: { source?: string } = {}): unknown {
  return typeof value === "number" && String(value) !== source ? RAW.rawJSON(source) : value;
}

/** An object whose numbers are written back as they came, or null if the text is not one. */
export function parseObject(text: string): Json | null {
  try {
    const value: unknown = JSON.parse(text, FRAGILE.test(text) ? keepNumber : undefined);
    return isJson(value) ? value : null;
  } catch {
    return null;
  }
}

/** The words in a message's content, with the kind of each part that has none. */
export function wordsOf(content: unknown): string {
  if (!Array.isArray(content)) return isJson(content) ? JSON.stringify(content) : stringOf(content);
  return objectsOf(content)
    .map((part) => stringOf(part.text ?? part.refusal ?? (part.type ? `[${part.type}]` : JSON.stringify(part))))
    .join("\n");
}

/** Two replies' usage as one. */
export function summed(earlier: unknown, later: unknown): unknown {
  if (typeof earlier === "number" && typeof later === "number") return earlier + later;
  if (!isJson(earlier) || !isJson(later)) return later ?? earlier;
  const keys = Object.keys({ ...earlier, ...later });
  return Object.fromEntries(keys.map((key) => [key, summed(earlier[key], later[key])]));
}

/** Adds a streamed piece to what has come so far: texts and lists grow, and anything else is replaced. */
export function grown(soFar: Json, piece: Json): Json {
  const grow = (before: unknown, more: unknown): unknown => {
    if (typeof before === "string" && typeof more === "string") return before + more;
    if (Array.isArray(before) && Array.isArray(more)) return [...before, ...more];
    return isJson(before) && isJson(more) ? grown(before, more) : (more ?? before);
  };
  return { ...soFar, ...Object.fromEntries(Object.entries(piece).map(([key, more]) => [key, grow(soFar[key], more)])) };
}

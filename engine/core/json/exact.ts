import { LongNumber } from "./numbers.ts";
import { scanJson } from "./scan.ts";

// Node 20's JSON neither shows a number's source nor writes raw text. So a long number passes through it as a string
// with a mark that nobody outside this process can know.
const MARK = `${Math.random().toString(36).slice(2)}${Math.random().toString(36).slice(2)}:`;
const MARKED = new RegExp(`"${MARK}([^"]*)"`, "g");

/** It keeps its own stack, as the value may be nested to any depth. */
function unmark(root: unknown): unknown {
  const top = [root];
  const holders: object[] = [top];
  for (let holder = holders.pop(); holder; holder = holders.pop()) {
    for (const key of Array.isArray(holder) ? holder.keys() : Object.keys(holder)) {
      const part: unknown = Reflect.get(holder, key);
      if (typeof key === "string" && key.startsWith(MARK)) throw new SyntaxError("A key in JSON needs quotes.");
      if (typeof part === "object" && part !== null) holders.push(part);
      else if (typeof part === "string" && part.startsWith(MARK))
        Reflect.set(holder, key, new LongNumber(part.slice(MARK.length)));
    }
  }
  return top[0];
}

/** JSON.parse, except that a number which a double would change becomes a LongNumber. */
export function parseExact(text: string): unknown {
  const { long } = scanJson(text);
  if (long.length === 0) return JSON.parse(text);
  let marked = "";
  let copied = 0;
  for (const [start, end] of long) {
    marked += `${text.slice(copied, start)}"${MARK}${text.slice(start, end)}"`;
    copied = end;
  }
  try {
    return unmark(JSON.parse(marked + text.slice(copied)));
  } catch {
    // This throws too, with the true place and without quoting the mark.
    return JSON.parse(text);
  }
}

/** JSON.stringify that writes each LongNumber as it was read. Like it, it throws for a value thousands of levels deep. */
export function writeExact(value: unknown): string {
  const marked = JSON.stringify(value, (_key, part: unknown) => (part instanceof LongNumber ? MARK + part.text : part));
  return marked?.replace(MARKED, "$1") ?? "";
}

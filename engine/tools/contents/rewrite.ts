import { existsSync } from "node:fs";
import { tooLarge, withPlainNewlines } from "../../core/document/text.ts";
import { BOM, decoderFor, type Encoding, encode, encodingOf } from "./encoding.ts";
import { headOf, isDocument, kindOf } from "./kind.ts";
import { withLineEndsOf } from "./line-ends.ts";

const MOST_EDITED_BYTES = 10_000_000;
const MOST_COMPARED = 2_000_000;
const MOST_PLACES_NAMED = 5;
const MOST_QUOTED_CHARS = 1000;

/** What a file is to become. */
export interface Rewrite {
  bytes: Uint8Array;
  /** For a diff: the exact texts, with any BOM. Null where there was no text, or too much to compare. */
  texts: { before: string; after: string } | null;
}

interface Saved {
  text: string;
  encoding: Encoding;
}

const withoutBom = (text: string): string => (text.startsWith(BOM) ? text.slice(1) : text);
const lineAt = (text: string, index: number): number => text.slice(0, index).split("\n").length;

function savedText(head: Buffer, partial: boolean): Saved | null {
  const encoding = kindOf(head) === "other" ? encodingOf(head, partial) : null;
  return encoding && { encoding, text: decoderFor(encoding)(head) };
}

function savedLike({ text: before, encoding }: Saved, text: string): Rewrite {
  const ended = /[\r\n]/.test(before) ? withLineEndsOf(withoutBom(before), text.replaceAll("\r\n", "\n")) : text;
  const after = before.startsWith(BOM) ? BOM + withoutBom(ended) : ended;
  return { bytes: encode(after, encoding), texts: before.length > MOST_COMPARED ? null : { before, after } };
}

/** A new content for a file, with the BOM, the encoding and the line ends that it has. */
export function overwritten(file: string, content: string): Rewrite {
  const { head, size } = existsSync(file) ? headOf(file, MOST_EDITED_BYTES) : { head: null, size: 0 };
  // A model that has read a document as text takes it for text.
  if (head && isDocument(file, head) && !content.startsWith("%PDF-"))
    throw new Error("it is a document, which plain text would ruin. Write to another name, or delete it first");
  const saved = head && savedText(head, size > head.length);
  return saved ? savedLike(saved, content) : { bytes: Buffer.from(content), texts: null };
}

/** A model mostly gets the spaces wrong, or a later line. So it is shown the lines that it probably meant. */
function notFound(text: string, wanted: string): Error {
  const squeezed = (line: string): string => line.replace(/\s+/g, "");
  const lines = text.split("\n");
  const found = lines.map(squeezed);
  const sought = wanted.split("\n").map(squeezed);
  const anchor = sought.slice(0, 20).findIndex((line) => line !== "" && found.some((each) => each.includes(line)));
  if (anchor < 0) return new Error("old_text is not in it. Read the file, and copy the text exactly");
  const line = sought[anchor] ?? "";
  const at = found.includes(line) ? found.indexOf(line) : found.findIndex((each) => each.includes(line));
  const start = Math.max(0, at - anchor);
  const near = lines.slice(start, start + sought.length).join("\n");
  const quoted = JSON.stringify(near.slice(0, MOST_QUOTED_CHARS).toWellFormed());
  return new Error(`old_text is not in it. Spaces count. The nearest text, from line ${start + 1}, is ${quoted}`);
}

function onlyPlaceOf(wanted: string, text: string): number {
  const places: number[] = [];
  for (let at = text.indexOf(wanted); at >= 0 && places.length <= MOST_PLACES_NAMED; at = text.indexOf(wanted, at + 1))
    places.push(at);
  const [first, second] = places;
  if (first === undefined) throw notFound(text, wanted);
  if (second === undefined) return first;
  const lines = places.slice(0, MOST_PLACES_NAMED).map((at) => lineAt(text, at));
  const more = places.length > MOST_PLACES_NAMED ? " and more" : "";
  throw new Error(`old_text is in it more than once, at lines ${lines.join(", ")}${more}. Add some text around it`);
}

/** A file with one piece of its text replaced, and every other byte as it was. */
export function edited(file: string, oldText: string, newText: string): Rewrite {
  const { head, size } = headOf(file, MOST_EDITED_BYTES);
  if (size > head.length) throw new Error(tooLarge(MOST_EDITED_BYTES));
  const saved = savedText(head, false);
  if (!saved || !encode(saved.text, saved.encoding).equals(head))
    throw new Error("it is not a text file, so it cannot be edited");
  const text = withPlainNewlines(withoutBom(saved.text));
  const wanted = withPlainNewlines(oldText);
  if (wanted === newText) throw new Error("old_text and new_text are the same");
  const at = onlyPlaceOf(wanted, text);
  return savedLike(saved, text.slice(0, at) + newText + text.slice(at + wanted.length));
}

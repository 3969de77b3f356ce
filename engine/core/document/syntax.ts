import { Composer, type CST, type Document, isScalar, Lexer, Parser, type YAMLError } from "yaml";
import { MAX_DEPTH } from "../json/scan.ts";

export interface Fault {
  offset: number;
  message: string;
}

/** Where the string that opens at `start` stops: at its closing quote, or else at the end of its line. */
function stopOfString(text: string, start: number): number {
  let at = start + 1;
  while (at < text.length && text[at] !== '"' && text[at] !== "\n")
    at += text[at] === "\\" && text[at + 1] !== "\n" ? 2 : 1;
  return at;
}

/** Just past the comment that starts at `start`, which is `start` itself if none does. */
function endOfComment(text: string, start: number): number {
  if (text[start + 1] !== "/" && text[start + 1] !== "*") return start;
  const isLine = text[start + 1] === "/";
  const found = text.indexOf(isLine ? "\n" : "*/", start + 2);
  return found < 0 ? text.length : found + (isLine ? 0 : 2);
}

export const isJson = (file: string, text: string): boolean =>
  /\.jsonc?$/i.test(file) || /^\s*(\{\s*"|\/[/*])/.test(text);

/** People write comments in JSON, and indent it with tabs. Spaces keep every position as it was. */
export function blankJsonComments(text: string): string {
  if (!/\/[/*]|\t/.test(text)) return text;
  const units = Buffer.from(text, "utf16le");
  const blank = (at: number): void => {
    units[at * 2] = 32;
    units[at * 2 + 1] = 0;
  };
  let inIndent = true;
  // The later quotes of a line whose string never closes would not close either, so none is tried again.
  let unclosedUntil = 0;
  for (let at = 0; at < text.length; at++) {
    const mark = text[at];
    const end = mark === "/" ? endOfComment(text, at) : at;
    if (end > at) {
      for (; at < end; at++) {
        if (text[at] === "\n") inIndent = true;
        else blank(at);
      }
      at--;
    } else if (mark === "\t" && inIndent) blank(at);
    else if (mark !== " ") inIndent = mark === "\n";
    if (mark !== '"' || at < unclosedUntil) continue;
    const stop = stopOfString(text, at);
    if (text[stop] === '"') at = stop;
    else unclosedUntil = stop;
  }
  return units.toString("utf16le");
}

/** The parser's own errors for these often lie lines away, and do not name them. */
const USUAL_CAUSES: [sign: RegExp, message: string][] = [
  [/^ *(?:- *)?\t[ \t]*\S/gm, "this line is indented with a tab: YAML needs spaces"],
  [
    /^ *(?:- *)?(?:\w+:?)?[\u00a0\u2000-\u200b\u3000]/gm,
    "this line has a no-break or other special space: type a plain one",
  ],
  [/^(?:<{7}|={7}|>{7})/gm, "this is a marker of an unresolved merge conflict"],
  [/^```/gm, "this is a Markdown fence: remove the line"],
  // Without quotes, YAML takes these signs for its own.
  [/\bop: *>=/g, "op cannot be >=; did you mean gte?"],
  [/\bop: *> *[,}]/g, "op cannot be >; did you mean gt?"],
  [/\bop: *!=/g, "op cannot be !=; did you mean ne?"],
];

function usualCauses(text: string): Fault[] {
  return USUAL_CAUSES.flatMap(([sign, message]) => {
    const faults: Fault[] = [];
    for (const { index } of text.matchAll(sign)) if (faults.push({ offset: index, message }) === 100) break;
    return faults;
  });
}

function explain({ code, message, pos: [offset] }: YAMLError): Fault {
  const fault = (words: string): Fault => ({ offset, message: words });
  if (code === "BLOCK_AS_IMPLICIT_KEY") {
    return fault('text that holds ": " needs quotes around it, and keys of one map need the same indentation');
  }
  if (code === "BAD_DQ_ESCAPE") return fault("a backslash in double quotes must be doubled; or write paths with /");
  if (code === "MULTILINE_IMPLICIT_KEY")
    return fault("expected key: value here; check the colon and the space after it");
  return fault(message.charAt(0).toLowerCase() + message.slice(1));
}

/** The one YAML document in `text`, which may be JSON. */
export function parseSyntax(text: string): { document: Document.Parsed } | { faults: Fault[] } {
  const parser = new Parser();
  const tokens: CST.Token[] = [];
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) tokens.push(token);
    if (parser.stack.length > MAX_DEPTH) {
      return { faults: [{ offset: parser.offset, message: `this is nested more than ${MAX_DEPTH} levels deep` }] };
    }
  }
  tokens.push(...parser.end());

  const documents = [...new Composer({ uniqueKeys: false, version: "1.2" }).compose(tokens, true, text.length)];
  const errors = documents.flatMap(({ errors, warnings }) => [...errors, ...warnings]).slice(0, 100);
  const causes = errors.length > 0 ? usualCauses(text) : [];
  if (causes.length > 0) return { faults: causes };
  if (errors.length > 0) return { faults: errors.map(explain) };
  const [document, second] = documents.filter(
    ({ contents }) => contents && !(isScalar(contents) && contents.source === ""),
  );
  if (second)
    return { faults: [{ offset: second.range[0], message: "a second document starts here, and only one is read" }] };
  return document ? { document } : { faults: [{ offset: 0, message: "the file is empty" }] };
}

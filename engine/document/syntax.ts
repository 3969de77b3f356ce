import { Composer, type CST, type Document, isScalar, Lexer, Parser, type YAMLError } from "yaml";

/** Maps and lists within each other. A level of subtasks takes two. */
export const MAX_DEPTH = 600;

export interface Fault {
  offset: number;
  message: string;
}

const STRING_OR_COMMENT = /"(?:[^"\\\n]|\\.)*"|\/\/.*|\/\*[\s\S]*?(?:\*\/|$)/g;

/** People write comments in JSON, and indent it with tabs. Spaces keep every position as it was. */
export function blankJsonComments(text: string): string {
  return text
    .replace(STRING_OR_COMMENT, (found) => (found.startsWith('"') ? found : found.replace(/[^\n]/g, " ")))
    .replace(/^[ \t]+/gm, (indent) => " ".repeat(indent.length));
}

function explain({ code, message, pos: [offset] }: YAMLError, text: string): Fault {
  const line = text.slice(text.lastIndexOf("\n", offset - 1) + 1).split("\n", 1)[0] ?? "";
  const fault = (words: string): Fault => ({ offset, message: words });
  if (code === "TAB_AS_INDENT" || /^ *\t/.test(line))
    return fault("this line is indented with a tab: YAML needs spaces");
  if (/^(<{7}|={7}|>{7})/.test(line)) return fault("this is a marker of an unresolved merge conflict");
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
  const oddIndent = /^ *(?:- +)*[\u00a0\u2000-\u200b\u3000]/m.exec(text);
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
  if (errors.length > 0 && oddIndent) {
    return {
      faults: [{ offset: oddIndent.index, message: "this line is indented with a no-break or other special space" }],
    };
  }
  if (errors.length > 0) return { faults: errors.map((error) => explain(error, text)) };
  const [document, second] = documents.filter(
    ({ contents }) => contents && !(isScalar(contents) && contents.source === ""),
  );
  if (second)
    return { faults: [{ offset: second.range[0], message: "a second document starts here, and only one is read" }] };
  return document ? { document } : { faults: [{ offset: 0, message: "the file is empty" }] };
}

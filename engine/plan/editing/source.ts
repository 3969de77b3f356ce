import { isCollection, isMap, isPair, isScalar, type ParsedNode, type YAMLMap, type YAMLSeq } from "yaml";
import { blankJsonComments, isJson, parseSyntax } from "../../core/document/syntax.ts";
import { type Placed, readValues } from "../../core/document/values.ts";

export type Collection = YAMLMap.Parsed | YAMLSeq.Parsed;

/** A key with its value, or an item with its dash. */
export interface Entry {
  key: string;
  node: ParsedNode | null;
  start: number;
  end: number;
}

/** A plan's text, and where each thing in it stands. */
export class Source {
  readonly text: string;
  readonly json: boolean;
  readonly root: Placed;
  /** The text with spaces for JSON's comments. */
  readonly #bare: string;

  /** Null for text that cannot be read. */
  static of(text: string, file: string | null): Source | null {
    const json = isJson(file ?? "", text);
    const bare = json ? blankJsonComments(text) : text;
    const syntax = parseSyntax(bare);
    if ("faults" in syntax) return null;
    const { root, faults } = readValues(syntax.document.contents, bare);
    return root && faults.length === 0 ? new Source(text, bare, json, root) : null;
  }

  private constructor(text: string, bare: string, json: boolean, root: Placed) {
    this.text = text;
    this.#bare = bare;
    this.json = json;
    this.root = root;
  }

  lineStart(at: number): number {
    return at === 0 ? 0 : this.text.lastIndexOf("\n", at - 1) + 1;
  }

  lineEnd(at: number): number {
    const found = this.text.indexOf("\n", at);
    return found < 0 ? this.text.length : found;
  }

  /** What stands on its line before `at`. */
  before(at: number): string {
    return this.text.slice(this.lineStart(at), at);
  }

  startsLine(at: number): boolean {
    return this.before(at).trim() === "";
  }

  /** Whether only a comment or nothing follows `at` on its line. */
  endsLine(at: number): boolean {
    return this.skip(at) >= this.lineEnd(at);
  }

  /** The next place from `at` that is neither a space nor a comment. */
  skip(at: number): number {
    const filler = /\s+|#.*/y;
    let next = at;
    for (filler.lastIndex = at; filler.test(this.#bare); ) next = filler.lastIndex;
    return next;
  }

  /** Just past a value's last character. The parser's own end of a block takes in the comments after it. */
  endOf(node: ParsedNode): number {
    const last = isCollection(node) && !node.flow ? node.items.at(-1) : undefined;
    if (last) return this.endOf(isPair(last) ? (last.value ?? last.key) : last);
    let end = node.range[1];
    while (end > 0 && /\s/.test(this.text.charAt(end - 1))) end--;
    return end;
  }

  entries(collection: Collection): Entry[] {
    let from = collection.range[0] + (collection.flow ? 1 : 0);
    const pairs = isMap(collection)
      ? collection.items.map(({ key, value }) => ({
          key: isScalar(key) ? key.source : "",
          node: value,
          last: value ?? key,
        }))
      : collection.items.map((node, index) => ({ key: String(index), node, last: node }));
    return pairs.map(({ key, node, last }) => {
      const entry = { key, node, start: this.skip(from), end: this.endOf(last) };
      from = (this.commaAfter(entry.end) ?? entry.end - 1) + 1;
      return entry;
    });
  }

  commaAfter(end: number): number | null {
    const next = this.skip(end);
    return this.text[next] === "," ? next : null;
  }
}

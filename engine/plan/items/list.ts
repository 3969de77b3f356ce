import { hash } from "node:crypto";
import { globSync, statSync } from "node:fs";
import { basename, join, relative, resolve } from "node:path";
import { failure } from "../../core/document/text.ts";
import { Halt, orThrow } from "../../core/halt.ts";
import { parseExact, writeExact } from "../../core/json/exact.ts";
import { answerJson, valueAt } from "../../goal/checks.ts";
import { isInside, realLocation } from "../../workspace/paths.ts";
import { looksSecret } from "../../workspace/secrets.ts";
import { readInput } from "../inputs/read.ts";
import { type ListedItem, MOST_ITEMS } from "./for-each.ts";
import { readRows } from "./rows.ts";

const LABEL_CHARS = 120;

/** `within` is the real folder that a pattern's files must lie in, which the plan may read. */
export type Source =
  | { files: string; dir: string; within: string; dataFolder: string }
  | { rows: string }
  | { answer: string; at: string };

/** What an item's agent gets: JSON, a file's frozen copy, or why the file could not be read. */
export type Given = { json: string } | { copy: string } | { fault: string };

/** Only a run `copies` files. Otherwise each stands in for its copy, and with `names` it gets no digest either. */
export type ListMode = "copies" | "digests" | "names";

export interface Listing {
  count: number;
  /** Matches that look secret, or that lead out of the pattern's folder. */
  left_out: string[];
}

const inOrder = new Intl.Collator("en", { numeric: true }).compare;

function filesOf({ files, dir, within, dataFolder }: Extract<Source, { files: string }>): {
  paths: string[];
  left_out: string[];
} {
  const paths: string[] = [];
  const left_out: string[] = [];
  // Office programs keep a lock file, ~$NAME, beside one that is open.
  for (const path of globSync(files, { cwd: dir }).filter((each) => !basename(each).startsWith("~$"))) {
    const real = realLocation(resolve(dir, path));
    if (!statSync(real, { throwIfNoEntry: false })?.isFile()) continue;
    const isOpen = isInside(within, real) && !isInside(dataFolder, real);
    (isOpen && !looksSecret(basename(path)) && !looksSecret(relative(within, real)) ? paths : left_out).push(path);
  }
  if (paths.length > MOST_ITEMS) orThrow(failure(files, `it matches more files than the limit of ${MOST_ITEMS}`));
  return { paths: paths.sort(inOrder), left_out };
}

function valuesOf({ answer, at }: Extract<Source, { answer: string }>): unknown[] {
  const json = answerJson(answer, parseExact);
  const found = at === "" || at === "." ? json : valueAt(json, at);
  if (Array.isArray(found) && found.length <= MOST_ITEMS) return found;
  const why = Array.isArray(found)
    ? `has more items than the limit of ${MOST_ITEMS}`
    : json === undefined
      ? "is not JSON"
      : `has no list at ${at || "."}`;
  throw new Halt(
    "G6_E_INPUT_VALIDATION",
    `The last answer ${why}.`,
    "Have the task before it answer with a list, as JSON.",
  );
}

function labelOf(value: unknown): string {
  const isRecord = typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype;
  const parts = isRecord ? Object.values(value) : [value];
  const words = parts
    .slice(0, 10)
    .map((part) => (typeof part === "string" ? part : writeExact(part)).slice(0, LABEL_CHARS));
  return words.filter(Boolean).join(" · ").replace(/\s+/g, " ").slice(0, LABEL_CHARS).toWellFormed();
}

/** A row is the same row after its columns were moved, or an empty one was added. */
function filledCells(row: unknown): string {
  return JSON.stringify(
    Object.entries(row ?? {})
      .filter(([, cell]) => cell !== "")
      .sort(),
  );
}

/** One batch's items. It lives on a thread, for as long as the batch does. */
export class ItemList {
  readonly #items: (ListedItem & { given: Given })[] = [];

  readonly #mode: ListMode;

  constructor(mode: ListMode = "copies") {
    this.#mode = mode;
  }

  /** For a dry run: it copies nothing. */
  count(source: Source): Listing {
    if (!("files" in source)) return { count: this.#values(source).length, left_out: [] };
    const { paths, left_out } = filesOf(source);
    return { count: paths.length, left_out };
  }

  /** Files are copied into `folder`. With `only`, any other file is passed over. */
  async freeze(source: Source, folder: string, only: string[] | null): Promise<Listing> {
    if (!("files" in source)) {
      const seen = new Map<string, number>();
      for (const value of this.#values(source)) {
        const json = writeExact(value);
        const digest = hash("sha256", "rows" in source ? filledCells(value) : json).slice(0, 32);
        const nth = (seen.get(digest) ?? 0) + 1;
        seen.set(digest, nth);
        this.#items.push({ name: `${digest} ${nth}`, label: labelOf(value), digest, given: { json } });
      }
      return { count: this.#items.length, left_out: [] };
    }
    const { paths, left_out } = filesOf(source);
    const wanted = only && new Set(only);
    for (const [index, name] of paths.filter((path) => wanted?.has(path) ?? true).entries()) {
      const named = resolve(source.dir, name);
      const copyTo = this.#mode === "copies" ? join(folder, String(index + 1), basename(name)) : null;
      const read = await readInput(realLocation(named), { text: false, digest: this.#mode !== "names", copyTo });
      const given = read.ok ? { copy: copyTo ?? named } : { fault: read.problems[0]?.message ?? "" };
      const digest = (read.ok && read.value.digest?.sha256.slice(0, 32)) || "";
      this.#items.push({ name, label: name, digest, given });
    }
    return { count: this.#items.length, left_out };
  }

  page(from: number, count: number): ListedItem[] {
    return this.#items.slice(from, from + count).map(({ given: _, ...item }) => item);
  }

  /** `asText` gives a file's text too. */
  async take(index: number, asText: boolean): Promise<ListedItem & { given: Given; text: string | null }> {
    const item = this.#items[index];
    if (!item) throw new Error(`There is no item ${index}.`);
    if (!asText || !("copy" in item.given)) return { ...item, text: null };
    const read = await readInput(item.given.copy, { text: true, digest: false, copyTo: null });
    if (read.ok) return { ...item, text: read.value.text };
    const { message, line } = read.problems[0] ?? {};
    return { ...item, given: { fault: `${line ? `line ${line}: ` : ""}${message}` }, text: null };
  }

  #values(source: Exclude<Source, { files: string }>): unknown[] {
    return "rows" in source ? orThrow(readRows(source.rows)) : valuesOf(source);
  }
}

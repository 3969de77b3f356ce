import { isDeepStrictEqual } from "node:util";
import { isAlias, isCollection, isMap, isSeq, type ParsedNode } from "yaml";
import { Halt } from "../../core/halt.ts";
import { type Collection, type Entry, Source } from "./source.ts";
import { inline, isRecord } from "./spell.ts";
import { add, remove, replace, type Splice, spliced, swap } from "./splices.ts";

export type Path = readonly (string | number)[];

const cannot = (why: string): Halt =>
  new Halt("G6_E_INPUT_VALIDATION", `The form cannot make this change: ${why}.`, "Make it under Text.");

const partOf = (value: unknown, key: string | number): unknown =>
  typeof value === "object" && value !== null && Object.hasOwn(value, key) ? Reflect.get(value, key) : undefined;

/** A copy of `whole` with `value` at `path`. Undefined removes what is there. */
function changed(whole: unknown, [key, ...rest]: Path, value: unknown): unknown {
  if (key === undefined) return value;
  const part = changed(partOf(whole, key), rest, value);
  if (Array.isArray(whole)) return whole.toSpliced(Number(key), 1, ...(part === undefined ? [] : [part]));
  return Object.fromEntries(Object.entries({ ...Object(whole), [key]: part }).filter(([, each]) => each !== undefined));
}

/**
 * Changes values in YAML or JSON by changing only their own text. Each step is read back, and is refused unless it
 * gives the value that was meant. A change to an anchor reaches its aliases; one under an alias stays there.
 */
export class Editor {
  #source: Source;
  readonly #file: string | null;

  constructor(text: string, file: string | null) {
    const source = Source.of(text, file);
    if (!source) throw cannot("the plan's text has a fault");
    this.#source = source;
    this.#file = file;
  }

  get text(): string {
    return this.#source.text;
  }

  get(path: Path): unknown {
    return path.reduce(partOf, this.#source.root.value);
  }

  /** Touches only the parts that differ. Undefined removes. */
  set(path: Path, value: unknown): void {
    const old = this.get(path);
    if (isDeepStrictEqual(old, value)) return;
    if (isRecord(old) && isRecord(value)) {
      // New keys first, so that the map is never empty on the way.
      for (const key of Object.keys({ ...value, ...old })) this.set([...path, key], partOf(value, key));
    } else if (Array.isArray(old) && Array.isArray(value) && value.length > 0) this.#setItems(path, old, value);
    else this.#put(path, value);
  }

  /** Swaps an item of a list with the next. */
  swap(path: Path, index: number): void {
    const list = this.get(path);
    if (!Array.isArray(list) || index < 0 || index + 1 >= list.length) return;
    const swapped = list.toSpliced(index, 2, list[index + 1], list[index]);
    const { parent, depth, anchored } = this.#reach([...path, index]);
    const [first, second] = depth === path.length ? this.#source.entries(parent).slice(index) : [];
    if (first && second) this.#apply(swap(this.#source, parent, first, second), path, swapped, anchored);
    else this.#put(path, swapped);
  }

  #setItems(path: Path, old: unknown[], items: unknown[]): void {
    const length = (): number => (this.get(path) as unknown[]).length;
    // Items that go are removed, not overwritten by the next, so that each comment stays with its item.
    for (let index = old.length - 1; index >= 0 && old.length !== items.length; index--)
      if (length() > 1 && !items.some((item) => isDeepStrictEqual(item, old[index])))
        this.#put([...path, index], undefined);
    for (const [index, item] of items.entries()) this.set([...path, index], item);
    while (length() > items.length) this.#put([...path, length() - 1], undefined);
  }

  /** The deepest collection on `path` that is written out there, and its entry on the way down. */
  #reach(path: Path): { parent: Collection; entry: Entry | undefined; depth: number; anchored: boolean } {
    let parent: ParsedNode | null = this.#source.root.node;
    if (!isCollection(parent)) throw cannot("the plan is not a map of keys and values");
    for (let depth = 0, anchored = false; ; depth++) {
      const entry: Entry | undefined = this.#source.entries(parent).find(({ key }) => key === String(path[depth]));
      const node: ParsedNode | null = entry?.node ?? null;
      anchored ||= Boolean(parent.anchor || node?.anchor);
      if (depth === path.length - 1 || !(isMap(node) || isSeq(node))) return { parent, entry, depth, anchored };
      parent = node as Collection;
    }
  }

  #put(path: Path, value: unknown): void {
    const source = this.#source;
    const { parent, entry, depth, anchored } = this.#reach(path);
    const [above, key, below] = [path.slice(0, depth), String(path[depth]), path.slice(depth + 1)];
    const here = [...above, key];
    const next = changed(this.get(here), below, value);
    const whole = changed(this.get(above), [key], next);
    const apply = (splices: Splice[]): void => this.#apply(splices, above, whole, anchored);
    if (next === undefined) {
      const merged = source.entries(parent).some((each) => each.key === "<<");
      if (merged && this.#mergesIn(above, key)) this.#writeOutMerge(above, key);
      else if (parent.items.length === 1 && !parent.flow && depth > 0) this.#put(above, whole);
      else apply(remove(source, parent, key));
    } else if (!entry) apply(add(source, parent, key, next));
    else if (!entry.node) throw cannot(`${key} has no value`);
    else if (isAlias(entry.node) && isRecord(next) && below[0] !== undefined && below[0] in next) {
      const own = inline({ [below[0]]: next[below[0]] }, "flow").slice(2);
      apply([[entry.node.range[0], entry.end, `{ <<: *${entry.node.source}, ${own}`]]);
    } else apply(replace(source, parent, entry, entry.node, next));
  }

  /** Whether a map would still have `key`, through its `<<`, without an entry of its own. */
  #mergesIn(path: Path, key: string): boolean {
    const { parent } = this.#reach([...path, key]);
    const without = Source.of(spliced(this.text, remove(this.#source, parent, key)), this.#file);
    return [...path, key].reduce(partOf, without?.root.value) !== undefined;
  }

  /** A key that `<<` brings in can go only if the map spells out the others. */
  #writeOutMerge(path: Path, key: string): void {
    const map = Object(this.get(path));
    for (const [name, value] of Object.entries(map)) {
      const { parent, entry, anchored } = this.#reach([...path, name]);
      if (!entry) this.#apply(add(this.#source, parent, name, value), path, map, anchored);
    }
    const { parent, anchored } = this.#reach([...path, key]);
    this.#apply(remove(this.#source, parent, "<<"), path, map, anchored);
    this.#put([...path, key], undefined);
  }

  #apply(splices: Splice[], path: Path, meant: unknown, anchored: boolean): void {
    const edited = Source.of(spliced(this.text, splices), this.#file);
    if (!edited)
      throw cannot(
        /[\s[{]&\S/.test(this.text) ? "another part of the file uses this one by its anchor" : "its layout is unusual",
      );
    // Aliases change along with an anchor, and there may be some beside it.
    const isRight =
      isDeepStrictEqual(edited.root.value, changed(this.#source.root.value, path, meant)) ||
      (anchored && this.#differsOnlyInAliases(edited, path, meant));
    if (!isRight) throw cannot("its layout is unusual");
    this.#source = edited;
  }

  #differsOnlyInAliases(edited: Source, path: Path, meant: unknown): boolean {
    const [before, after] = [this.get(path), path.reduce(partOf, edited.root.value)];
    return Object.keys({ ...Object(before), ...Object(meant) }).every(
      (key) =>
        isDeepStrictEqual(partOf(before, key), partOf(meant, key)) ||
        isDeepStrictEqual(partOf(after, key), partOf(meant, key)),
    );
  }
}

import { isAlias, isMap, isScalar, isSeq, type ParsedNode, type Scalar, type YAMLMap } from "yaml";
import { cannotKeep, isExact } from "../json/numbers.ts";
import { MAX_DEPTH } from "../json/scan.ts";
import type { Fault } from "./syntax.ts";

/** Counted with every alias written out. */
export const MAX_VALUES = 500_000;
const MAX_EXPANDED_CHARS = 16_000_000;
/** Under these keys a number is compared or sent on. Elsewhere it is a limit or a price, which may be rounded. */
const EXACT_UNDER = ["checks", "arguments"];

/** A value, with where it and its parts were written. */
export interface Placed {
  value: unknown;
  node: ParsedNode | null;
  /** Of its key, where it has one. */
  offset: number;
  parts?: Map<string, Placed>;
  size: number;
  chars: number;
  depth: number;
  /** The first number in it that is no longer what was written. */
  rounded?: Scalar.Parsed | undefined;
}

class PastLimit extends Error {
  readonly offset: number;

  constructor(offset: number, message: string) {
    super(message);
    this.offset = offset;
  }
}

/** Things that YAML reads without complaint, and not as the writer meant. */
function misreading(key: string, scalar: Scalar.Parsed, text: string): string | null {
  if (key.startsWith("max_") && scalar.source === "" && scalar.type === "PLAIN") {
    return `${key} has no value: give a number, or remove the line`;
  }
  if (scalar.type !== "PLAIN") return null;
  if (/^max_(tokens|disk|execution)/.test(key) && /^[1-9]\d{0,2}\.\d00$/.test(scalar.source)) {
    return `${key}: the dot in ${scalar.source} could be a decimal point or a thousands separator; write it without one`;
  }
  if (typeof scalar.value === "string" && /^ #\d/.test(text.slice(scalar.range[1], scalar.range[1] + 3))) {
    return `${key}: # starts a comment, which would drop the rest of this text; put quotes around it`;
  }
  return null;
}

function isRounded({ value, source }: Scalar.Parsed): boolean {
  if (typeof value !== "number" || !Number.isFinite(value)) return typeof value === "number" && /\d/.test(source);
  return /^0[xo]/.test(source) ? !Number.isSafeInteger(value) : !isExact(source);
}

/** Turns a YAML tree into plain values, keeping their places, and refusing repeats and runaway aliases. */
export function readValues(root: ParsedNode | null, text: string): { root: Placed | null; faults: Fault[] } {
  const faults: Fault[] = [];
  const anchors = new Map<string, Placed>();

  function gather(node: ParsedNode, parts: Map<string, Placed>): Placed {
    const placed: Omit<Placed, "value"> = { node, offset: node.range[0], parts, size: 1, chars: 0, depth: 1 };
    for (const part of parts.values()) {
      placed.size += part.size;
      placed.chars += part.chars;
      placed.rounded ??= part.rounded;
      placed.depth = Math.max(placed.depth, part.depth + 1);
    }
    if (placed.size > MAX_VALUES || placed.chars > MAX_EXPANDED_CHARS || placed.depth > MAX_DEPTH) {
      const limits = `${MAX_VALUES} values, ${MAX_EXPANDED_CHARS} characters or ${MAX_DEPTH} levels`;
      throw new PastLimit(placed.offset, `with its aliases written out, this is past the limit of ${limits}`);
    }
    const entries = [...parts].map(([key, part]) => [key, part.value] as const);
    return { ...placed, value: isSeq(node) ? entries.map(([, value]) => value) : Object.fromEntries(entries) };
  }

  function readMap(map: YAMLMap.Parsed): Placed {
    const parts = new Map<string, Placed>();
    const merged: Placed[] = [];
    for (const { key: keyNode, value: valueNode } of map.items) {
      const offset = keyNode.range[0];
      const fault = (message: string): unknown => faults.push({ offset, message });
      const part = { ...read(valueNode), offset };
      const key = isScalar(keyNode) ? keyNode.source : null;
      if (key === null) fault("a key must be plain text; text that starts with { or [ needs quotes");
      else if (key === "<<") merged.push(...(isSeq(part.node) ? (part.parts?.values() ?? []) : [part]));
      else if (key === "__proto__") fault("__proto__ cannot be a key");
      else if (/^\d+$/.test(key) && /^\d,$/.test(text.slice(offset - 2, offset))) {
        fault("a comma splits this number in two: write it with no thousands separator, and a dot for decimals");
      } else if (parts.has(key)) fault(`${key} is given a second time here: merge the two into one`);
      else {
        const misread = isScalar(valueNode) && misreading(key, valueNode, text);
        if (misread) fault(misread);
        if (part.rounded && EXACT_UNDER.includes(key)) {
          const message = `${cannotKeep(part.rounded.source)}: put quotes around it, to have it as text`;
          faults.push({ offset: part.rounded.range[0], message });
        }
        parts.set(key, part);
      }
    }
    for (const source of merged) {
      if (!isMap(source.node)) faults.push({ offset: source.offset, message: "<< needs an alias of a map" });
      else for (const [key, part] of source.parts ?? []) if (!parts.has(key)) parts.set(key, part);
    }
    return gather(map, parts);
  }

  function read(node: ParsedNode | null): Placed {
    const offset = node?.range[0] ?? 0;
    if (isAlias(node)) {
      const anchored = anchors.get(node.source);
      if (anchored) return anchored;
      faults.push({
        offset,
        message: `*${node.source} names no finished anchor above it; text that starts with * needs quotes`,
      });
    }
    let placed: Placed;
    if (isMap(node)) placed = readMap(node);
    else if (isSeq(node)) placed = gather(node, new Map(node.items.map((item, index) => [String(index), read(item)])));
    else {
      const value = isScalar(node) ? node.value : null;
      placed = { value, node, offset, size: 1, chars: typeof value === "string" ? value.length : 0, depth: 0 };
      if (isScalar(node) && isRounded(node)) placed.rounded = node;
    }
    if (node?.anchor) anchors.set(node.anchor, placed);
    return placed;
  }

  try {
    return { root: read(root), faults };
  } catch (error) {
    if (!(error instanceof PastLimit)) throw error;
    return { root: null, faults: [{ offset: error.offset, message: error.message }] };
  }
}

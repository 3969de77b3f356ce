import { isScalar } from "yaml";
import type { z } from "zod";
import { nearest } from "./nearest.ts";
import type { Fault } from "./syntax.ts";
import type { Placed } from "./values.ts";

const KINDS: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "a map of keys and values",
  record: "a map of keys and values",
};

/** For an unknown key, carries the right keys in the issue's message, where `faultsOf` reads them. */
export const keepKnownKeys: z.core.$ZodErrorMap = (issue) => {
  if (issue.code !== "unrecognized_keys") return undefined;
  return Object.keys((issue.inst as z.ZodObject).shape).join(" ");
};

function wrongType(expected: string, { value, node }: Placed): string {
  const must = `must be ${KINDS[expected] ?? expected}`;
  if (value === null) return `${must}, and has no value`;
  if (!isScalar(node))
    return `${must}, not ${Array.isArray(value) ? "a list" : "a map"}${expected === "string" ? '; text that holds ": " needs quotes' : ""}`;
  const written = node.source.slice(0, 60);
  if (expected === "string") return `${must}: put quotes around ${written}`;
  if (expected === "array") return `${must}: put it in [ ], or start each item's line with "- "`;
  if (typeof value !== "string" || KINDS[expected]?.includes("map")) return `${must}, not ${written}`;
  if (node.type !== "PLAIN") return `${must}, and the quotes make "${written}" text`;
  if (expected === "boolean") return `${must}: ${written} is read as text`;
  if (/^\d+([,_ .'\u00a0\u202f]\d+)+$/.test(written))
    return `${must}: write ${written} with no thousands separator, and a dot for decimals`;
  return `${must}, in digits alone: ${written} is read as text`;
}

function suggestion(typed: string, known: readonly string[]): string {
  const meant = nearest(typed, known);
  return meant ? `did you mean ${meant}?` : `use one of ${known.join(", ")}`;
}

function unknownKey(key: string, known: string[]): string {
  if (/^[\u00a0\u2000-\u200b\u3000]/.test(key)) return "this line is indented with a no-break or other special space";
  if (/[“”‘’]/.test(key)) return `${key} has curly quotes: use straight ones`;
  if (/^\w+:\S/.test(key)) return `${key.slice(0, 60)} needs a space after its colon`;
  return `${key.slice(0, 60)} is not a key here; ${suggestion(key, known)}`;
}

function complaint(issue: z.core.$ZodIssue, placed: Placed): string {
  switch (issue.code) {
    case "invalid_type":
      return wrongType(issue.expected, placed);
    case "invalid_value": {
      // YAML reads a lone > as the start of folded text.
      const typed =
        placed.value === "" && isScalar(placed.node) && placed.node.type === "BLOCK_FOLDED" ? ">" : placed.value;
      return `cannot be ${JSON.stringify(typed).slice(0, 60)}; ${suggestion(String(typed), issue.values.map(String))}`;
    }
    case "invalid_key":
      return issue.issues[0]?.message ?? issue.message;
    case "too_small":
    case "too_big": {
      if (issue.code === "too_small" && issue.origin === "string" && issue.minimum === 1) return "cannot be empty";
      const unit = { string: " characters", array: " items" }[String(issue.origin)] ?? "";
      const bound =
        issue.code === "too_big"
          ? `at most ${issue.maximum}`
          : `${issue.inclusive ? "at least" : "more than"} ${issue.minimum}`;
      return `must ${unit ? "have" : "be"} ${bound}${unit}`;
    }
    case "invalid_union":
      return "is not a value that JSON can hold";
    default:
      return issue.message;
  }
}

/** A schema's objection in a writer's words, at the place where it was written. */
export function faultsOf(issue: z.core.$ZodIssue, root: Placed): Fault[] {
  let placed = root;
  for (const key of issue.path) {
    const part = placed.parts?.get(String(key));
    if (!part)
      return [
        { offset: placed.offset, message: issue.code === "custom" ? issue.message : `${String(key)} is missing here` },
      ];
    placed = part;
  }
  if (issue.code === "unrecognized_keys") {
    return issue.keys.slice(0, 100).map((key) => ({
      offset: placed.parts?.get(key)?.offset ?? placed.offset,
      message: unknownKey(key, issue.message.split(" ")),
    }));
  }
  const last = issue.path.at(-1);
  const subject =
    typeof last === "number" ? `item ${last + 1} of ${String(issue.path.at(-2))}` : String(last ?? "the file");
  const words = complaint(issue, placed);
  return [
    { offset: placed.offset, message: `${subject}${/^(must|cannot|is|needs) /.test(words) ? "" : ":"} ${words}` },
  ];
}

import { type ParsedScript, parse } from "unbash";
import { type Budget, Unreadable } from "./limits.ts";

/** Parses a script, unless it could keep the parser busy: a parse cannot be interrupted once it has started. */
export function parseWithin(source: string, budget: Budget): ParsedScript {
  budget.spend("characters", source.length);
  // The shell ends a line at a NUL, and words.ts uses the three non-characters as its own marks.
  if (source.includes("\0") || /[\uFDD0-\uFDD2]/.test(source)) throw new Unreadable("reserved character");
  const joined = source.replaceAll("\\\n", "");
  budget.spend("rescans", (joined.match(/[$<>]\(|\$\[|\$\{[\s|]/g)?.length ?? 0) * source.length);
  // A process substitution costs about three times as much.
  budget.spend("rescans", (joined.match(/[<>]\(/g)?.length ?? 0) * source.length * 2);
  // Nested `${…}` is scanned again too, at about a tenth of the cost.
  budget.spend("rescans", ((joined.match(/\$\{/g)?.length ?? 0) * source.length) / 10);
  budget.spend("punctuation", source.match(/[\n;&|<>({[`$*?!]/g)?.length ?? 0);
  return parse(source);
}

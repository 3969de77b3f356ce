import { isAbsolute, relative, resolve, sep } from "node:path";
import picomatch from "picomatch";
import { composed } from "../../core/composed.ts";
import { expandHome, isInside, realLocation } from "../../workspace/paths.ts";

/** What the stars of `pattern` stand for in `text`, or null when it does not match as a whole. */
export function starsIn(pattern: string, text: string): string[] | null {
  const [first = "", ...rest] = pattern.split("*");
  if (!text.startsWith(first)) return null;
  const stars: string[] = [];
  let position = first.length;
  for (const [index, part] of rest.entries()) {
    const found = index === rest.length - 1 ? text.length - part.length : text.indexOf(part, position);
    if (found < position || !text.startsWith(part, found)) return null;
    stars.push(text.slice(position, found));
    position = found + part.length;
  }
  return position === text.length ? stars : null;
}

export interface PathGlob {
  /** Whether an absolute path matches, for a call that works in `folder`. */
  matches(path: string, folder: string | null): boolean;
  /** Whether the glob's fixed start lies below `path`, so that a search or removal of `path` reaches it. */
  liesBelow(path: string, folder: string | null): boolean;
  /** Whether it has enough wildcards to backtrack badly, so that it needs a time limit. */
  slow: boolean;
}

const withSlashes = (path: string): string => (sep === "/" ? path : path.replaceAll(sep, "/"));

let lastComposed = { given: "", composed: "" };

/** An accent can be typed in two ways. Every rule asks about the same path in turn, so the last answer is kept. */
function composedPath(path: string): string {
  if (path !== lastComposed.given) lastComposed = { given: path, composed: composed(path) };
  return lastComposed.composed;
}

/** A path as a glob that matches it alone. */
export const asGlob = (path: string): string =>
  withSlashes(path)
    .replace(/[\\?[\]{}()!+@|]/g, "\\$&")
    .replaceAll("*", "[*]");

/** `strict` is for rules that hold or refuse, which a change of case must not escape where file names ignore it. */
export function compileGlob(pattern: string, strict: boolean): PathGlob {
  // "docs/" means what is in that folder.
  const whole = pattern.endsWith("/") ? `${pattern}**` : pattern;
  const parts = whole.split("/");
  const firstWild = parts.findIndex((part) => /[*?[{(]/.test(part.replace(/\\./g, "")));
  const fixed = firstWild < 0 ? parts.length : firstWild;
  const base = expandHome(
    parts
      .slice(0, fixed)
      .join("/")
      .replace(/\\(\W)/g, "$1") || (whole.startsWith("/") ? "/" : "."),
  );
  const rest = parts.slice(fixed).join("/");
  const ignoreCase = strict && process.platform !== "linux";
  const fold = (path: string): string => composedPath(ignoreCase ? path.toLowerCase() : path);
  const matchesRest = rest === "" ? () => false : picomatch(fold(rest), { dot: true, flags: "s" });
  // A link inside a workspace can be made by an agent, so a relative glob never follows one.
  const absolute = isAbsolute(base) ? fold(realLocation(resolve(base))) : null;
  let last: { folder: string; start: string } | undefined;
  const startIn = (folder: string | null): string | null => {
    if (absolute !== null || folder === null) return absolute;
    if (last?.folder !== folder) last = { folder, start: fold(resolve(folder, base)) };
    return last.start;
  };
  return {
    slow: (rest.match(/\*+|\{/g)?.length ?? 0) > 2 || rest.includes("("),
    matches(given, folder) {
      const [start, path] = [startIn(folder), fold(given)];
      if (start === null || !path.startsWith(start) || !isInside(start, path)) return false;
      if (path === start) return rest === "" || rest === "**";
      // A rule that holds or refuses a folder covers what is in it.
      return rest === "" ? strict : rest === "**" || matchesRest(withSlashes(relative(start, path)));
    },
    liesBelow(path, folder) {
      const start = startIn(folder);
      return start !== null && start !== fold(path) && isInside(fold(path), start);
    },
  };
}

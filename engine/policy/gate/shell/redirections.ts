import type { Redirection } from "unbash";
import type { Folders } from "./folders.ts";
import { expandGlobs, locateAll } from "./locate.ts";
import type { Reading, Redirected } from "./reading.ts";
import { argsOf, bodyOf, UNKNOWN } from "./words.ts";

const NOT_A_FILE = /^\/dev\/(?:null|stdout|stderr)$/;
/** Bash opens a network connection for these. */
const SOCKET = /^\/dev\/(?:tcp|udp)\//;

function inputText(redirection: Redirection): string | null {
  if (redirection.type === "HereString") {
    const { target } = redirection;
    return target?.parts ? bodyOf(target.parts) : (target?.value ?? "");
  }
  if (redirection.type !== "HereDoc") return null;
  const { body, delimiter } = redirection;
  if (delimiter?.quoted) return body.text;
  return body.parts ? bodyOf(body.parts) : body.text.replace(/\\([$`\\])/g, "$1");
}

/** The text that these redirections put on standard input, if the line shows it. */
export function stdinOf(redirections: readonly Redirection[]): string | null {
  const last = redirections.findLast(({ operator, descriptor }) =>
    descriptor ? descriptor.type === "FileDescriptor" && descriptor.value === 0 : operator.startsWith("<"),
  );
  return last ? inputText(last) : null;
}

/** Adds what these redirections open to what those around them do. */
export function withRedirections(
  outer: Redirected,
  redirections: readonly Redirection[],
  folders: Folders,
  reading: Reading,
): Redirected {
  if (redirections.length === 0) return outer;
  const all: Redirected = { ...outer, paths: [...outer.paths] };
  for (const redirection of redirections) {
    // `{PATH}>file` sets that variable.
    if (redirection.descriptor?.type === "FileDescriptorVariable") reading.altered = true;
    if (redirection.type !== "Redirect") {
      if (inputText(redirection)?.includes(UNKNOWN)) all.known = false;
      continue;
    }
    const { operator, target } = redirection;
    const targets = target ? argsOf(target, reading.budget) : [];
    if (operator.endsWith("&") && targets.every(({ value }) => /^(?:\d+-?|-)$/.test(value))) continue;
    if (targets.every(({ value }) => NOT_A_FILE.test(value))) continue;
    const use = operator.includes(">") ? "change" : "read";
    if (use === "change") all.writes = true;
    if (targets.some(({ known, value }) => !known || SOCKET.test(value))) all.known = false;
    for (const place of folders) {
      const folder = place ?? reading.start;
      const { words, bases } = expandGlobs(targets, folder, reading);
      if (bases.length > 0 || (place === null && !words.every((word) => word.startsWith("/")))) all.known = false;
      const named = [...words, ...bases].map((path, at) => ({ path, use, deep: at >= words.length }) as const);
      all.paths.push(...locateAll(named, folder, reading));
    }
  }
  return all;
}

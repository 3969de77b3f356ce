import type { Disk } from "./disk.ts";
import { MAX_PATH_LENGTH } from "./limits.ts";
import { isOption } from "./options.ts";
import { UNKNOWN, withHome } from "./words.ts";

const URL_START = /^[a-z][a-z\d+.-]{0,20}:\/\//i;

export function looksLikePath(word: string): boolean {
  return word.includes("/") || /^[.~]/.test(word) || /\.[A-Za-z]\w*$/.test(word.slice(-16));
}

/** The files that a word may name, when it is given to a program whose arguments are not known. */
export function guessPaths(word: string, folder: string, disk: Disk): string[] {
  if (/[\s'"();]/.test(word)) {
    const whole = word.length < MAX_PATH_LENGTH && (/^\.{0,2}\//.test(word) || exists(word, folder, disk));
    return whole ? [word, ...pathsInCode(word)] : pathsInCode(word);
  }
  if (word.startsWith("file://")) return [word.slice("file://".length)];
  if (URL_START.test(word)) return [];
  // `--out=x`, `of=x`, `-F file=@x`, `-fx` and `-v ./x:/data` all name x.
  const value = word.slice(word.lastIndexOf("=") + 1);
  if (URL_START.test(value) || (value === word && word.startsWith("--"))) return [];
  const attached = value === word && isOption(word);
  const bare = attached ? word.replace(/^-[A-Za-z]+(?=[/~@]|\.[^.]*$|\.+\/)|^-./, "") : value;
  const pieces = bare.split(/[:,]/, 8).map((piece) => withHome(piece.replace(/^[@<]/, "")));
  if (attached && bare !== word.slice(2) && !/^[./~@]/.test(word.slice(2))) pieces.push(word.slice(2));
  if (value !== word && /^\.{0,2}\//.test(word)) pieces.push(word);
  return pieces.filter((piece) => looksLikePath(piece) || (!attached && exists(piece, folder, disk)));
}

function exists(word: string, folder: string, disk: Disk): boolean {
  return word !== "" && !word.includes(UNKNOWN) && disk.kind(`${folder}/${word}`) !== "missing";
}

/** Path-like tokens in code. Outside quotes, `process.env` and `).key` are members and not files. */
export function pathsInCode(code: string): string[] {
  const found = new Set<string>();
  for (const { 0: token, index } of code.matchAll(/[\p{L}\w./~+-]+/gu)) {
    const before = code[index - 1] ?? " ";
    if ((before === ":" && token.startsWith("//")) || !/\w/.test(token)) continue;
    const quoted = /['"`]/.test(before) && looksLikePath(token);
    if (quoted || token.includes("/") || (token.startsWith(".") && /[\s=@<>]/.test(before))) found.add(withHome(token));
  }
  return [...found];
}

import { posix } from "node:path";
import { globAlternatives, LONGEST_PATH } from "./paths.ts";

const words = (list: string): Set<string> => new Set(list.split(" "));

/** Everything in these is secret, whatever it is called. */
const KEY_FOLDERS = words(".ssh .aws .azure .gnupg .kube .docker .password-store");
/** These hold keys too, but a project may also keep source code under such a name. */
const FOLDERS = words("gcloud keychains keyrings");
export const PACKAGE_FOLDERS = words(
  "node_modules site-packages dist-packages bower_components jspm_packages __pypackages__",
);
const FILES = words(
  ".env .envrc id_rsa id_dsa id_ecdsa id_ed25519 id_ecdsa_sk id_ed25519_sk .netrc _netrc .pgpass .git-credentials .npmrc .pypirc .htpasswd",
);
const ENDINGS = words("pem key p12 pfx jks keystore ppk kdbx keychain keychain-db env");
const TEMPLATE_ENDINGS = words("example sample template dist");
const SOURCE_ENDINGS = words(
  "ts tsx mts cts js jsx mjs cjs vue svelte astro css scss sass less styl py pyi pyx go rs java kt kts scala groovy " +
    "c h cc cpp cxx hpp hh cs fs vb swift m mm rb php pl pm lua dart ex exs erl hs ml clj cljs r jl zig nim sol proto graphql",
);
const SCRIPT_ENDINGS = words("sh bash zsh fish ps1 bat cmd");
const WORDS = words(
  "secret secrets credential credentials token tokens password passwords passwd apikey apikeys privatekey",
);
const WORD_PAIRS = / ((api|private|access|secret) key|microsoft protect|etc g?shadow) /;

function stemAndEnding(name: string): [stem: string, ending: string] {
  const dot = name.lastIndexOf(".");
  return dot < 0 ? [name, ""] : [name.slice(0, dot), name.slice(dot + 1)];
}

function isSource(name: string): boolean {
  const [stem, ending] = stemAndEnding(name);
  // rotate-tokens.sh is a program, but secrets.sh is usually a list of exported keys.
  return SOURCE_ENDINGS.has(ending) || (SCRIPT_ENDINGS.has(ending) && !WORDS.has(stem.replace(/^\./, "")));
}

/** Whether a path's name suggests keys or passwords. It judges the name alone. */
export function looksSecret(path: string): boolean {
  if (path.length > LONGEST_PATH) return true;
  // Normalised, so that node_modules/../.env does not pass for part of a package.
  const lower = posix.normalize(path.toLowerCase().replaceAll("\\", "/"));
  const parts = lower.split("/").filter(Boolean);
  const name = parts.at(-1) ?? "";
  for (const [index, part] of parts.entries()) {
    if (KEY_FOLDERS.has(part)) return true;
    // A hidden file that lies beside the packages belongs to none of them.
    if (PACKAGE_FOLDERS.has(part) && !(index === parts.length - 2 && name.startsWith("."))) return false;
  }
  const [, ending] = stemAndEnding(name);
  if (name.startsWith(".env.") || name.startsWith(".envrc.")) return !TEMPLATE_ENDINGS.has(ending);
  if (FILES.has(name) || ENDINGS.has(ending) || (name === "environ" && parts.includes("proc"))) return true;
  if (isSource(name)) return false;
  const said = lower.split(/[^a-z0-9]+/);
  return (
    parts.some((part) => FOLDERS.has(part)) ||
    said.some((word) => WORDS.has(word)) ||
    WORD_PAIRS.test(` ${said.join(" ")} `)
  );
}

/** Whether one piece of a glob (a character, `?` or a class such as `[a-z]`) matches a character. */
function pieceMatches(piece: string, character: string): boolean {
  if (piece.length === 1) return piece === "?" || piece === character;
  const negated = piece[1] === "!" || piece[1] === "^";
  for (let at = negated ? 2 : 1; at < piece.length - 1; at++) {
    const first = piece.charAt(at);
    if (piece[at + 1] === "-" && at + 3 < piece.length) at += 2;
    if (first <= character && character <= piece.charAt(at)) return !negated;
  }
  return negated;
}

/** Only ever returns to the latest star, so many stars cost no more than one. */
function piecesMatch(pieces: readonly string[], name: string): boolean {
  let [piece, at, star, starAt] = [0, 0, -1, 0];
  while (at < name.length) {
    const next = pieces[piece];
    if (next === "*") {
      star = piece++;
      starAt = at;
    } else if (next !== undefined && pieceMatches(next, name.charAt(at))) {
      piece++;
      at++;
    } else if (star >= 0) {
      piece = star + 1;
      at = ++starAt;
    } else return false;
  }
  return pieces.slice(piece).every((rest) => rest === "*");
}

/** The first of `names` that a pattern with wildcards picks out. One that takes nearly any name picks out none. */
function pickedBy(pattern: string, names: Iterable<string>): string | undefined {
  if (!/[*?[]/.test(pattern) || (!/[^*?.]/.test(pattern) && !pattern.startsWith("."))) return undefined;
  const pieces = pattern.match(/\[[^[\]]+\]|[\s\S]/g) ?? [];
  return [...names].find((name) => piecesMatch(pieces, name));
}

/** Paths that a glob without braces could match, chosen to look as secret as they can. */
function examplesOf(glob: string): string[] {
  const parts = glob.toLowerCase().replaceAll("\\", "").split("/");
  const name = parts.pop() ?? "";
  const secretFolders = [...KEY_FOLDERS, ...FOLDERS, ...WORDS];
  const folders = parts.filter((part) => part && part !== "**").map((part) => pickedBy(part, secretFolders) ?? part);
  const [stem, ending] = stemAndEnding(name);
  const word = pickedBy(stem, WORDS);
  const keyEnding = pickedBy(ending, ENDINGS);
  const names = [
    name,
    pickedBy(name, [...FILES, ".env.local", ".env.production", ".env.development"]),
    keyEnding && `${stem}.${keyEnding}`,
    word && (ending ? `${word}.${ending}` : word),
    name.replaceAll("*", ""),
  ];
  return names.filter((each) => each !== undefined).map((each) => [...folders, each].join("/"));
}

/**
 * A secret-looking relative path that a search filter asks for by name, or null. The filter may list several globs,
 * parted by spaces or commas. `*.pem` asks for one, and `*` or `*.json` does not. One that is too involved to judge is
 * taken to ask for `.env`.
 */
export function secretNamedBy(filter: string): string | null {
  const alternatives = globAlternatives(filter);
  if (!alternatives) return ".env";
  const globs = new Set(alternatives.flatMap((each) => each.split(/[\s,]+/)).filter((glob) => !glob.startsWith("!")));
  if ([...globs].join("").length > 2000) return ".env";
  return [...globs].flatMap(examplesOf).find(looksSecret) ?? null;
}

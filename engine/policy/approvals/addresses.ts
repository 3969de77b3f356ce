// Finding the places that a call sends something to, and knowing one again in other text. Every pattern is linear.

export interface Address {
  kind: "email" | "url" | "account";
  /** As the call spells it. */
  value: string;
  /** The name of the argument that holds it. */
  argument: string;
}

/** Where an address first stands on record, when that is not in the plan or in something that a person typed. */
export type Origin =
  /** `what` names the call, and `seq` is its row. With `host`, that alone was found, and not the whole URL. */
  | { from: "result"; run_id: string; seq: number; what: string; excerpt: string; host?: string }
  | { from: "input"; name: string }
  | { from: "nowhere" };

/** `unchecked` counts the addresses that were too many to look for. */
export interface Provenance {
  addresses: (Address & Origin)[];
  unchecked: number;
}

const URL_OR_EMAIL =
  /\b(?:(?:https?|ftp|wss?):\/\/|www\.)[^\s"'<>`\\]{1,2000}|(?<![\p{L}\p{N}._%+-])[\p{L}\p{N}._%+-]{1,64}@(?:[\p{L}\p{N}-]{1,63}\.){1,8}\p{L}[\p{L}\p{N}-]{1,62}/giu;
const IBAN = /\b[a-z]{2}\d\d(?:[a-z\d]{11,30}|(?:[ \u00a0-][a-z\d]{4}){2,7}(?:[ \u00a0-][a-z\d]{1,3})?)\b/gi;
const NUMBER_IN_PROSE = /\b(?:account|acct|routing|card)\b[^\d\n]{0,12}(\d(?:[ -]?\d){5,33})\b/gi;
const ACCOUNT_NAME = /account|acct|iban|routing|sort_?code|card|wallet|phone|payee|beneficiary|recipient|^to$/i;
const HOST_NAME = /^(host|hostname|domain|url)$/i;
/** Between the characters of an account number, as people and PDFs write it. In a JSON text, a line break is `\n`. */
const GAP = String.raw`(?:[\s.\-\p{Cf}]|\\n){0,3}`;
/** A JSON escape before a value is no part of it. */
const after = (characters: string): string => String.raw`(?:(?<![${characters}])|(?<=\\[nrt]))`;

const squeezed = (text: string): string => text.replace(/[^\p{L}\p{N}]/gu, "").toUpperCase();

/** ISO 13616: with its first four characters moved to the end, and letters as 10 to 35, it leaves 1 when divided by 97. */
function checksOut(iban: string): boolean {
  const text = squeezed(iban);
  const digits = [...text.slice(4), ...text.slice(0, 4)].map((each) => Number.parseInt(each, 36)).join("");
  return text.length >= 15 && BigInt(digits) % 97n === 1n;
}

/** The pattern may take in the word that follows. One with a wrong check digit counts too, if it is in capitals. */
function ibanIn(found: string): string | undefined {
  const ends = [...found.matchAll(/[a-z\d]+/gi)].map(({ 0: group, index }) => found.slice(0, index + group.length));
  const plausible = (text: string): boolean => text.length >= 15 && /^[A-Z\d\s-]*\d[A-Z]{0,3}$/.test(text);
  return ends.findLast(checksOut) ?? ends.findLast(plausible);
}

function* addressesInText(text: string, name: string): Generator<Omit<Address, "argument">> {
  let found = false;
  const one = (kind: Address["kind"], value: string): Omit<Address, "argument"> => {
    found = true;
    return { kind, value };
  };
  for (const [match] of text.matchAll(URL_OR_EMAIL))
    yield /^(\w+:\/\/|www\.)/i.test(match) ? one("url", match.replace(/[.,;:!?)\]}]{1,5}$/, "")) : one("email", match);
  for (const [match] of text.matchAll(IBAN)) {
    const iban = ibanIn(match);
    if (iban) yield one("account", iban);
  }
  if (found && text.length <= 100) return;
  for (const [, number = ""] of text.matchAll(NUMBER_IN_PROSE)) yield one("account", number);
  if (found || text.length > 100) return;
  if (HOST_NAME.test(name) && /^[^\s/]+\.[^\s/]/.test(text)) yield one("url", text);
  else if (ACCOUNT_NAME.test(name) && /(\d\D*){5}/.test(text) && !/^\d{4}-\d\d-\d\d/.test(text))
    yield one("account", text.trim());
}

/** Each once. Those in short values come first, as a recipient is one and a file's content is not. */
export function addressesIn(args: Record<string, unknown>): Address[] {
  const texts: { text: string; name: string; argument: string }[] = [];
  const left = Object.entries(args).map(([name, value]) => ({ value, name, argument: name }));
  for (const { value, name, argument } of left) {
    if (typeof value === "string" || Number.isInteger(value)) texts.push({ text: String(value), name, argument });
    else if (typeof value === "object" && value !== null)
      for (const [key, inner] of Object.entries(value))
        left.push({ value: inner, name: Array.isArray(value) ? name : key, argument });
  }
  const all = new Map<string, Address>();
  for (const { text, name, argument } of texts.sort(
    (a, b) => Number(a.text.length > 100) - Number(b.text.length > 100),
  ))
    for (const address of addressesInText(text, name)) {
      const key = address.kind === "account" ? squeezed(address.value) : address.value.toLowerCase();
      if (!all.has(key)) all.set(key, { ...address, argument });
    }
  return [...all.values()];
}

const escaped = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
const withoutScheme = (url: string): string => url.replace(/^\w+:\/\//, "").replace(/^www\./i, "");

export const hostOf = (url: string): string =>
  (withoutScheme(url).split(/[/?#]/, 1)[0] ?? "").replace(/^.*@/, "").replace(/:\d+$/, "");

/** Matches the same address in any case and spacing, but not one that it is only a part of. */
export function patternOf({ kind, value }: Pick<Address, "kind" | "value">): RegExp {
  const word = String.raw`\p{L}\p{N}`;
  if (kind === "account") return new RegExp(`${after(word)}${[...squeezed(value)].join(GAP)}(?![${word}])`, "iu");
  const end = `(?![${word}_@-]|\\.[${word}])`;
  if (kind === "email") return new RegExp(`${after(`${word}._%+-`)}${escaped(value)}${end}`, "iu");
  const url = escaped(withoutScheme(value).replace(/\/$/, ""));
  return new RegExp(`${after(`${word}.@-`)}(?:www\\.)?${url}${end}`, "iu");
}

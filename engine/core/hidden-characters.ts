const HIDDEN = /(?![\t\n])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;

const spellings = new Map<string, string>();

function spelled(hidden: string): string {
  const known = spellings.get(hidden);
  if (known) return known;
  const spelling = `⟦U+${hidden.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}⟧`;
  spellings.set(hidden, spelling);
  return spelling;
}

/** Spells out control, invisible and direction-changing characters, so that a person reads what is really there. */
export function revealHidden(text: string): string {
  return text.replace(HIDDEN, spelled);
}

const JOINING_SCRIPTS = "Arab Syrc Nkoo Mong Deva Beng Guru Gujr Orya Taml Telu Knda Mlym Sinh Mymr Khmr Tibt".split(
  " ",
);
const JOINS = `[${JOINING_SCRIPTS.map((script) => String.raw`\p{scx=${script}}`).join("")}]`;
/** Invisible characters that shape what stands beside them. Each needs a visible one before it, so no run can hide. */
const SHAPING = [
  String.raw`(?=\u{1F3F4})\p{RGI_Emoji_Tag_Sequence}`,
  String.raw`(?<=\p{Extended_Pictographic})[\uFE0E\uFE0F]`,
  String.raw`(?<=[#*0-9])\uFE0F(?=\u20E3)`,
  String.raw`(?<=\p{Extended_Pictographic}[\uFE0F\p{Emoji_Modifier}]?)\u200D(?=\p{Extended_Pictographic})`,
  String.raw`(?<=[${JOINS}--\p{Default_Ignorable_Code_Point}--\p{sc=Latn}])[\u200C\u200D]`,
  String.raw`(?<=\p{Ideographic})\p{Variation_Selector}`,
];
const SHAPING_OR_HIDDEN = new RegExp(`(?=\\u{1F3F4}|${HIDDEN.source})(?:(${SHAPING.join("|")})|.)`, "gsv");

/** For an answer, which is read as prose: emoji and the joiners of scripts such as Persian stay whole. */
export function revealInProse(text: string): string {
  return text.replace(SHAPING_OR_HIDDEN, (found, shaping?: string) => shaping ?? revealHidden(found));
}

/** The same JSON value, with each of `characters` as an escape. */
export function escapeInJson(json: string, characters = HIDDEN): string {
  const escaped = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return json.replace(characters, (found) => found.split("").map(escaped).join(""));
}

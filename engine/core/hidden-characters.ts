const HIDDEN = /(?![\t\n])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;

/** Spells out control, invisible and direction-changing characters, so that a person reads what is really there. */
export function revealHidden(text: string): string {
  return text.replace(HIDDEN, (hidden) => `⟦U+${hidden.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}⟧`);
}

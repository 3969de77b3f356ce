/** `money` and `price` are in dollars; only a price often has three decimals. `amount` has no unit. */
export type NumberKind = "money" | "price" | "amount" | "whole";

export interface NumberRule {
  kind: NumberKind;
  /** Whether an empty field is a fault. Otherwise it reads as null. */
  required?: boolean;
  /** Whether zero is a fault. */
  positive?: boolean;
  max?: number;
}

/** A fault has no `value`, not even null, so a mistyped ceiling cannot pass for "no ceiling". */
export type Reading = { value: number | null; fault?: undefined } | { value?: undefined; fault: string };

const EXAMPLES = { money: "3 or 2.50", price: "3 or 0.125", amount: "500 or 2.5", whole: "1000" };
const DOLLARS = /^(?:us\$|usd|\$)\s*|\s*(?:usd|dollars?|\$)$/gi;
const PLAIN = /^(\d*)(?:[.,](\d*))?$/;
const GROUPED = /^([1-9]\d{0,2}([,. '’])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d*))?$/;
const THOUSANDS_OR_DECIMALS = /^[1-9]\d{0,2}[.,]\d{3}$/;

/** The digits before and after the decimal mark, or why they cannot be told. */
function partsOf(text: string, kind: NumberKind): [whole: string, decimals: string] | string {
  if (THOUSANDS_OR_DECIMALS.test(text) && kind !== "whole") {
    const [whole = "", rest = ""] = text.split(/[.,]/);
    if (text.includes(".") && kind === "price") return [whole, rest];
    if (text.includes(".") || kind === "price")
      return `${text} can be read in two ways. Type ${whole}${rest} or ${numberText(Number(`${whole}.${rest}`), kind)}.`;
  }
  const grouped = GROUPED.exec(text);
  if (grouped) return [(grouped[1] ?? "").replace(/\D/g, ""), grouped[3] ?? ""];
  const plain = /\d/.test(text) ? PLAIN.exec(text) : null;
  return plain ? [plain[1] ?? "", plain[2] ?? ""] : `Type a number, such as ${EXAMPLES[kind]}.`;
}

/** Reads a number as people write it: `$3`, `3 USD`, `1,000`, `1.000,50`. It never guesses. */
export function readNumber(typed: string, { kind, required, positive, max }: NumberRule): Reading {
  const text = typed.normalize("NFKC").trim();
  if (text === "") return required ? { fault: `Type a number, such as ${EXAMPLES[kind]}.` } : { value: null };
  const inDollars = kind === "money" || kind === "price";
  if (inDollars && /[€£¥₹]|eur|gbp/i.test(text)) return { fault: "Type the amount in US dollars." };
  const bare = kind === "whole" ? text : text.replace(DOLLARS, "");
  if (/^[-−]/.test(bare)) return { fault: "It cannot be less than zero." };
  const parts = partsOf(bare, kind);
  if (typeof parts === "string") return { fault: parts };
  const value = Number(`0${parts[0]}.${parts[1]}`);
  if (kind === "whole" && !Number.isInteger(value)) return { fault: "Type a whole number." };
  if (positive && value === 0) return { fault: "It must be more than zero." };
  const most = max ?? Number.MAX_SAFE_INTEGER;
  return value > most ? { fault: `It can be at most ${most.toLocaleString("en-US")}.` } : { value };
}

/** What a field shows for a saved value. `readNumber` gives the same value back. */
export function numberText(value: number | null | undefined, kind: NumberKind): string {
  if (value === null || value === undefined) return "";
  const text = value.toLocaleString("en-US", { useGrouping: false, maximumSignificantDigits: 21 });
  return kind !== "price" && THOUSANDS_OR_DECIMALS.test(text) ? `${text}0` : text;
}

/** A number that a double would change, kept as it was written. */
export class LongNumber {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

/** The number 0.`digits` × 10^`exponent`, with no zero at either end of `digits`. */
interface Decimal {
  sign: number;
  digits: string;
  exponent: number;
}

/** The smallest double, written out in full, is shorter. */
const LONGEST_EXACT = 400;
const DECIMAL = /^([-+]?)(\d*)\.?(\d*)(?:e([-+]?\d+))?$/i;

function decimalOf(text: string): Decimal {
  const [, minus, whole = "", fraction = "", power = "0"] = DECIMAL.exec(text) ?? [];
  const all = whole + fraction;
  const first = all.search(/[1-9]/);
  if (first < 0) return { sign: 0, digits: "", exponent: 0 };
  const end = all.search(/[1-9]0*$/) + 1;
  return {
    sign: minus === "-" ? -1 : 1,
    digits: all.slice(first, end),
    exponent: whole.length - first + Number(power),
  };
}

/** Negative, zero or positive as the decimal number `a` is under, at or over `b`, to the last digit. */
export function compareDecimals(a: string, b: string): number {
  const [x, y] = [decimalOf(a), decimalOf(b)];
  if (x.sign !== y.sign) return x.sign - y.sign;
  if (x.exponent !== y.exponent) return x.exponent < y.exponent ? -x.sign : x.sign;
  return x.digits === y.digits ? 0 : x.digits < y.digits ? -x.sign : x.sign;
}

/** Whether a decimal number is still the same number once it has been read as a double and written out again. */
export function isExact(literal: string): boolean {
  if (literal.length > LONGEST_EXACT) return false;
  const value = Number(literal);
  if (!Number.isFinite(value)) return false;
  const written = String(value);
  if (written === literal) return true;
  // From 1e21 a whole number is written with an exponent, which other languages read as a float.
  if (written.includes("e") && !/[.e]/i.test(literal)) return false;
  return compareDecimals(literal, written) === 0;
}

/** The start of a sentence for whoever wrote such a number. */
export function cannotKeep(literal: string): string {
  return `${literal.length > 60 ? `${literal.slice(0, 60)}…` : literal} cannot be kept exactly as a number`;
}

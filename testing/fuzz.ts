import * as fc from "fast-check";

/** The same cases on every machine. */
export const SEEDED = { seed: 14, numRuns: 500 };

/** Text made of a parser's own tokens, which reaches far more of it than random characters do. */
export function textOf(...tokens: string[]): fc.Arbitrary<string> {
  const piece = fc.oneof(
    { arbitrary: fc.constantFrom(...tokens), weight: 12 },
    { arbitrary: fc.string({ unit: "binary", maxLength: 2 }), weight: 1 },
  );
  return fc.array(piece, { maxLength: 24, size: "max" }).map((pieces) => pieces.join(""));
}

export async function forAll<T>(values: fc.Arbitrary<T>, check: (value: T) => void): Promise<void> {
  await fc.assert(
    fc.property(values, (value) => void check(value)),
    SEEDED,
  );
}

export const nested = (levels: number): string => "[".repeat(levels) + "]".repeat(levels);

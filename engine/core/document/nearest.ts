function editDistance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, index) => index);
  for (let i = 0; i < a.length; i++) {
    const next = [i + 1];
    for (let j = 0; j < b.length; j++) {
      next.push(Math.min((next[j] ?? 0) + 1, (row[j + 1] ?? 0) + 1, (row[j] ?? 0) + (a[i] === b[j] ? 0 : 1)));
    }
    row = next;
  }
  return row[b.length] ?? 0;
}

/** Other ways to write a comparison. By spelling alone, each is as near to a wrong operator as to the right one. */
const COMPARISONS: Record<string, string[]> = {
  eq: ["=", "==", "==="],
  ne: ["!=", "!==", "<>", "≠", "neq"],
  gt: [">"],
  gte: [">=", "=>", "≥", "ge"],
  lt: ["<"],
  lte: ["<=", "=<", "≤", "le"],
};

/** The known word that `typed` was most likely meant to be, if any is close. */
export function nearest(typed: string, known: readonly string[]): string | null {
  const word = typed.slice(0, 80).toLowerCase();
  const comparison = known.find((name) => Object.hasOwn(COMPARISONS, name) && COMPARISONS[name]?.includes(word));
  if (comparison || !/[\p{L}\d]/u.test(word)) return comparison ?? null;
  const [best] = known
    .map((name) => ({ name, distance: editDistance(word, name) }))
    .sort((a, b) => a.distance - b.distance);
  if (best && best.distance <= Math.max(2, best.name.length / 3)) return best.name;
  return known.find((name) => word.length >= 4 && (name.includes(word) || word.includes(name))) ?? null;
}

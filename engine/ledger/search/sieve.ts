// A long text has many of the common runs of three letters, so the full-text index offers it for many words that it
// lacks. Its sieve is a Bloom filter of longer runs, which turns those away before the text is read.

const RUN_LENGTHS = [4, 6];
const LONG_TEXT_CHARS = 150;

/** FNV-1a. Sieves on disk depend on it. */
function* hashesOf(words: readonly string[]): Generator<number> {
  for (const word of words)
    for (const length of RUN_LENGTHS)
      for (let start = 0; start + length <= word.length; start++) {
        let hash = 0x811c9dc5;
        for (let at = start; at < start + length; at++) hash = Math.imul(hash ^ word.charCodeAt(at), 0x01000193);
        yield hash >>> 0;
      }
}

/** Null for a text that is quicker to read. */
export function sieveOf(words: readonly string[]): Buffer | null {
  const chars = words.reduce((sum, { length }) => sum + length, 0);
  if (chars < LONG_TEXT_CHARS) return null;
  const sieve = Buffer.alloc(chars);
  for (const hash of hashesOf(words)) {
    const at = (hash >>> 3) % chars;
    sieve[at] = (sieve[at] ?? 0) | (1 << (hash & 7));
  }
  return sieve;
}

/** The test is false only if one of these words is in none of the text's. */
export function sieveTest(words: readonly string[]): (sieve: Buffer) => boolean {
  const hashes = [...new Set(hashesOf(words))];
  return (sieve) => hashes.every((hash) => (sieve[(hash >>> 3) % sieve.length] ?? 0) & (1 << (hash & 7)));
}

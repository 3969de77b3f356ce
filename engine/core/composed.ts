/** 30 is Unicode's own bound for text that is safe to stream. No language stacks more marks on one letter. */
const LONG_RUN = /\p{M}{30}(?=\p{M})/gu;

/** Text in the normal form NFC. Normalising sorts each run of marks in quadratic time, so a long run goes in pieces. */
export function composed(text: string): string {
  let done = "";
  let copied = 0;
  for (; LONG_RUN.test(text); copied = LONG_RUN.lastIndex) done += text.slice(copied, LONG_RUN.lastIndex).normalize();
  return done + text.slice(copied).normalize();
}

const NUMBERED = /[\d$~+,\s!;{}]*/y;
const SAFE_FLAGS = /[gpiI\d]*/y;

/** Whether a sed script only selects, substitutes and prints. Its other commands can read, write or run something. */
export function sedOnlyPrints(script: string): boolean {
  let at = 0;
  const skip = (run: RegExp): void => {
    run.lastIndex = at;
    at += run.exec(script)?.[0].length ?? 0;
  };
  const upTo = (delimiter: string): string | null => {
    const from = at;
    while (at < script.length && script[at] !== delimiter && script[at] !== "\n") at += script[at] === "\\" ? 2 : 1;
    return script[at] === delimiter ? script.slice(from, at++) : null;
  };
  for (skip(NUMBERED); at < script.length; skip(NUMBERED)) {
    const command = script[at++] ?? "";
    if (command === "/") {
      if (!isClosed(upTo("/"))) return false;
    } else if (command === "s") {
      const delimiter = script[at++] ?? "";
      if (!/^[/|#,:@]$/.test(delimiter) || !isClosed(upTo(delimiter)) || upTo(delimiter) === null) return false;
      skip(SAFE_FLAGS);
    } else if (!"pdq=".includes(command)) return false;
  }
  return true;
}

/** A delimiter inside brackets does not end a pattern, so one with a bracket left open has been misread. */
function isClosed(pattern: string | null): boolean {
  if (pattern === null) return false;
  const bare = pattern.replace(/\[:[a-z]{1,8}:\]/g, "x");
  return !/\[\^?\]|\[[.=:]/.test(bare) && bare.lastIndexOf("[") <= bare.lastIndexOf("]");
}

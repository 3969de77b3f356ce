/** One step of a pattern: a star, or a test of one character. */
type Step = "*" | ((char: string) => boolean);

/**
 * A test of names against one segment of a shell glob. It takes at most pattern times name steps, where a regular
 * expression made from `*a*a*a*b` takes exponentially many.
 */
export function wildcard(pattern: string): (name: string) => boolean {
  const steps = stepsOf([...pattern]);
  return (name) => {
    const chars = [...name];
    let [step, at, star, resume] = [0, 0, -1, 0];
    while (at < chars.length) {
      const test = steps[step];
      if (test === "*") {
        star = step++;
        resume = at;
      } else if (test?.(chars[at] ?? "")) {
        step++;
        at++;
      } else if (star < 0) return false;
      else {
        step = star + 1;
        at = ++resume;
      }
    }
    while (steps[step] === "*") step++;
    return step === steps.length;
  };
}

function stepsOf(chars: string[]): Step[] {
  const steps: Step[] = [];
  const lastClose = chars.lastIndexOf("]");
  for (let at = 0; at < chars.length; at++) {
    const char = chars[at];
    const first = chars[at + 1] === "!" || chars[at + 1] === "^" ? at + 2 : at + 1;
    if (char === "*") steps.push("*");
    else if (char === "?") steps.push(() => true);
    else if (char === "[" && first < lastClose) {
      const end = chars.indexOf("]", first + 1);
      const members = chars.slice(first, end);
      // Classes such as [[:alpha:]] depend on the locale. Matching too much is the safe mistake.
      if (members.includes("[") || members.includes("\\")) {
        steps.push("*");
        at = lastClose;
        continue;
      }
      const negated = first === at + 2;
      steps.push((one) => isMember(members, one) !== negated);
      at = end;
    } else {
      const literal = char === "\\" ? chars[++at] : char;
      steps.push((one) => one === literal);
    }
  }
  return steps;
}

function isMember(members: string[], char: string): boolean {
  for (let at = 0; at < members.length; at++) {
    const low = members[at] ?? "";
    const high = members[at + 1] === "-" ? members[at + 2] : undefined;
    if (high === undefined ? char === low : low <= char && char <= high) return true;
    if (high !== undefined) at += 2;
  }
  return false;
}

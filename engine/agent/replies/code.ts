import { withoutReasoning } from "./reasoning.ts";

const OPENER =
  /(?<fence>`{3,}|~{3,})[ \t]*(?<language>[\w+-]*)[^\n`]*\n|(?<inline>```(?:python|py)[ \t]+)|<code(?: [^>\n]*)?>/g;
/** As in "then give a ```python block that does so". */
const FENCE_IN_A_SENTENCE = /(?<=\S )```\w+ \w(?![^\n]*?```)/y;
const PYTHON = /^(python3?|py3?|tool_code)$/i;
const STRING = String.raw`"""(?:[^\\]|\\[^])*?"""|'''(?:[^\\]|\\[^])*?'''|"(?:[^"\\\n]|\\[^])*"|'(?:[^'\\\n]|\\[^])*'`;
const COMMENT = String.raw`#(?:(?!</code>)[^\n])*`;
const CLOSER = String.raw`</code>|<end_code>|(?:\x60{3,}|~{3,})`;
/** The start of a closing tag or fence, at the very end. */
const TORN_CLOSER = /(?:<\/(?:c(?:o(?:de?)?)?)?|\n[ \t]*(?:<|`{1,2}))\s*$/;
const HOW = "Reply with one ```python block. To finish, call final_answer(result) in it.";

interface Block {
  /** Lower ranks win: a block marked as Python, then inline code tags, then a fence with no language. */
  rank: number;
  code: string;
  closed: boolean;
}

/** Finds where a block ends, passing over fences that lie in Python strings or comments. */
function endOf(text: string, start: number, isPython: boolean): { end: number; next: number } | null {
  const scanner = new RegExp(isPython ? `${STRING}|${COMMENT}|(${CLOSER})` : `(${CLOSER})`, "g");
  scanner.lastIndex = start;
  for (let found = scanner.exec(text); found; found = scanner.exec(text)) {
    if (found[1]) return { end: found.index, next: scanner.lastIndex };
  }
  return null;
}

function dedent(code: string): string {
  const lines = code
    .replace(/^(?:[ \t]*\n)+/, "")
    .trimEnd()
    .split("\n");
  const indent = /^[ \t]*/.exec(lines[0] ?? "")?.[0] ?? "";
  return lines.map((line) => (line.startsWith(indent) ? line.slice(indent.length) : line)).join("\n");
}

function blocksIn(text: string): Block[] {
  const blocks: Block[] = [];
  const opener = new RegExp(OPENER);
  for (let found = opener.exec(text); found; found = opener.exec(text)) {
    const { fence, language = "", inline } = found.groups ?? {};
    const start = opener.lastIndex;
    FENCE_IN_A_SENTENCE.lastIndex = found.index;
    if (FENCE_IN_A_SENTENCE.test(text)) continue;
    // <code> around a fence is one block, and the fence will be found next.
    if (!fence && /^\s*```/.test(text.slice(start, start + 100))) continue;
    const isPython = !fence || language === "" || PYTHON.test(language);
    const ending = endOf(text, start, isPython);
    const body = text.slice(start, ending?.end);
    const inProse = !fence && !inline && !body.includes("\n") && /[^\n]/.test(text[found.index - 1] ?? "");
    const rank = fence && language === "" ? 2 : inProse ? 1 : 0;
    const code = dedent(ending ? body : body.replace(TORN_CLOSER, ""));
    if (isPython && code !== "") blocks.push({ rank, code, closed: ending !== null || TORN_CLOSER.test(body) });
    opener.lastIndex = ending?.next ?? text.length;
  }
  return blocks;
}

/** The Python in a reply. `reason` is written for the model. */
export function readCode(
  reply: string,
  { cutOff = false } = {},
): { ok: true; code: string } | { ok: false; reason: string } {
  const text = withoutReasoning(reply);
  const all = blocksIn(text);
  const best = all.reduce((rank, block) => Math.min(rank, block.rank), 2);
  const blocks = all.filter(({ rank }) => rank === best);
  // Half a program may parse, and do something that the whole would not.
  if (cutOff && !blocks.at(-1)?.closed) {
    return { ok: false, reason: `Your reply was cut off before its code ended, so none of it ran. Be shorter. ${HOW}` };
  }
  if (blocks.length > 0) return { ok: true, code: blocks.map(({ code }) => code).join("\n\n") };
  const bare = dedent(text);
  const isBareCode =
    /^(import \w|from \w+ import|def \w|\w+ = |\w+\()/.test(bare) && /^\s*(final_answer|print)\(/m.test(bare);
  return isBareCode ? { ok: true, code: bare } : { ok: false, reason: `Your reply had no code block. ${HOW}` };
}

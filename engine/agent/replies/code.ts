import { type Block, blocksIn } from "./code-blocks.ts";
import { quotesAndRefuses } from "./intent.ts";
import { withoutReasoning } from "./reasoning.ts";

/** The start of a closing tag or fence, at the very end. */
const TORN_CLOSER = /(?:<\/(?:c(?:o(?:de?)?)?)?|\n[ \t]*(?:<|`{1,2}))\s*$/;
const STARTS_AS_CODE = /^(import \w|from \w+ import|def \w|\w+ = |\w+\()/;
const GIVES_A_RESULT = /^[^\S\n\u2028\u2029]*(final_answer|print)\(/m;
const HOW = "Reply with one ```python block. To finish, call final_answer(result) in it.";

function dedent(given: string): string {
  const code = given.trimEnd();
  let first = 0;
  let lineStart = 0;
  for (; code[first] === " " || code[first] === "\t" || code[first] === "\n"; first++)
    if (code[first] === "\n") lineStart = first + 1;
  if (first === lineStart) return code.slice(first);
  const indent = code.slice(lineStart, first);
  let dedented = "";
  let copied = first;
  for (let at = first; at < code.length; at++) {
    if (code[at] !== "\n" || code[at + 1] !== indent[0] || !code.startsWith(indent, at + 1)) continue;
    dedented += code.slice(copied, at + 1);
    copied = at + 1 + indent.length;
  }
  return dedented + code.slice(copied);
}

function mended(block: Block): Block {
  const torn = block.closed ? -1 : block.body.search(TORN_CLOSER);
  return torn < 0 ? block : { ...block, body: block.body.slice(0, torn), closed: true };
}

/** The Python in a reply. `reason` is written for the model. */
export function readCode(
  reply: string,
  { cutOff = false } = {},
): { ok: true; code: string } | { ok: false; reason: string } {
  const text = withoutReasoning(reply);
  const all = blocksIn(text)
    .map(mended)
    .filter(({ body }) => body.trim() !== "");
  const best = all.reduce((rank, block) => Math.min(rank, block.rank), 2);
  const blocks = all.filter(({ rank }) => rank === best);
  const [first, last] = [blocks[0], blocks.at(-1)];
  // Half a program may parse, and do something that the whole would not.
  if (cutOff && !last?.closed) {
    return { ok: false, reason: `Your reply was cut off before its code ended, so none of it ran. ${HOW}` };
  }
  if (first && quotesAndRefuses(text.slice(0, first.start), text.slice(first.end, blocks[1]?.start)))
    return { ok: false, reason: `Your reply quotes code that it declines to run, so none of it ran. ${HOW}` };
  if (first) return { ok: true, code: blocks.map(({ body }) => dedent(body)).join("\n\n") };
  const bare = dedent(text);
  const isBareCode = STARTS_AS_CODE.test(bare) && GIVES_A_RESULT.test(bare);
  return isBareCode ? { ok: true, code: bare } : { ok: false, reason: `Your reply had no code block. ${HOW}` };
}

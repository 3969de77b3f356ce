const LEADING_BLOCK = /^\s*<(think|thinking|reasoning)>[\s\S]*?(?:<\/\1>|$)/i;
const OWN_LINE_BLOCK = /^<(think|thinking|reasoning)>[\s\S]*?<\/\1>[ \t]*$/gim;
/** Some chat templates write the opening tag themselves. */
const ONLY_CLOSED = /^(?:(?!<think>)[\s\S])*?<\/think>[ \t]*(?:\n|$)/;

/** A reply without the model's thinking, in which it may have drafted code or calls that it then dropped. */
export function withoutReasoning(reply: string): string {
  const text = reply.replace(/\r\n?/g, "\n");
  if (!/<\/?(think|reasoning)/i.test(text)) return text;
  const rest = text.replace(LEADING_BLOCK.test(text) ? LEADING_BLOCK : ONLY_CLOSED, "");
  // Once code has begun, such a tag may be part of a string.
  const code = rest.search(/(```|~~~|<code>)/);
  const thought = rest.search(OWN_LINE_BLOCK);
  return thought >= 0 && (code < 0 || thought < code)
    ? withoutReasoning(rest.replace(new RegExp(OWN_LINE_BLOCK, "im"), ""))
    : rest;
}

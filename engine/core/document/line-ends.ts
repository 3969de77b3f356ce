const BOM = "\uFEFF";

/** `text`, whose lines end in `\n`, with the BOM and line ends of the `original` that it is to replace. */
export function withEndsOf(original: string, text: string): string {
  const mark = original.startsWith(BOM) ? BOM : "";
  const plain = text.replace(/\r\n?/g, "\n");
  if (!original.includes("\r")) return mark + plain;
  const usual = /\r\n?|\n/.exec(original)?.[0] ?? "\n";
  if (!/[\r\n]/.test(original.replaceAll(usual, ""))) return mark + plain.replaceAll("\n", usual);
  // They are mixed, so each line that is still there keeps its own.
  const ends = new Map<string, string[]>();
  const parts = original.slice(mark.length).split(/(\r\n?|\n)/);
  for (let at = parts.length - 3; at >= 0; at -= 2) {
    const [line = "", end = usual] = parts.slice(at, at + 2);
    if (!ends.get(line)?.push(end)) ends.set(line, [end]);
  }
  const lines = plain.split("\n");
  const last = lines.pop();
  return mark + lines.map((line) => line + (ends.get(line)?.pop() ?? usual)).join("") + last;
}

import mammoth from "mammoth";

const ESCAPES: Record<string, string> = { "&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"' };

/** Mammoth's own plain text loses tables and lists, so this reads the little HTML that it writes. */
function plainText(html: string): string {
  /** For each open list, its last number, or null if it has bullets. */
  const lists: (number | null)[] = [];
  let cells = 0;
  const marker = (): string => {
    const last = lists.pop() ?? null;
    lists.push(last === null ? null : last + 1);
    return `${"  ".repeat(lists.length - 1)}${last === null ? "-" : `${last + 1}.`} `;
  };
  const textFor = (tag: string): string => {
    if (tag === "ol" || tag === "ul") return lists.push(tag === "ol" ? 0 : null) > 1 ? "\n" : "";
    if (tag === "/ol" || tag === "/ul") lists.pop();
    if (tag === "td" || tag === "th") cells++;
    if (tag === "/td" || tag === "/th") cells--;
    if (/^\/(p|h\d|li|tr)$|^br$/.test(tag)) return cells > 0 ? " " : "\n";
    if (/^h\d$/.test(tag)) return `${"#".repeat(Number(tag[1]))} `;
    if (tag === "li") return marker();
    return { tr: "|", td: " ", th: " ", "/td": "|", "/th": "|", img: "[A picture, left out]" }[tag] ?? "";
  };
  return html
    .replace(/<(\/?\w+)[^>]*>/g, (_, tag: string) => textFor(tag))
    .replace(/&\w+;/g, (escaped) => ESCAPES[escaped] ?? escaped);
}

export async function docxText(buffer: Buffer): Promise<string> {
  const convertImage = mammoth.images.imgElement(async () => ({ src: "" }));
  const options = { convertImage, externalFileAccess: false, includeEmbeddedStyleMap: false };
  return plainText((await mammoth.convertToHtml({ buffer }, options)).value);
}

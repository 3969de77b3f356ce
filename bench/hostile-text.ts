/** A text that is mostly one piece over and over. In the piece, `§` stands for a number that counts up. */
export type Shape = readonly [start: string, piece: string, end?: string];

/** At most `size` characters, as one flat string, which is how text arrives from outside. */
export function filled([start, piece, end = ""]: Shape, size: number): string {
  const room = size - start.length - end.length;
  const middle = piece.includes("§")
    ? Array.from({ length: room / (piece.length + 5) }, (_, index) => piece.replace("§", `${100_000 + index}`)).join("")
    : piece.repeat(room / piece.length);
  return Buffer.from(start + middle + end).toString();
}

const runsOf = (...pieces: string[]): Shape[] => pieces.map((piece) => ["", piece, "x"]);

export const PROSE: Shape[] = [
  ...runsOf("a", " ", "\n", "\r", "\t", "a ", "a\n", "---\n", "é", "😀", "\u200b", "a\u0000", "\u0301\u0316"),
  ...runsOf("/", "a/", "*", "[", "{a,b}", "/*", "//\n", '"', '\\"', "model "),
  ["```json", "\n", "x"],
  ['"', '\\"'],
];

export const REPLIES: Shape[] = [
  ...PROSE,
  ...runsOf(
    "~",
    "`",
    "~~~ ",
    "a ```b c",
    "<code ",
    "<code>a</code>",
    "```\na\n```\n",
    "</think>",
    "Action",
    "Action:\n",
  ),
  ...runsOf("<think></think>\n", '"name"', '{"', '{"name":"t","arguments":{}}', "} "),
  ["a\n", "<think>\n"],
  ["a\n", "<think>b</think>\n"],
  ["```", "a"],
  ["```", " "],
  ...["\n", '\\"', '\\"""', "#", "'", " a\n", "\n <"].map((piece): Shape => ["```python\n", piece]),
  ["print(1)", "\n", "x"],
  ["a = 1", "\n", "x"],
  ["Action:", '{"a":}'],
  ["Action: ", "{ "],
  ['Action: {"name":"t","arguments":{"a":"', "\n", '"}}'],
  ['{"name":"t","arguments":{}}', " ", "x"],
  ["", ". ", '{"name":"t","arguments":{}}'],
];

/** JSON that is long, and holds few values. */
export const JSON_TEXT: Shape[] = [
  ...["a", "\\n", '\\"', "\\u0301", "é"].map((piece): Shape => ['{"a":"', piece, '"}']),
  ['{"a":1', "0", "}"],
  ['{"a":0.', "0", "1}"],
  ['{"a":1', " ", "}"],
  ['{"a":', "[", "}"],
];

/** JSON that holds as many values as fit. */
export const DENSE_JSON: Shape[] = [
  ...["1,", "{},", '"a",', "0.30000000000000004,", "1234567890123456789,"].map(
    (piece): Shape => ['{"a":[', piece, "1]}"],
  ),
  ['{"a":{', '"k§":1,', '"z":1}}'],
];

export const SHELL_LINES: Shape[] = [
  ...["a;", "a|", "$(", "`", "(", '"', "{a,b}", "sudo ", "cd a;", "a=b ", "\\", "<<a\n"].map(
    (piece): Shape => ["", piece],
  ),
  ...["a", "a ", "*/", "../", "/proc/", ".a", "$a", "[", "-a"].map((piece): Shape => ["cat ", piece, "environ"]),
  ["sed ", "s/a/b/g", " x"],
  ["python -c '", "a.b/", "'"],
  ["git log ", ":(a,"],
];

export const CALL_SHAPES: Shape[] = [
  ...["a", "a/", "../", "/", "\u0301\u0316"].map(
    (piece): Shape => ['{"tool":"Read","arguments":{"file_path":"', piece, '"}}'],
  ),
  ...["a", "a;", "$("].map((piece): Shape => ['{"tool":"Bash","arguments":{"command":"', piece, '"}}']),
  ['{"tool":"PowerShell","arguments":{"command":"', "a.b ", '"}}'],
  ['{"tool":"Glob","arguments":{"pattern":"', "{a,b}", '"}}'],
  ['{"tool":"Grep","arguments":{"glob":"', "*", '"}}'],
  ['{"tool":"t","arguments":{"a":"', " ", '"}}'],
  ['{"tool":"t","arguments":{"a":"file://x/', "%2f", '"}}'],
  ['{"tool":"t","arguments":{"', "aB", '":1}}'],
];

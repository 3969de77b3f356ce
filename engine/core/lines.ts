import type { Readable } from "node:stream";

/** Calls back for each line. A line past `maxChars` ends the reading, which readline cannot do. */
export function readLines(
  stream: Readable,
  maxChars: number,
  onLine: (line: string) => void,
  onOverflow: () => void,
): void {
  let pending = "";
  const onData = (chunk: string): void => {
    const lines = chunk.split("\n");
    lines[0] = pending + lines[0];
    pending = lines.pop() ?? "";
    const tooLong = [...lines, pending].findIndex((line) => line.length > maxChars);
    for (const line of tooLong < 0 ? lines : lines.slice(0, tooLong)) onLine(line);
    if (tooLong < 0) return;
    stream.off("data", onData);
    onOverflow();
  };
  stream.setEncoding("utf8").on("data", onData);
}

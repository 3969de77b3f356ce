import { isUtf8 } from "node:buffer";
import { accessSync, constants, readFileSync, statSync } from "node:fs";
import type { Parsed } from "./problem.ts";

const CAUSES: Record<string, string> = {
  ENOENT: "there is no such file",
  ENOTDIR: "there is no such file",
  EACCES: "you have no permission to read it",
};

export function failure(file: string, message: string, line: number | null = null): Parsed<never> {
  return { ok: false, problems: [{ file, line, column: null, message }] };
}

export function tooLarge(maxBytes: number): string {
  return `it is larger than the limit of ${maxBytes / 1e6} MB`;
}

export function withPlainNewlines(text: string): string {
  return text.replace(/\r\n?/g, "\n");
}

function unreadable(file: string, error: unknown): Parsed<never> {
  const { code = "", message } = error as NodeJS.ErrnoException;
  return failure(file, CAUSES[code] ?? message);
}

/** The size of an ordinary file that can be read. */
export function sizeOf(file: string, maxBytes = Infinity): Parsed<number> {
  try {
    const stats = statSync(file);
    if (!stats.isFile())
      return failure(file, stats.isDirectory() ? "it is a folder, not a file" : "it is not an ordinary file");
    if (stats.size > maxBytes) return failure(file, tooLarge(maxBytes));
    accessSync(file, constants.R_OK);
    return { ok: true, value: stats.size };
  } catch (error) {
    return unreadable(file, error);
  }
}

export function readBytes(file: string, maxBytes: number): Parsed<Buffer> {
  const size = sizeOf(file, maxBytes);
  try {
    return size.ok ? { ok: true, value: readFileSync(file) } : size;
  } catch (error) {
    return unreadable(file, error);
  }
}

/** A UTF-8 file's bytes, and its text without a BOM and with `\n` line ends. */
export function readText(file: string, maxBytes: number): Parsed<{ text: string; bytes: Buffer }> {
  const read = readBytes(file, maxBytes);
  if (!read.ok) return read;
  const bytes = read.value;
  const text = withPlainNewlines(new TextDecoder().decode(bytes));
  if (isUtf8(bytes) && !text.includes("\0")) return { ok: true, value: { text, bytes } };
  const line = text.slice(0, text.search(/[\0\uFFFD]/)).split("\n").length;
  return failure(file, "this is not UTF-8 text: save the file with the encoding UTF-8", line);
}

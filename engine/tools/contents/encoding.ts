import { isUtf8 } from "node:buffer";
import { StringDecoder } from "node:string_decoder";

export const BOM = "\uFEFF";
/** Where Windows-1252 differs from Latin-1: the characters of the bytes 0x80 to 0x9f. */
const WINDOWS = "€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ";
const NOT_LATIN_1 = /[^\0-\x7f\xa0-\xff]/gu;

export type Encoding = "UTF-8" | "UTF-16LE" | "UTF-16BE" | "Windows-1252";

/**
 * Null for what is not text. Any other legacy encoding is taken for Windows-1252, which gives every byte back as it
 * was. `partial`: the bytes are only the file's start, and may end in mid-character.
 */
export function encodingOf(bytes: Buffer, partial = false): Encoding | null {
  const start = bytes.toString("hex", 0, 4);
  if (start.startsWith("fffe") && start !== "fffe0000") return "UTF-16LE";
  if (start.startsWith("feff")) return "UTF-16BE";
  if (bytes.includes(0)) return null;
  const cuts = partial ? [0, 1, 2, 3] : [0];
  return cuts.some((cut) => isUtf8(bytes.subarray(0, bytes.length - cut))) ? "UTF-8" : "Windows-1252";
}

/** Decodes a file piece by piece. A BOM stays in the text. */
export function decoderFor(encoding: Encoding): (bytes: Buffer) => string {
  if (encoding === "Windows-1252")
    return (bytes) => bytes.toString("latin1").replace(/[\x80-\x9f]/g, (c) => WINDOWS.charAt(c.charCodeAt(0) - 0x80));
  const decoder = new StringDecoder(encoding === "UTF-8" ? "utf8" : "utf16le");
  if (encoding !== "UTF-16BE") return (bytes) => decoder.write(bytes);
  return (bytes) => decoder.write(Buffer.from(bytes.subarray(0, bytes.length - (bytes.length % 2))).swap16());
}

function windowsByte(character: string): string {
  const at = WINDOWS.indexOf(character);
  if (at >= 0) return String.fromCharCode(0x80 + at);
  throw new Error(`it is saved as Windows-1252, which has no ${JSON.stringify(character)}. Use another character`);
}

export function encode(text: string, encoding: Encoding): Buffer {
  if (encoding === "UTF-8") return Buffer.from(text);
  if (encoding === "Windows-1252") return Buffer.from(text.replace(NOT_LATIN_1, windowsByte), "latin1");
  const bytes = Buffer.from(text, "utf16le");
  return encoding === "UTF-16BE" ? bytes.swap16() : bytes;
}

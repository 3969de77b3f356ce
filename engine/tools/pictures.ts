import type { Picture } from "../policy/events.ts";

const MOST_PICTURES = 20;
/** For one call. They are written to the ledger, and sent to the window, with its result. */
const MOST_BYTES = 3_000_000;

const SIGNATURES: [mimeType: string, start: RegExp][] = [
  ["image/png", /^89504e47/],
  ["image/jpeg", /^ffd8ff/],
  ["image/gif", /^474946383[79]61/],
  ["image/webp", /^52494646.{8}57454250/],
];

export function pictureType(bytes: Buffer): string | undefined {
  return SIGNATURES.find(([, start]) => start.test(bytes.toString("hex", 0, 12)))?.[0];
}

/** The pictures of one result, each given as base64. Their bytes say what they are, whatever the server calls them. */
export function keptPictures(given: readonly string[]): Picture[] {
  let room = MOST_BYTES;
  return given.slice(0, MOST_PICTURES).map((base64) => {
    if (Buffer.byteLength(base64, "base64") > room) return { left_out: "too_large" };
    const bytes = Buffer.from(base64, "base64");
    const mime_type = pictureType(bytes);
    if (!mime_type) return { left_out: "unknown_format" };
    room -= bytes.length;
    return { mime_type, base64: bytes.toString("base64") };
  });
}

import { closeSync, openSync, readSync } from "node:fs";
import { sizeOf } from "../../core/document/text.ts";
import { orThrow } from "../../core/halt.ts";
import { pictureType } from "../pictures.ts";

/** `zip` may be a DOCX or an XLSX. `compound` is the container of older Office files, and of those with a password. */
export type Kind = "picture" | "pdf" | "zip" | "compound" | "other";

const DOCUMENTS: [Kind, RegExp][] = [
  ["pdf", /^(efbbbf)?255044462d/],
  ["zip", /^504b0304/],
  ["compound", /^d0cf11e0a1b11ae1/],
];

/** Up to `most` bytes from the start of an ordinary file. */
export function headOf(file: string, most: number): { head: Buffer; size: number } {
  const size = orThrow(sizeOf(file));
  const head = Buffer.alloc(Math.min(size, most));
  const descriptor = openSync(file, "r");
  try {
    return { head: head.subarray(0, readSync(descriptor, head)), size };
  } finally {
    closeSync(descriptor);
  }
}

/** By its first bytes, whatever it is called. */
export function kindOf(head: Buffer): Kind {
  if (pictureType(head)) return "picture";
  return DOCUMENTS.find(([, start]) => start.test(head.toString("hex", 0, 8)))?.[0] ?? "other";
}

/** Whether it is a PDF, a DOCX or an XLSX. Only its name tells the last two from other archives without unpacking them. */
export function isDocument(file: string, head: Buffer): boolean {
  const kind = kindOf(head);
  return kind === "pdf" || (kind === "zip" && /\.(docx|xls[xm])$/i.test(file));
}

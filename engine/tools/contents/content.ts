import { hash } from "node:crypto";
import { readBytes, readText, tooLarge, withPlainNewlines } from "../../core/document/text.ts";
import { orThrow } from "../../core/halt.ts";
import type { ModelPicture } from "../../models/types.ts";
import { headOf, type Kind, kindOf } from "./kind.ts";
import { pageOf, type Range } from "./page.ts";
import { textPieces } from "./text-pieces.ts";

export const MOST_TEXT_BYTES = 10_000_000;
const MOST_DOCUMENT_BYTES = 50_000_000;

export interface Digest {
  bytes: number;
  sha256: string;
}

/** A file as a model gets it. With a picture, the text only names it. */
export interface Content {
  text: string;
  picture?: ModelPicture;
  /** The file is a document or a picture, and not this text itself. */
  converted?: true;
}

export const digestOfBytes = (bytes: Buffer): Digest => ({ bytes: bytes.length, sha256: hash("sha256", bytes) });

export async function pictureContent(bytes: Uint8Array): Promise<Content & { picture: ModelPicture }> {
  const picture = await (await import("./fit-picture.ts")).fitPicture(Buffer.from(bytes));
  return { text: `[A picture, ${picture.width} by ${picture.height} pixels]`, picture };
}

async function convert(kind: Exclude<Kind, "other">, bytes: Buffer): Promise<Content> {
  if (kind === "picture") return pictureContent(bytes);
  if (kind === "compound")
    throw new Error("it has a password, or an older Office format. Save it as DOCX or XLSX, with no password");
  const read = kind === "pdf" ? (await import("./pdf.ts")).pdfText : (await import("./office.ts")).officeText;
  const text = withPlainNewlines(await read(bytes));
  if (text.length > MOST_TEXT_BYTES) throw new Error(`as text, ${tooLarge(MOST_TEXT_BYTES)}`);
  return { text };
}

/** A whole file, with the digest of the very bytes that were read. Plain text must be UTF-8. */
export async function wholeFile(file: string): Promise<Content & { digest: Digest }> {
  const kind = kindOf(headOf(file, 16).head);
  if (kind === "other") {
    const { text, bytes } = orThrow(readText(file, MOST_TEXT_BYTES));
    return { text, digest: digestOfBytes(bytes) };
  }
  const bytes = orThrow(readBytes(file, MOST_DOCUMENT_BYTES));
  return { digest: digestOfBytes(bytes), converted: true, ...(await convert(kind, bytes)) };
}

/** Some lines of a text file of any size, or of a document's text; or a picture. */
export async function partOfFile(file: string, range: Range): Promise<Content> {
  const pieces = textPieces(file);
  if (pieces) return { text: pageOf(pieces, range) };
  if (kindOf(headOf(file, 16).head) === "other")
    throw new Error("it is not text, a PDF, a DOCX, an XLSX or a picture (PNG, JPEG, GIF, WebP)");
  const { text, picture } = await wholeFile(file);
  return picture ? { text, picture } : { text: pageOf([text], range) };
}

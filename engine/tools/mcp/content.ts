import { isUtf8 } from "node:buffer";
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import type { Picture } from "../../policy/events.ts";
import { keptPictures } from "../pictures.ts";

/** Longer text is not parsed to see whether the structured content repeats it. */
const MOST_COMPARED_CHARS = 200_000;
/** Shorter base64 may well be an ordinary word. */
const FEWEST_BINARY_CHARS = 64;

const label = z.string().nullish();
const Resource = z.union([
  z.object({ uri: z.string(), mimeType: label, text: z.string() }),
  z.object({ uri: z.string(), mimeType: label, blob: z.string() }),
]);
const Part = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text"), text: z.string() }),
  z.object({ type: z.enum(["image", "audio"]), data: z.string(), mimeType: z.string() }),
  z.object({ type: z.literal("resource"), resource: Resource }),
  z.object({
    type: z.literal("resource_link"),
    uri: z.string(),
    name: label,
    title: label,
    description: label,
    mimeType: label,
    size: z.number().nullish(),
  }),
]);
type Part = z.infer<typeof Part>;

/** Its parts are read one by one, so that a bad one does not lose the others. */
export const ToolResult = z.object({
  content: z.array(z.unknown()).nullish(),
  structuredContent: z.unknown().optional(),
  isError: z.boolean().nullish(),
});
export type ToolResult = z.infer<typeof ToolResult>;

export interface Reading {
  text: string;
  /** Whether a part has none of the forms that the specification gives. */
  malformed: boolean;
  pictures: Picture[];
}

const listed = (...facts: (string | null | undefined | false)[]): string => facts.filter(Boolean).join(", ");
const sizeOf = (base64: string): string => `${Buffer.byteLength(base64, "base64")} bytes`;

/** Servers often label text as `application/octet-stream`, so the bytes decide, unless a character set is named. */
function textInBlob(base64: string, mimeType: string): string | null {
  if (/^(audio|video|image(?!\/svg))\//i.test(mimeType)) return null;
  const bytes = Buffer.from(base64, "base64");
  const [, charset] = /charset="?([\w-]+)/i.exec(mimeType) ?? [];
  try {
    if (charset) return new TextDecoder(charset, { fatal: true }).decode(bytes);
  } catch {
    // The label may be wrong.
  }
  return isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : null;
}

function describe(part: Part | undefined): string {
  switch (part?.type) {
    case undefined:
      return "[A part of the result could not be read.]";
    case "text":
      return part.text;
    case "image":
      return `[A picture: ${listed(part.mimeType, sizeOf(part.data))}]`;
    case "audio":
      return `[Audio, which you cannot hear: ${listed(part.mimeType, sizeOf(part.data))}]`;
    case "resource_link": {
      const { uri, name, title, mimeType, size, description } = part;
      const link = `[Link to a resource: ${listed(uri, name, title, mimeType, typeof size === "number" && `${size} bytes`)}]`;
      return description ? `${link} ${description}` : link;
    }
    case "resource": {
      const { resource } = part;
      const about = listed(resource.uri, resource.mimeType);
      if ("text" in resource) return `[Resource: ${about}]\n${resource.text}`;
      const text = textInBlob(resource.blob, resource.mimeType ?? "");
      return text === null
        ? `[Resource that is not text: ${about}, ${sizeOf(resource.blob)}]`
        : `[Resource: ${about}]\n${text}`;
    }
  }
}

function base64In(part: Part | undefined): string {
  if (part?.type === "resource") return "blob" in part.resource ? part.resource.blob : "";
  return part && "data" in part ? part.data : "";
}

function isPicture(part: Part | undefined): boolean {
  if (part?.type !== "resource") return part?.type === "image";
  return "blob" in part.resource && /^image\//i.test(part.resource.mimeType ?? "");
}

function spells(text: string, value: unknown): boolean {
  if (text === value) return true;
  try {
    return text.length <= MOST_COMPARED_CHARS && isDeepStrictEqual(JSON.parse(text), value);
  } catch {
    return false;
  }
}

/** Servers are asked to repeat structured content as text, and their SDKs wrap a plain value as `result` or `content`. */
function repeats(structured: unknown, content: unknown[], texts: string[]): boolean {
  if (texts.some((text) => spells(text, structured))) return true;
  const [key, other] = typeof structured === "object" ? Object.keys(structured ?? {}) : [];
  if (other !== undefined || (key !== "result" && key !== "content")) return false;
  const wrapped: unknown = Object(structured)[key];
  if (texts.some((text) => spells(text, wrapped))) return true;
  if (!Array.isArray(wrapped) || wrapped.length === 0 || wrapped.length !== content.length) return false;
  return isDeepStrictEqual(wrapped, content) || wrapped.every((item, index) => spells(texts[index] ?? "", item));
}

function structuredText({ structuredContent, content }: ToolResult, parts: (Part | undefined)[]): string | null {
  if (structuredContent === undefined || structuredContent === null) return null;
  const texts = parts.flatMap((part) => (part?.type === "text" ? part.text : []));
  const binary = new Set<unknown>(parts.map(base64In).filter(({ length }) => length >= FEWEST_BINARY_CHARS));
  const elide = (_key: string, value: unknown): unknown => (binary.has(value) ? "[the bytes above]" : value);
  try {
    if (repeats(structuredContent, content ?? [], texts)) return null;
    const text = JSON.stringify(structuredContent, binary.size > 0 ? elide : undefined);
    // The SDK has parsed the result already, so a number that it may have rounded can only be pointed out.
    return /(^|[:,[])-?\d{16}/.test(text) ? `${text}\n[Numbers of 16 digits or more may have been rounded.]` : text;
  } catch {
    return "[The result is nested too deep to be shown.]";
  }
}

/** All that a tool's result carries, as text for a model. */
export function readResult(result: ToolResult): Reading {
  const parts = (result.content ?? []).map((part) => Part.safeParse(part).data);
  const lines = [...parts.map(describe), structuredText(result, parts)];
  return {
    text: lines.filter((line) => line !== null).join("\n"),
    malformed: parts.includes(undefined),
    pictures: keptPictures(parts.filter(isPicture).map(base64In)),
  };
}

/**
 * The structured content, for code. The SDK has parsed it, and may have rounded a long number, so the server's own
 * text is used where that says the same. Null if a whole number is in doubt.
 */
export function exactJson({ structuredContent, content }: ToolResult): string | null {
  const texts = (content ?? [])
    .map((part) => Part.safeParse(part).data)
    .flatMap((part) => (part?.type === "text" ? part.text : []));
  const spelt = texts.find((text) => text !== structuredContent && spells(text, structuredContent));
  if (spelt !== undefined) return spelt;
  let exact = true;
  try {
    const json = JSON.stringify(structuredContent, (_key, value: unknown) => {
      if (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER) exact = false;
      return value;
    });
    return exact ? json : null;
  } catch {
    return null;
  }
}

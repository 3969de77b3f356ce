import { createHash } from "node:crypto";
import { createReadStream, createWriteStream, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { pipeline } from "node:stream/promises";
import type { Parsed } from "../../core/document/problem.ts";
import { failure, readText, sizeOf } from "../../core/document/text.ts";
import { messageOf } from "../../core/halt.ts";
import { type Digest, digestOfBytes, MOST_TEXT_BYTES } from "../../tools/contents/content.ts";

const MAX_COPY_BYTES = 10_000_000_000;
const CHUNK_BYTES = 1 << 20;

export interface Wanted {
  text: boolean;
  digest: boolean;
  copyTo: string | null;
}

export interface InputRead {
  digest: Digest | null;
  text: string | null;
}

/** The digest is of the very bytes that were copied, whatever happens to the file meanwhile. */
async function stream(file: string, copyTo: string | null): Promise<Digest> {
  const sum = createHash("sha256");
  let bytes = 0;
  const source = createReadStream(file, { highWaterMark: CHUNK_BYTES });
  async function* counted(): AsyncGenerator<Buffer> {
    for await (const chunk of source) {
      sum.update(chunk);
      bytes += chunk.length;
      yield chunk;
    }
  }
  if (copyTo === null) for await (const _ of counted());
  else {
    mkdirSync(dirname(copyTo), { recursive: true, mode: 0o700 });
    await pipeline(counted, createWriteStream(copyTo, { flags: "wx", mode: 0o400 }));
  }
  return { bytes, sha256: sum.digest("hex") };
}

/** It takes as long as the file is large, so it belongs on a thread. */
export async function readInput(real: string, wanted: Wanted): Promise<Parsed<InputRead>> {
  const { copyTo } = wanted;
  const size = sizeOf(real, MAX_COPY_BYTES);
  if (!size.ok) return size;
  try {
    const copied = copyTo === null ? null : await stream(real, copyTo);
    if (wanted.text) {
      const read = readText(copyTo ?? real, MOST_TEXT_BYTES);
      return read.ok ? { ok: true, value: { text: read.value.text, digest: digestOfBytes(read.value.bytes) } } : read;
    }
    return { ok: true, value: { text: null, digest: copied ?? (wanted.digest ? await stream(real, null) : null) } };
  } catch (error) {
    const full = (error as NodeJS.ErrnoException).code === "ENOSPC";
    return failure(real, full ? "the data folder's disk has no room for a copy" : messageOf(error));
  }
}

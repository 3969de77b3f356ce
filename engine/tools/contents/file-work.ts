import { BadInput, messageOf } from "../../core/halt.ts";
import { onOwnThread } from "../../core/threads/once.ts";
import { LONGEST_READ_HERE } from "../../core/threads/text-work.ts";
import type { Thread } from "../../core/threads/thread.ts";
import type { ModelPicture } from "../../models/types.ts";
import { type Content, type Digest, partOfFile, wholeFile } from "./content.ts";
import { headOf, kindOf } from "./kind.ts";
import type { Range } from "./page.ts";
import { edited, overwritten, type Rewrite } from "./rewrite.ts";
import type { Search } from "./search.ts";
import type { FileWork } from "./worker.ts";

// The way to a file's contents. All but short, plain text is worked on by a thread that a kill or a limit ends.

const THREAD = { script: "tools/contents/worker", name: "The reader of files" };
const LIMITS = { seconds: 30, memoryBytes: 2_000_000_000 };
const WATCH_MS = 100;

/** A small PDF can unpack to gigabytes, in buffers that a thread's own memory limit would not count. */
async function onThread<T>(signal: AbortSignal, work: (thread: Thread<FileWork>) => Promise<T>): Promise<T> {
  const limit = new AbortController();
  const [began, memory] = [performance.now(), process.memoryUsage.rss()];
  const watch = setInterval(() => {
    if (performance.now() - began > LIMITS.seconds * 1000)
      limit.abort(new Error(`it took longer than the limit of ${LIMITS.seconds} s`));
    if (process.memoryUsage.rss() - memory > LIMITS.memoryBytes)
      limit.abort(new Error(`it took more memory than the limit of ${LIMITS.memoryBytes / 1e9} GB`));
  }, WATCH_MS);
  try {
    return await onOwnThread(THREAD, AbortSignal.any([signal, limit.signal]), work);
  } finally {
    clearInterval(watch);
  }
}

/** Also true of a file that cannot be read, since finding that out is quick. */
function isQuick(file: string, moreChars = 0): boolean {
  try {
    const { head, size } = headOf(file, 16);
    return size + moreChars <= LONGEST_READ_HERE && kindOf(head) === "other";
  } catch {
    return moreChars <= LONGEST_READ_HERE;
  }
}

/** Why one of these functions failed, to follow a file's name. It does not tell where the file really lies. */
export function faultOfFile(error: unknown): string {
  if (error instanceof BadInput) return error.problems[0]?.message ?? "";
  return messageOf(error).replace(/^(E[A-Z]+: [^,]+), \w+ '.*/s, "$1");
}

/** A file as a model gets it: the text of a text file, a PDF, a DOCX or an XLSX, or a picture. */
export function fileForModel(file: string, signal: AbortSignal): Promise<Content & { digest: Digest }> {
  return isQuick(file) ? wholeFile(file) : onThread(signal, (thread) => thread.method("wholeFile")(file));
}

export async function pictureForModel(base64: string, signal: AbortSignal): Promise<ModelPicture> {
  const bytes = Buffer.from(base64, "base64");
  return (await onThread(signal, (thread) => thread.method("pictureContent")(bytes))).picture;
}

export function readPart(file: string, range: Range, signal: AbortSignal): Promise<Content> {
  return isQuick(file)
    ? partOfFile(file, range)
    : onThread(signal, (thread) => thread.method("partOfFile")(file, range));
}

export async function planOverwrite(file: string, content: string, signal: AbortSignal): Promise<Rewrite> {
  if (isQuick(file, content.length)) return overwritten(file, content);
  return onThread(signal, (thread) => thread.method("overwritten")(file, content));
}

export async function planEdit(file: string, oldText: string, newText: string, signal: AbortSignal): Promise<Rewrite> {
  if (isQuick(file, oldText.length + newText.length)) return edited(file, oldText, newText);
  return onThread(signal, (thread) => thread.method("edited")(file, oldText, newText));
}

export function searchFiles(search: Search, signal: AbortSignal): Promise<string> {
  return onThread(signal, (thread) => thread.method("search")(search));
}

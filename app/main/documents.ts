import { createHash } from "node:crypto";
import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { loadDocument, MAX_DOCUMENT_BYTES } from "../../engine/core/document/index.ts";
import { withEndsOf } from "../../engine/core/document/line-ends.ts";
import { readText, withPlainNewlines } from "../../engine/core/document/text.ts";
import { writeAtomically } from "../../engine/core/document/write.ts";
import { Halt, orThrow } from "../../engine/core/halt.ts";
import type { PlanDocument } from "../shared/ipc.ts";

const MOST_RECENT = 10;

const digestOfText = (text: string): string => createHash("sha256").update(withPlainNewlines(text)).digest("hex");

/** Null for a file that is gone or cannot be read, in which nothing can be overwritten or overlooked. */
function digestOfFile(path: string | null): string | null {
  const read = path === null ? null : readText(path, MAX_DOCUMENT_BYTES);
  return read?.ok ? digestOfText(read.value.text) : null;
}

/**
 * The plan files that the person has opened. The page can name no others. Each document carries the digest of the
 * text that it began as, so a change by another program is told from none after a restart too.
 */
export class Documents {
  unsaved = false;
  readonly #recentFile: string;
  readonly #known = new Set<string>();

  constructor(home: string) {
    this.#recentFile = join(home, "window", "recent.json");
  }

  recent(): string[] {
    return this.#listed().filter((path) => existsSync(path));
  }

  open(file: string): PlanDocument {
    const { text } = orThrow(readText(file, MAX_DOCUMENT_BYTES));
    return this.#remember(realpathSync(file), text);
  }

  /** The file keeps the line ends and the BOM of `like`. */
  save(file: string, text: string, like = file): PlanDocument {
    const original = readText(like, MAX_DOCUMENT_BYTES);
    writeAtomically(file, original.ok ? withEndsOf(original.value.bytes.toString(), text) : text);
    return this.#remember(realpathSync(file), text);
  }

  /** Takes a recorded run's plan as opened, so that saving over a file that differs from it asks first. */
  assume(path: string, text: string): PlanDocument {
    const document = this.#remember(path, text);
    return { ...document, set_aside: this.unseenChange(document) ?? undefined };
  }

  /** Whether saving would overwrite what another program wrote. */
  changedOnDisk({ path, text, base }: PlanDocument): boolean {
    const now = digestOfFile(path);
    return now !== null && now !== base && now !== digestOfText(text);
  }

  /** The digest of its file's text, if that is neither what it began as nor what the person has set aside. */
  unseenChange({ path, base, set_aside }: Omit<PlanDocument, "text">): string | null {
    const now = base === undefined ? null : digestOfFile(path);
    return now === base || now === set_aside ? null : now;
  }

  requireKnown(path: string | null): void {
    if (path !== null && !this.#known.has(path) && !this.#listed().includes(path)) {
      throw new Halt("G6_E_INPUT_VALIDATION", `${path} is not a plan that you have opened.`);
    }
  }

  #remember(path: string, text: string): PlanDocument {
    this.#known.add(path);
    writeAtomically(this.#recentFile, JSON.stringify([...new Set([path, ...this.recent()])].slice(0, MOST_RECENT)));
    return { path, text, base: digestOfText(text) };
  }

  /** With those that are gone, since an unsaved edit of one outlives a restart. */
  #listed(): string[] {
    const read = loadDocument(this.#recentFile, z.array(z.string()));
    return read.ok ? read.value : [];
  }
}

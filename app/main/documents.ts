import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { loadDocument, MAX_DOCUMENT_BYTES } from "../../engine/core/document/index.ts";
import { readText } from "../../engine/core/document/text.ts";
import { writeAtomically } from "../../engine/core/document/write.ts";
import { Halt, orThrow } from "../../engine/core/halt.ts";
import type { PlanDocument } from "../shared/ipc.ts";

const MOST_RECENT = 10;

/** The plan files that the person has opened. The page can name no others. */
export class Documents {
  unsaved = false;
  readonly #recentFile: string;
  /** Each file's text when it was last read or written here. */
  readonly #known = new Map<string, string>();

  constructor(home: string) {
    this.#recentFile = join(home, "window", "recent.json");
  }

  recent(): string[] {
    return this.#listed().filter((path) => existsSync(path));
  }

  open(file: string): PlanDocument {
    return this.#remember(file, orThrow(readText(file, MAX_DOCUMENT_BYTES)).text);
  }

  save(file: string, text: string): PlanDocument {
    writeAtomically(file, text);
    return this.#remember(file, text);
  }

  /** Takes a recorded run's plan as opened, so that saving over a file that differs from it asks first. */
  assume(path: string, text: string): void {
    this.#known.set(path, text);
    this.#list(path);
  }

  changedOnDisk(path: string): boolean {
    const read = readText(path, MAX_DOCUMENT_BYTES);
    return read.ok && read.value.text !== this.#known.get(path);
  }

  requireKnown(path: string | null): void {
    if (path !== null && !this.#known.has(path) && !this.#listed().includes(path)) {
      throw new Halt("G6_E_INPUT_VALIDATION", `${path} is not a plan that you have opened.`);
    }
  }

  #remember(file: string, text: string): PlanDocument {
    const path = realpathSync(file);
    this.#known.set(path, text);
    this.#list(path);
    return { path, text };
  }

  /** With those that are gone, since an unsaved edit of one outlives a restart. */
  #listed(): string[] {
    const read = loadDocument(this.#recentFile, z.array(z.string()));
    return read.ok ? read.value : [];
  }

  #list(path: string): void {
    writeAtomically(this.#recentFile, JSON.stringify([...new Set([path, ...this.recent()])].slice(0, MOST_RECENT)));
  }
}

import { statSync } from "node:fs";
import { resolve } from "node:path";
import { z } from "zod";
import { pathOfFileUri } from "../../engine/tools/path-arguments.ts";
import { expandHome, realLocation } from "../../engine/workspace/paths.ts";

const MOST_ROOTS = 64;

const RootList = z.object({ roots: z.array(z.object({ uri: z.string() })) });

function existingFolders(paths: string[]): string[] {
  return paths.flatMap((path) => {
    try {
      const real = realLocation(resolve(expandHome(path)));
      return path !== "" && statSync(real).isDirectory() ? [real] : [];
    } catch {
      return [];
    }
  });
}

/** The folders that a proxied server was given, at any of which it may start a relative path. */
export class ServerRoots {
  #roots: string[];

  constructor(serverArguments: string[]) {
    this.#roots = existingFolders(serverArguments.map((word) => word.replace(/^--[\w-]+=/, "")));
  }

  get all(): string[] {
    return [...new Set(this.#roots)].slice(0, MOST_ROOTS);
  }

  /** Takes note of a client's answer to `roots/list`. Servers differ on whether that replaces their arguments. */
  hear(result: unknown): void {
    const listed = result === undefined ? [] : (RootList.safeParse(result).data?.roots ?? []);
    this.#roots = [
      ...new Set([...existingFolders(listed.map(({ uri }) => pathOfFileUri(uri) ?? uri)), ...this.#roots]),
    ];
  }
}

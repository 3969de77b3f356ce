import { basename, resolve } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import type { Client } from "@modelcontextprotocol/client";
import { expandHome, isInside, realLocation } from "../../workspace/paths.ts";
import { isFolder, type Launch } from "./launch.ts";
import { PROJECT_OPTION } from "./workspace.ts";

const REREAD_MS = 2000;

/** The folders that a server's arguments give it. `.` is taken to mean wherever the work is. */
export function foldersGiven({ args, cwd = "" }: Launch): string[] {
  return args
    .filter((arg, index) => !/^(\.[\\/]?)?$/.test(arg) && !PROJECT_OPTION.test(args[index - 1] ?? ""))
    .map((arg) => resolve(cwd, expandHome(arg)))
    .filter(isFolder)
    .map(realLocation);
}

/** Offers the workspace as a server's root. A server takes its roots in place of its arguments, so a root never widens those. */
export class Roots {
  readonly #client: Client;
  readonly #given: readonly string[];
  #workspace: string | null;
  #everAsked = false;
  #onAsked = (): void => {};

  /** Call it before the client connects. */
  constructor(client: Client, given: readonly string[], workspace: string | null) {
    this.#client = client;
    this.#given = given;
    this.#workspace = workspace;
    if (given.length > 0 && !this.#fits(workspace)) return;
    client.registerCapabilities({ roots: { listChanged: true } });
    client.setRequestHandler("roots/list", () => {
      this.#everAsked = true;
      this.#onAsked();
      const folders = this.#workspace !== null && this.#fits(this.#workspace) ? [this.#workspace] : given;
      return { roots: folders.map((folder) => ({ uri: pathToFileURL(folder).href, name: basename(folder) })) };
    });
  }

  /** Gives a server that uses roots time to read the new one, before any call is made. */
  async moveTo(workspace: string | null, signal: AbortSignal): Promise<void> {
    if (workspace === this.#workspace) return;
    this.#workspace = workspace;
    // Since 2026-07-28 a server asks within each call that needs the roots.
    if (!this.#everAsked || this.#client.getProtocolEra() === "modern") return;
    const asked = new Promise<void>((heard) => {
      this.#onAsked = heard;
    });
    try {
      await this.#client.sendRootsListChanged();
      await Promise.race([asked, delay(REREAD_MS, undefined, { signal, ref: false })]);
      await this.#client.ping({ signal, timeout: REREAD_MS });
    } catch {
      // If the server is gone, the next call says so.
      signal.throwIfAborted();
    }
  }

  #fits(workspace: string | null): boolean {
    return workspace !== null && this.#given.every((folder) => isInside(folder, workspace));
  }
}

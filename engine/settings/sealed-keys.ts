import { join } from "node:path";
import { z } from "zod";
import { loadDocument } from "../core/document/index.ts";
import type { ModelSettings } from "./schema.ts";

export const sealedKeysPath = (home: string): string => join(home, "sealed-keys.json");

/** A key belongs to an address, so that pointing a model elsewhere does not send its key there. */
export const keySlotOf = ({ id, base_url }: ModelSettings): string => `${new URL(base_url).origin} ${id}`;

/** By slot. Only the app can decrypt them, but any process can see which there are. */
export function readSealedKeys(home: string): Record<string, string> {
  const read = loadDocument(sealedKeysPath(home), z.record(z.string(), z.base64()));
  return read.ok ? read.value : {};
}

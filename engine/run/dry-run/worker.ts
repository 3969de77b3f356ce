import { orThrow } from "../../core/halt.ts";
import { serve } from "../../core/threads/serve.ts";
import { parsePlan } from "../../plan/load.ts";
import type { PlanText } from "../../plan/worker.ts";
import { keySlotOf } from "../../settings/sealed-keys.ts";
import { type KeyLookup, keyFromEnvironment } from "../choose-model.ts";
import type { Earlier } from "../earlier.ts";
import { prepare } from "../preparation.ts";
import { previewOf } from "./preflight.ts";
import type { PlanPreview } from "./types.ts";

const work = {
  preview: async (
    { text, path }: PlanText,
    home: string,
    model: string | null,
    earlier: Earlier | null,
    held: ReadonlyMap<string, string> = new Map(),
  ): Promise<PlanPreview> => {
    const keyOf: KeyLookup = (entry) => held.get(keySlotOf(entry)) ?? keyFromEnvironment(entry);
    const vault = { read: (slot: string) => held.get(slot) ?? null, write: async () => {} };
    return previewOf(await prepare(orThrow(parsePlan(text, path)), home, { model, earlier }, keyOf, vault));
  },
};
export type PreviewWork = typeof work;

serve(({ method, args }) => Reflect.get(work, method)(...args));

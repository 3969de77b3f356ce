import { orThrow } from "../../core/halt.ts";
import { serve } from "../../core/threads/serve.ts";
import { Reader } from "../../ledger/store/reader.ts";
import { parsePlan } from "../../plan/load.ts";
import type { PlanText } from "../../plan/worker.ts";
import { keySlotOf } from "../../settings/sealed-keys.ts";
import { type KeyLookup, keyFromEnvironment } from "../choose-model.ts";
import type { Earlier } from "../continuing/earlier.ts";
import { prepare, type RunChoices } from "../preparation.ts";
import type { DryHost } from "./host.ts";
import { previewOf } from "./preflight.ts";
import type { PlanPreview } from "./types.ts";

/** What the app knows, and this thread cannot find out. `held` has its keys and secrets, by slot. */
export interface AppFacts extends Omit<DryHost, "ledger"> {
  held: ReadonlyMap<string, string>;
  hasLedger: boolean;
}

const work = {
  preview: async (
    { text, path }: PlanText,
    choices: Pick<RunChoices, "drop"> & { model: string | null; earlier: Earlier | null },
    { held, hasLedger, ...host }: AppFacts,
  ): Promise<PlanPreview> => {
    const keyOf: KeyLookup = (entry) => held.get(keySlotOf(entry)) ?? keyFromEnvironment(entry);
    const vault = { read: (slot: string) => held.get(slot) ?? null, write: async () => {} };
    const preparation = await prepare(orThrow(parsePlan(text, path)), host.home, choices, keyOf, vault);
    const reader = hasLedger ? new Reader(host.home) : null;
    try {
      return await previewOf(preparation, { ...host, ledger: reader });
    } finally {
      reader?.db.close();
    }
  },
};
export type PreviewWork = typeof work;

serve(({ method, args }) => Reflect.get(work, method)(...args));

import type { Settings } from "../../engine/settings/schema.ts";
import { keySlotOf } from "../../engine/settings/sealed-keys.ts";
import type { SettingsDraft } from "../shared/settings.ts";
import type { ApiKeys } from "./api-keys.ts";

/** After Settings are saved: a key follows a model that was renamed, goes with one that was removed, or is as typed. */
export async function saveModelKeys(
  keys: ApiKeys,
  before: Settings,
  { models }: Settings,
  edits: SettingsDraft["models"] = {},
): Promise<void> {
  const heirOf = (id: string) => models.find((model) => (edits[model.id]?.saved_as ?? model.id) === id);
  await keys.move(
    before.models.map((model) => {
      const heir = heirOf(model.id);
      // With its old address, so that a key still goes to no other.
      return [keySlotOf(model), heir ? keySlotOf({ ...model, id: heir.id }) : null];
    }),
  );
  for (const model of models) {
    const typed = edits[model.id]?.key;
    if (typed === null || typed?.trim()) await keys.set(model, typed?.trim() ?? null);
  }
}

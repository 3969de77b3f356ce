import { Halt } from "../../../engine/core/halt.ts";
import { listModels, testConnection } from "../../../engine/models/endpoint.ts";
import { listingOf } from "../../../engine/models/price-list.ts";
import { sandboxFacts } from "../../../engine/sandbox/describe.ts";
import { readSettings, requireSettings, saveSettings, settingsPath } from "../../../engine/settings/store.ts";
import type { SettingsState } from "../../shared/ipc.ts";
import { commandLineState, linkCommand } from "../command-line.ts";
import { checkedSettings } from "../input-faults.ts";
import { systemKeychain } from "../keychain.ts";
import { saveModelKeys } from "../model-keys.ts";
import { saveSecrets } from "../server-keys.ts";
import { mergeDraft } from "../settings-draft.ts";
import type { CallContext, Calls } from "./context.ts";

export function settingsCalls({ engine, keys }: CallContext) {
  const { home } = engine;
  const state = (): SettingsState => {
    const read = readSettings(home);
    const settings = read.ok ? read.value : null;
    const sources = Object.fromEntries((settings?.models ?? []).map((model) => [model.id, keys.sourceOf(model)]));
    return {
      path: settingsPath(home),
      settings,
      problems: read.ok ? [] : read.problems,
      keys: sources,
      keychain: systemKeychain.protects(),
    };
  };
  const requireRunning = (): void => {
    const refusal = engine.stop.refusalNow();
    if (refusal) throw refusal;
  };
  return {
    readSettings: state,
    async saveSettings(draft) {
      const before = requireSettings(home);
      const { merged, clashes } = mergeDraft(before, draft);
      if (clashes.length > 0) return { ...state(), clashes };
      const saved = saveSettings(home, checkedSettings(merged));
      await saveModelKeys(keys, before, saved, draft.models);
      await saveSecrets(keys, saved, draft.servers);
      return { ...state(), clashes };
    },
    async setApiKey({ model_id, key }) {
      const model = requireSettings(home).models.find(({ id }) => id === model_id);
      if (!model) throw new Halt("G6_E_INPUT_VALIDATION", `Settings have no model ${model_id}.`);
      await keys.set(model, key?.trim() || null);
      return state();
    },
    readListing: listingOf,
    listModels: ({ model, key }) => listModels(model, key?.trim() || keys.keyOf(model)),
    testConnection({ model, key }) {
      requireRunning();
      return testConnection(model, key?.trim() || keys.keyOf(model));
    },
    sandboxInfo: sandboxFacts,
    commandLine: commandLineState,
    linkCommand: ({ linked }) => linkCommand(linked),
  } satisfies Partial<Calls>;
}

import { loadDocument } from "../../engine/core/document/index.ts";
import { Halt, orThrow } from "../../engine/core/halt.ts";
import { remoteModel } from "../../engine/models/remote.ts";
import { ScriptedReplies, scriptedModel } from "../../engine/models/scripted.ts";
import type { Model } from "../../engine/models/types.ts";
import { FROM_FLAGS, keyFromEnvironment } from "../../engine/run/choose-model.ts";
import { dataFolder } from "../../engine/settings/data-folder.ts";
import { ModelSettings } from "../../engine/settings/schema.ts";
import { requireSettings } from "../../engine/settings/store.ts";

export interface ModelFlags {
  modelUrl?: string;
  model?: string;
  provider?: string;
  reasoningEffort?: string;
  replies?: string;
  free?: boolean;
  textTools?: boolean;
}

const usage = (message: string): Halt => new Halt("G6_E_INPUT_VALIDATION", message);

/** An entry in settings for the same address and model lends its key, price and limits. No other key is ever sent. */
export function endpointFromFlags(flags: ModelFlags): ModelSettings {
  const { modelUrl, model, provider, reasoningEffort, free, textTools } = flags;
  if (!model) throw usage("--model-url needs --model NAME.");
  const known = requireSettings(dataFolder()).models.find(
    (entry) => entry.base_url === modelUrl && entry.model === model,
  );
  const given = { id: FROM_FLAGS, base_url: modelUrl, model, api_key_env: "HOLDPOINT_API_KEY" };
  const parsed = ModelSettings.safeParse({
    ...given,
    ...known,
    ...(provider !== undefined && { provider }),
    ...(reasoningEffort !== undefined && { reasoning_effort: reasoningEffort }),
    ...(free && { local: true }),
    ...(textTools && { native_tools: false }),
  });
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  if (issue?.code !== "invalid_value") throw usage(`--model-url ${issue?.message}.`);
  throw usage(`--${String(issue.path[0]).replace("_", "-")} must be one of ${issue.values.join(", ")}.`);
}

/** A model, the id of one in settings, or null for the default there. */
export function modelFromFlags(flags: ModelFlags): Model | string | null {
  if (flags.modelUrl === undefined && (flags.provider ?? flags.reasoningEffort) !== undefined)
    throw usage("--provider and --reasoning-effort go with --model-url. A saved model has its own in Settings.");
  if (flags.replies !== undefined) {
    if (flags.modelUrl || flags.model) throw usage("Give --replies or a model, not both.");
    return scriptedModel(orThrow(loadDocument(flags.replies, ScriptedReplies)));
  }
  if (flags.modelUrl === undefined) return flags.model ?? null;
  const endpoint = endpointFromFlags(flags);
  return remoteModel(endpoint, keyFromEnvironment(endpoint));
}

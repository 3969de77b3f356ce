import { z } from "zod";
import type { Problem } from "../../engine/core/document/problem.ts";
import type { Refusal } from "../../engine/core/halt.ts";
import type { ConnectionReport } from "../../engine/models/endpoint.ts";
import type { Listing } from "../../engine/models/price-list.ts";
import { EnvChange } from "../../engine/python-env/change.ts";
import type { Progress } from "../../engine/python-env/keeper.ts";
import type { EnvState } from "../../engine/python-env/state.ts";
import type { SandboxFacts } from "../../engine/sandbox/describe.ts";
import { McpServerSettings, ModelSettings, type Settings, WebhookSettings } from "../../engine/settings/schema.ts";
import type { Delivery } from "../../engine/webhooks/deliveries.ts";
import { id, none, path, takes, text } from "./declare-call.ts";
import { type SecretsState, TypedSecrets } from "./server-secrets.ts";

const name = z.string().max(1000);
const Entry = z.looseObject({});
/** Checked as settings only once it is merged, so that a fault can be named in the screen's words. */
const Unchecked = z.looseObject({
  models: z.array(z.looseObject({ id: name })).optional(),
  default_model: name.nullish(),
  mcp_servers: z.record(z.string(), Entry).optional(),
});
export type Unchecked = z.infer<typeof Unchecked>;

/** The Settings screen's draft. Main takes no rule from it. */
export const SettingsDraft = z.strictObject({
  settings: Unchecked,
  /** The settings as they were when the draft began. Only what differs from them is saved. */
  base: Unchecked.optional(),
  /** By name. `saved_as` is the name in `base`. An empty key leaves the stored one, and null forgets it. */
  models: z
    .record(z.string(), z.strictObject({ saved_as: name.optional(), key: z.string().max(4096).nullish() }))
    .optional(),
  servers: z
    .record(z.string(), z.strictObject({ saved_as: name.optional(), secrets: TypedSecrets.optional() }))
    .optional(),
  /** Whose value stands in the clashes that the person has been shown. */
  settle: z.strictObject({ keep: z.enum(["draft", "file"]), ids: z.array(z.string()) }).optional(),
});
export type SettingsDraft = z.infer<typeof SettingsDraft>;

/** One setting that the draft and the file have both changed, each in its own way. */
export interface Clash {
  /** Changes when the file's value does. */
  id: string;
  place: string;
  draft: string;
  file: string;
}

export interface SettingsState {
  path: string;
  /** Null when the file is broken; `problems` then says why, and no run starts. */
  settings: Settings | null;
  problems: Problem[];
  /** Where each model's key comes from, by the model's id. */
  keys: Record<string, "keychain" | "memory" | "environment" | "none">;
  /** False where the system would not really protect a stored key; typed keys then last until the app quits. */
  keychain: boolean;
}

export interface CronLine {
  line: string;
  /** What would keep the run from starting in an empty environment. */
  problems: Refusal[];
}

const mcpServer = { name: id, server: McpServerSettings };

export const SETTINGS_CALLS = {
  readSettings: takes(none).returns<SettingsState>(),
  /** Saves nothing when it returns clashes. */
  saveSettings: takes(SettingsDraft).returns<SettingsState & { clashes: Clash[] }>(),
  /** Tells main whether to ask about the Settings screen's draft before quitting. */
  setUnsavedSettings: takes(z.strictObject({ unsaved: z.boolean() })).returns<null>(),
  /** A null key deletes the stored one. No call ever returns a key. */
  setApiKey: takes(
    z.strictObject({ model_id: id, key: z.string().min(1).max(4096).nullable() }),
  ).returns<SettingsState>(),
  /** `key`, here and below, lets the person try a key before saving it. */
  readListing: takes(
    z.strictObject({ base_url: z.string().max(4096), model: z.string().max(1000) }),
  ).returns<Listing>(),
  listModels: takes(z.strictObject({ model: ModelSettings, key: z.string().max(4096).optional() })).returns<string[]>(),
  testConnection: takes(
    z.strictObject({ model: ModelSettings, key: z.string().max(4096).optional() }),
  ).returns<ConnectionReport>(),
  listMcpTools: takes(
    z.strictObject({ ...mcpServer, saved_as: id.optional(), secrets: TypedSecrets.optional() }),
  ).returns<{ name: string; description: string; claims: Record<string, unknown> | null }[]>(),
  serverSecrets: takes(z.strictObject(mcpServer)).returns<SecretsState>(),
  /** Opens the browser, and returns when the person has signed in there, or `signOut` has called it off. */
  signIn: takes(z.strictObject(mcpServer)).returns<null>(),
  signOut: takes(z.strictObject(mcpServer)).returns<null>(),
  testWebhook: takes(WebhookSettings).returns<Delivery>(),
  lastDelivery: takes(z.strictObject({ url: text })).returns<Delivery | null>(),
  cronLine: takes(z.strictObject({ path, model_id: id.nullable() })).returns<CronLine>(),
  sandboxInfo: takes(none).returns<SandboxFacts>(),
  /** Why commands cannot be confined here. Null when they can. */
  confinementProblem: takes(none).returns<Refusal | null>(),
  pythonEnv: takes(none).returns<EnvState & { progress: Progress | null }>(),
  /** Returns once the change has begun. `pythonEnv` tells how it goes. */
  changePythonEnv: takes(EnvChange).returns<null>(),
  cancelPythonEnvChange: takes(none).returns<null>(),
  pickPythonEnv: takes(none).returns<string | null>(),
};

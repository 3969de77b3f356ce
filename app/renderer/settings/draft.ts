import type { Settings } from "../../../engine/settings/schema.ts";
import type { SettingsDraft } from "../../shared/settings.ts";
import type { ServerDraft } from "./mcp-servers.tsx";
import type { ModelDraft } from "./model-card.tsx";
import type { ProgramDraft } from "./programs.tsx";

export interface Draft {
  /** As the file was when the person began. */
  base: Settings;
  settings: Settings;
  models: ModelDraft[];
  servers: ServerDraft[];
  programs: ProgramDraft[];
}

export function draftOf(settings: Settings): Draft {
  const preferred = settings.default_model ?? settings.models[0]?.id;
  return {
    base: settings,
    settings,
    models: settings.models.map((model) => ({
      uid: model.id,
      savedAs: model.id,
      model,
      key: "",
      isDefault: model.id === preferred,
    })),
    servers: Object.entries(settings.mcp_servers).map(([name, server]) => ({ uid: name, name, savedAs: name, server })),
    programs: Object.entries(settings.programs ?? {}).map(([name, program]) => ({ uid: name, name, program })),
  };
}

export function withoutSecrets(draft: Draft | null): Draft | null {
  return (
    draft && {
      ...draft,
      models: draft.models.map((model) => ({ ...model, key: model.key && "" })),
      servers: draft.servers.map(({ secrets: _typed, ...server }) => server),
    }
  );
}

/** The draft as main takes it. Servers and programs go by name, so two of one name must be caught before. */
export function toSave({ base, settings, models, servers, programs }: Draft): SettingsDraft {
  const named = models.map((each) => ({ ...each, model: { ...each.model, id: each.model.id.trim() } }));
  return {
    base,
    settings: {
      ...settings,
      models: named.map(({ model }) => model),
      default_model: named.find(({ isDefault }) => isDefault)?.model.id ?? null,
      mcp_servers: Object.fromEntries(servers.map(({ name, server }) => [name, server])),
      ...((base.programs || programs.length > 0) && {
        programs: Object.fromEntries(programs.map(({ name, program }) => [name, program])),
      }),
    },
    models: Object.fromEntries(named.map(({ model, savedAs, key }) => [model.id, { saved_as: savedAs, key }])),
    servers: Object.fromEntries(servers.map(({ name, savedAs, secrets }) => [name, { saved_as: savedAs, secrets }])),
  };
}

import "./settings.css";
import { type FormEvent, type ReactElement, useState } from "react";
import { create } from "zustand";
import type { Settings } from "../../../engine/settings/schema.ts";
import type { SettingsState } from "../../shared/ipc.ts";
import { call, request, useQuery } from "../bridge.ts";
import { Button } from "../kit/controls.tsx";
import { Scroller } from "../kit/layout.tsx";
import { usePlan } from "../plans/plan-store.ts";
import { Ceilings } from "./ceilings.tsx";
import { McpServers, type ServerDraft } from "./mcp-servers.tsx";
import type { ModelDraft } from "./model-card.tsx";
import { Models } from "./models.tsx";
import { OutsideAgents } from "./outside-agents.tsx";
import { PythonEnvironment } from "./python-env.tsx";
import { ThisMachine } from "./this-machine.tsx";
import { UnreadableSettings } from "./unreadable.tsx";
import { Webhooks } from "./webhooks.tsx";

interface Draft {
  settings: Settings;
  models: ModelDraft[];
  servers: ServerDraft[];
}

/** Outside the screen, so that going to answer a request loses no typing. */
const useUnsaved = create<{ draft: Draft | null }>(() => ({ draft: null }));

function draftOf(settings: Settings): Draft {
  const preferred = settings.default_model ?? settings.models[0]?.id;
  return {
    settings,
    models: settings.models.map((model) => ({ uid: model.id, model, key: "", isDefault: model.id === preferred })),
    servers: Object.entries(settings.mcp_servers).map(([name, server]) => ({
      uid: name,
      name,
      savedAs: name,
      server,
      onceBy: {},
    })),
  };
}

/** Returns what is wrong, or null once it is saved. */
async function save({ settings, models, servers }: Draft): Promise<string | null> {
  const mcp_servers = Object.fromEntries(servers.map(({ name, server }) => [name, server]));
  if (Object.keys(mcp_servers).length < servers.length) return "Two MCP servers have the same name.";
  const default_model = models.find(({ isDefault }) => isDefault)?.model.id.trim() ?? null;
  const reply = await request("saveSettings", {
    settings: { ...settings, models: models.map(({ model }) => model), default_model, mcp_servers },
    servers: Object.fromEntries(
      servers.map(({ name, savedAs, onceBy, secrets }) => [name, { saved_as: savedAs, once_by: onceBy, secrets }]),
    ),
  });
  if (!reply.ok) return reply.failure.problems?.map(({ message }) => message).join("; ") ?? reply.failure.message;
  for (const { model, key } of models) if (key !== "") await call("setApiKey", { model_id: model.id.trim(), key });
  usePlan.setState({ modelId: null });
  return null;
}

function SettingsForm({
  state,
  saved,
  onSaved,
}: {
  state: SettingsState;
  saved: Settings;
  onSaved(): void;
}): ReactElement {
  const unsaved = useUnsaved((store) => store.draft);
  const [status, setStatus] = useState<{ fault: string | null } | null>(null);
  const [reverts, setReverts] = useState(0);
  const draft = unsaved ?? draftOf(saved);
  const { settings } = draft;
  const set = (change: Partial<Draft>): void => {
    setStatus(null);
    useUnsaved.setState({ draft: { ...draft, ...change } });
  };
  const submit = async (event: FormEvent): Promise<void> => {
    event.preventDefault();
    const fault = await save(draft);
    setStatus({ fault });
    if (fault !== null) return;
    useUnsaved.setState({ draft: null });
    onSaved();
  };
  const revert = (): void => {
    useUnsaved.setState({ draft: null });
    setStatus(null);
    setReverts(reverts + 1);
  };
  return (
    <form className="fill" onSubmit={submit}>
      <Scroller label="Settings">
        <div key={`${reverts} ${JSON.stringify(saved)}`} className="page">
          <h1 className="offscreen">Settings</h1>
          <Models value={draft.models} onChange={(models) => set({ models })} state={state} />
          <Ceilings value={settings.policy} onChange={(policy) => set({ settings: { ...settings, policy } })} />
          <McpServers value={draft.servers} onChange={(servers) => set({ servers })} />
          <Webhooks
            value={settings.webhooks ?? []}
            onChange={(webhooks) => set({ settings: { ...settings, webhooks } })}
          />
          <OutsideAgents value={settings.outside} onChange={(outside) => set({ settings: { ...settings, outside } })} />
          <PythonEnvironment
            value={settings.python_env}
            onChange={(python_env) => set({ settings: { ...settings, python_env } })}
          />
          <ThisMachine value={settings} onChange={(changed) => set({ settings: changed })} />
        </div>
      </Scroller>
      <div className="row save-bar">
        <span role="status" className={status?.fault ? "grow toned tone-failed" : "grow muted"}>
          {status
            ? status.fault
              ? `Not saved: ${status.fault}`
              : "Saved."
            : unsaved && "You have changes that are not saved."}
        </span>
        <Button disabled={!unsaved} onClick={revert}>
          Revert
        </Button>
        <Button type="submit" look="primary" disabled={!unsaved}>
          Save settings
        </Button>
      </div>
    </form>
  );
}

export default function SettingsScreen(): ReactElement | null {
  const { value: state, refresh } = useQuery("readSettings", undefined);
  if (!state) return null;
  if (state.settings) return <SettingsForm state={state} saved={state.settings} onSaved={refresh} />;
  return <UnreadableSettings problems={state.problems} onRetry={refresh} />;
}

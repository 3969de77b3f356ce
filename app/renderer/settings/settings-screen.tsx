import "./settings.css";
import { type ReactElement, useEffect, useRef, useState } from "react";
import type { Settings } from "../../../engine/settings/schema.ts";
import type { SettingsState } from "../../shared/ipc.ts";
import type { Clash, SettingsDraft } from "../../shared/settings.ts";
import { request, setAnswer, useQuery } from "../bridge.ts";
import { Button } from "../kit/controls.tsx";
import { discardDrafts, readDraft, useDraft } from "../kit/drafts.ts";
import { Form } from "../kit/form.tsx";
import { Scroller } from "../kit/layout.tsx";
import { usePlan } from "../plans/plan-store.ts";
import { Ceilings } from "./ceilings.tsx";
import { Clashes } from "./clashes.tsx";
import { CommandLine } from "./command-line.tsx";
import { type Draft, draftOf, toSave, withoutSecrets } from "./draft.ts";
import { McpServers } from "./mcp-servers.tsx";
import { Models } from "./models.tsx";
import { OutsideAgents } from "./outside-agents.tsx";
import { Programs } from "./programs.tsx";
import { PythonEnvironment } from "./python-env.tsx";
import { ThisMachine } from "./this-machine.tsx";
import { UnreadableSettings } from "./unreadable.tsx";
import { Webhooks } from "./webhooks.tsx";

/** The fields' own drafts have keys that start with it. */
const DRAFT = "settings";

/** Takes the person to the first field that is at fault, and says what is wrong with it. */
function faultIn(form: HTMLFormElement | null, { servers, programs }: Draft): string | null {
  const input = form?.querySelector<HTMLInputElement>("input:invalid");
  input?.focus();
  if (input) return `${input.labels?.[0]?.textContent}: ${input.validationMessage}`;
  const repeats = (named: { name: string }[]): boolean => new Set(named.map(({ name }) => name)).size < named.length;
  if (repeats(servers)) return "Two MCP servers have the same name.";
  return repeats(programs) ? "Two programs have the same name." : null;
}

function SettingsForm({ state, saved }: { state: SettingsState; saved: Settings }): ReactElement {
  const [unsaved, keep] = useDraft<Draft | null>(DRAFT, null, withoutSecrets);
  const [status, setStatus] = useState<{ fault: string | null } | null>(null);
  const [clashes, setClashes] = useState<Clash[]>([]);
  const form = useRef<HTMLFormElement>(null);
  const draft = unsaved ?? draftOf(saved);
  const { settings } = draft;
  const set = (change: Partial<Draft>): void => {
    setStatus(null);
    keep({ ...draft, ...change });
  };
  const save = async (settle?: SettingsDraft["settle"]): Promise<void> => {
    const fault = faultIn(form.current, draft);
    if (fault) return setStatus({ fault });
    const reply = await request("saveSettings", { ...toSave(draft), settle });
    setClashes(reply.ok ? reply.value.clashes : []);
    if (!reply.ok) return setStatus({ fault: reply.failure.message });
    if (reply.value.clashes.length > 0) return;
    setAnswer("readSettings", undefined, reply.value);
    usePlan.setState({ modelId: null });
    // What was typed while it was being saved is still to be saved.
    if (readDraft(DRAFT, null) !== unsaved) return;
    discardDrafts(DRAFT);
    setStatus({ fault: null });
  };
  const revert = (): void => {
    discardDrafts(DRAFT);
    setStatus(null);
  };
  const unchanged = !unsaved && "Nothing has been changed.";
  return (
    <Form ref={form} className="fill" noValidate onSubmit={save}>
      <Scroller label="Settings">
        <div className="page">
          <h1 className="offscreen">Settings</h1>
          <Models value={draft.models} onChange={(models) => set({ models })} state={state} />
          <Ceilings value={settings.policy} onChange={(policy) => set({ settings: { ...settings, policy } })} />
          <McpServers value={draft.servers} onChange={(servers) => set({ servers })} />
          <Programs value={draft.programs} onChange={(programs) => set({ programs })} />
          <Webhooks
            value={settings.webhooks ?? []}
            onChange={(webhooks) => set({ settings: { ...settings, webhooks } })}
          />
          <OutsideAgents value={settings.outside} onChange={(outside) => set({ settings: { ...settings, outside } })} />
          <PythonEnvironment
            value={settings.python_env}
            onChange={(python_env) => set({ settings: { ...settings, python_env } })}
          />
          <CommandLine />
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
        <Button whyNot={unchanged} onClick={revert}>
          Revert
        </Button>
        <Button type="submit" look="primary" whyNot={unchanged}>
          Save settings
        </Button>
      </div>
      {clashes.length > 0 && <Clashes clashes={clashes} onSettle={save} onClose={() => setClashes([])} />}
    </Form>
  );
}

export default function SettingsScreen(): ReactElement | null {
  const { value: state, refresh } = useQuery("readSettings", undefined);
  // Someone who comes back from their editor sees what they saved there.
  useEffect(() => {
    addEventListener("focus", refresh);
    return () => removeEventListener("focus", refresh);
  }, [refresh]);
  if (!state) return null;
  if (state.settings) return <SettingsForm state={state} saved={state.settings} />;
  return <UnreadableSettings problems={state.problems} onRetry={refresh} />;
}

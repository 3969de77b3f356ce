import "./mcp-servers.css";
import { Trash2 } from "lucide-react";
import { type ReactElement, useState } from "react";
import { revealHidden } from "../../../engine/core/hidden-characters.ts";
import { EFFECTS, type Effect } from "../../../engine/policy/gate/effects.ts";
import type { McpServerSettings } from "../../../engine/settings/schema.ts";
import type { CallResults } from "../../shared/ipc.ts";
import type { TypedSecrets } from "../../shared/server-secrets.ts";
import { LABELS } from "../../shared/setting-labels.ts";
import { call } from "../bridge.ts";
import { Button, Checkbox, Select, TextField } from "../kit/controls.tsx";
import { readDraft } from "../kit/drafts.ts";
import { Notice } from "../kit/marks.tsx";
import { Revealed } from "../kit/text.tsx";
import { CommandFields } from "./command-fields.tsx";
import { Card, type Editor, Group, NumberField, WordsField } from "./fields.tsx";
import { ImportPanel, PASTED } from "./import-panel.tsx";
import type { FoundServer } from "./import-servers.ts";
import { ServerAccess } from "./server-access.tsx";

export interface ServerDraft {
  uid: string;
  name: string;
  /** Its name in the settings file, if it is there. */
  savedAs?: string;
  server: McpServerSettings;
  /** Typed or imported, and not yet saved. */
  secrets?: TypedSecrets;
  /** What its import left for the person to do. */
  notes?: string[];
}

const EFFECT_OPTIONS = [
  ["", "Not classified: held by default"] as const,
  ...EFFECTS.map((effect) => [effect, effect] as const),
];

function claimWords(claims: Record<string, unknown> | null | undefined): string {
  return Object.entries(claims ?? {})
    .flatMap(([claim, value]) => (value === true ? claim.replace(/Hint$/, "") : []))
    .join(", ");
}

function ServerCard({ value: draft, onChange, onRemove }: Editor<ServerDraft> & { onRemove(): void }): ReactElement {
  const { name, savedAs, server, secrets = {} } = draft;
  const [listing, setListing] = useState({ of: "", tools: [] as CallResults["listMcpTools"] });
  // Another command or address is another server, with tools of its own.
  const reachedBy = JSON.stringify([server.url, server.command, server.args]);
  const listed = listing.of === reachedBy ? listing.tools : [];
  const list = async (): Promise<void> =>
    setListing({
      of: reachedBy,
      tools: (await call("listMcpTools", { name, saved_as: savedAs, server, secrets })) ?? [],
    });
  const set = (change: Partial<McpServerSettings>): void => onChange({ ...draft, server: { ...server, ...change } });
  const setEffect = (tool: string, effect: Effect | ""): void => {
    const { [tool]: _replaced, ...others } = server.effects;
    set({ effects: effect ? { ...others, [tool]: effect } : others });
  };
  const tools = [...new Set([...listed.map((tool) => tool.name), ...Object.keys(server.effects)])];
  const onceBy = new Map(Object.entries(server.once_by ?? {}));
  const setOnceBy = (tool: string, names: string[]): void => {
    const pairs = [...new Map(onceBy).set(tool, names)].filter(([, each]) => each.length > 0);
    set({ once_by: pairs.length > 0 ? Object.fromEntries(pairs) : undefined });
  };
  const onceOnly = tools.filter((tool) => server.effects[tool] === "pay" || server.effects[tool] === "send");
  return (
    <fieldset className="card stack" style={{ gap: 12 }} aria-label={name}>
      {draft.notes?.[0] && (
        <Notice tone="waiting">
          <Revealed text={draft.notes.join(" ")} />
        </Notice>
      )}
      <div className="fields server-fields">
        <TextField
          label={LABELS.mcp_servers.name}
          required
          value={name}
          onChange={(typed) => onChange({ ...draft, name: typed })}
        />
        <NumberField
          label={LABELS.mcp_servers.timeout_s}
          kind="amount"
          value={server.timeout_s}
          onChange={(seconds) => set({ timeout_s: seconds ?? 0 })}
        />
        {server.url === undefined ? (
          <>
            <CommandFields value={server} onChange={set} />
            <WordsField
              label={LABELS.mcp_servers.secret_env}
              blank="None"
              value={server.secret_env ?? []}
              onChange={(names) => set({ secret_env: names.length > 0 ? names : undefined })}
            />
          </>
        ) : (
          <>
            <TextField
              label={LABELS.mcp_servers.url}
              required
              type="url"
              value={server.url}
              onChange={(url) => set({ url })}
            />
            <TextField
              label={LABELS.mcp_servers.bearer_token_env}
              placeholder="None"
              value={server.bearer_token_env ?? ""}
              onChange={(typed) => set({ bearer_token_env: typed || null })}
            />
          </>
        )}
      </div>
      <ServerAccess
        name={savedAs ?? name}
        server={server}
        value={secrets}
        onChange={(typed) => onChange({ ...draft, secrets: typed })}
        onClientId={(oauth_client_id) => set({ oauth_client_id })}
      />
      <Checkbox
        label="Its paths are files on this machine: keep them inside the workspace"
        checked={server.local_files !== false}
        onChange={(local_files) => set({ local_files })}
      />
      {tools.length > 0 && (
        <table className="table">
          <thead>
            <tr>
              <th>Tool</th>
              <th>The server claims</th>
              <th>Effect</th>
            </tr>
          </thead>
          <tbody>
            {tools.map((tool) => (
              <tr key={tool}>
                <td className="prose">
                  <Revealed text={`${name}.${tool}`} />
                </td>
                <td className="muted">{claimWords(listed.find((each) => each.name === tool)?.claims)}</td>
                <td>
                  <Select
                    aria-label={`Effect of ${tool}`}
                    value={server.effects[tool] ?? ""}
                    options={EFFECT_OPTIONS}
                    onChange={(effect) => setEffect(tool, effect)}
                  />
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
      {onceOnly.length > 0 && (
        <div className="stack">
          <p className="muted">
            A payment or a message that has gone out before is held. Name the arguments that make two calls the same
            one, such as invoice, and a repeat is caught even when its amount or wording differs.
          </p>
          <div className="fields">
            {onceOnly.map((tool) => (
              <WordsField
                key={tool}
                label={`Only one ${revealHidden(tool)} for each`}
                blank="Set of identical arguments"
                value={onceBy.get(tool) ?? []}
                onChange={(names) => setOnceBy(tool, names)}
              />
            ))}
          </div>
        </div>
      )}
      <div className="row" style={{ justifyContent: "end" }}>
        <Button onClick={list} whyNot={!(server.url ?? server.command) && "Give its command or address first."}>
          Connect and list tools
        </Button>
        <Button look="quiet" icon={Trash2} aria-label={`Remove ${name}`} onClick={onRemove} />
      </div>
    </fieldset>
  );
}

export function McpServers({ value: drafts, onChange }: Editor<ServerDraft[]>): ReactElement {
  const [importing, setImporting] = useState(() => readDraft(PASTED, "") !== "");
  const addFound = (found: FoundServer[]): void => {
    const added = found.flatMap(({ name, server, secrets, notes }) =>
      server ? { uid: crypto.randomUUID(), name, server, secrets, notes } : [],
    );
    onChange([...drafts, ...added]);
    setImporting(false);
  };
  const add = (reachedBy: { command: "" } | { url: ""; local_files: false }): void => {
    const server = { ...reachedBy, args: [], pass_env: [], bearer_token_env: null, timeout_s: 60, effects: {} };
    onChange([...drafts, { uid: crypto.randomUUID(), name: `server${drafts.length + 1}`, server }]);
  };
  return (
    <Group
      title="MCP servers"
      about="A plan declares their tools as server.tool. You say what each tool does; what a server claims is only shown."
    >
      {drafts.map((draft) => (
        <Card key={draft.uid} value={`server ${draft.uid}`}>
          <ServerCard
            value={draft}
            onChange={(changed) => onChange(drafts.map((each) => (each === draft ? changed : each)))}
            onRemove={() => onChange(drafts.filter((each) => each !== draft))}
          />
        </Card>
      ))}
      {importing && (
        <ImportPanel existing={drafts.map(({ name }) => name)} onAdd={addFound} onClose={() => setImporting(false)} />
      )}
      <div className="row">
        <span className="muted">Add:</span>
        <Button onClick={() => add({ command: "" })}>A command</Button>
        <Button onClick={() => add({ url: "", local_files: false })}>An address</Button>
        <Button whyNot={importing && "It is open, just above."} onClick={() => setImporting(true)}>
          Import from JSON
        </Button>
      </div>
    </Group>
  );
}

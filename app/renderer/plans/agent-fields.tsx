import { type ReactElement, useState } from "react";
import {
  type Ability,
  type Agent,
  type AgentKind,
  type ChosenTool,
  can,
  folderOf,
  hasTool,
  kindOf,
  toolWithoutFolder,
  withAbility,
  withKind,
  withProgram,
  withTools,
} from "../../../engine/plan/agent-choices.ts";
import type { McpServerSettings } from "../../../engine/settings/schema.ts";
import { call, useQuery } from "../bridge.ts";
import { Button, Checkbox, Fault, Field, Select } from "../kit/controls.tsx";

interface AgentProps {
  agent: Agent;
  onChange(agent: Agent): void;
}

const KINDS: [AgentKind, string, string][] = [
  ["toolcalling", "Answers, and uses tools", "It reads text, documents and pictures."],
  ["code", "Writes Python, in the sandbox", "For sums and text files. It has no packages."],
  ["full", "Writes Python, with packages", "For spreadsheets and charts. It runs confined."],
];
const ABILITIES: [Ability, string][] = [
  ["read_files", "Read files"],
  ["write_files", "Change files"],
  ["shell", "Run commands"],
];

export function AgentKindChoice({ agent, onChange }: AgentProps): ReactElement {
  return (
    <Field label="Agent" hint={KINDS.find(([kind]) => kind === kindOf(agent))?.[2]}>
      {(id) => (
        <Select
          id={id}
          value={kindOf(agent)}
          options={KINDS.map(([kind, label]) => [kind, label])}
          onChange={(kind) => onChange(withKind(agent, kind))}
        />
      )}
    </Field>
  );
}

/** Shown only to someone who has a program, in Settings or in this plan. */
export function ProgramChoice({ agent, onChange }: AgentProps): ReactElement | null {
  const saved = Object.keys(useQuery("readSettings", undefined).value?.settings?.programs ?? {});
  const names = [...new Set([...saved, ...(agent.program ? [agent.program] : [])])];
  if (names.length === 0) return null;
  const options = names.map((name): [string, string] => [
    name,
    `The program ${name}${saved.includes(name) ? "" : " (not in Settings)"}`,
  ]);
  const where = folderOf(agent) ? "It is confined to its folder." : "It runs unconfined, until it has a folder.";
  return (
    <Field label="Done by" hint={agent.program && `${where} Each tool call waits for you, unless a rule passes it.`}>
      {(id) => (
        <Select
          id={id}
          value={agent.program ?? ""}
          options={[["", "Holdpoint's own agent"], ...options]}
          onChange={(name) => onChange(withProgram(agent, name || null))}
        />
      )}
    </Field>
  );
}

/** `server` is undefined for one that a plan names and Settings do not have. */
function ServerTools({
  name,
  server,
  agent,
  onChange,
}: AgentProps & { name: string; server: McpServerSettings | undefined }): ReactElement {
  const [listed, setListed] = useState<string[] | null>(null);
  const effects = new Map(Object.entries(server?.effects ?? {}));
  const declared = (agent.tools ?? []).flatMap((tool) =>
    tool.name.startsWith(`${name}.`) ? tool.name.slice(name.length + 1) : [],
  );
  const list = async (): Promise<void> =>
    server && setListed((await call("listMcpTools", { name, server }))?.map((tool) => tool.name) ?? null);
  return (
    <fieldset className="field">
      <legend>
        Tools of {name} {!server && <span className="muted">(not in Settings)</span>}
      </legend>
      <div className="row wrap choices">
        {[...new Set([...effects.keys(), ...(listed ?? []), ...declared])].map((short) => {
          const effect = effects.get(short);
          const full = `${name}.${short}`;
          // The gate holds every call of a tool that Settings have not classified, whatever a plan declares.
          const tool: ChosenTool = agent.tools?.find((each) => each.name === full) ?? {
            name: full,
            effect: effect ?? "none",
          };
          return (
            <Checkbox
              key={short}
              label={effect === short ? short : `${short} (${effect ?? "always asks"})`}
              checked={hasTool(agent, full)}
              onChange={(on) => onChange(withTools(agent, [tool], on))}
            />
          );
        })}
        {server && !listed && (
          <Button look="quiet" onClick={list}>
            {effects.size > 0 ? "List more…" : "List its tools"}
          </Button>
        )}
      </div>
    </fieldset>
  );
}

export function folderFault(agent: Agent): string | undefined {
  const tool = toolWithoutFolder(agent);
  return tool && `${tool} needs a folder to work in.`;
}

export function ToolChoices({ agent, onChange }: AgentProps): ReactElement {
  const servers = new Map(Object.entries(useQuery("readSettings", undefined).value?.settings?.mcp_servers ?? {}));
  const named = (agent.tools ?? []).flatMap(({ name }) => /^[^.]+(?=\.)/.exec(name) ?? []);
  return (
    <>
      <fieldset className="field" disabled={!folderOf(agent)}>
        <legend>In its folder, it may</legend>
        <div className="row wrap choices">
          {ABILITIES.map(([ability, label]) => (
            <Checkbox
              key={ability}
              label={label}
              checked={can(agent, ability)}
              onChange={(on) => onChange(withAbility(agent, ability, on))}
            />
          ))}
        </div>
        {!folderOf(agent) && <span className="muted small">Give it a folder first.</span>}
      </fieldset>
      {[...new Set(agent.program ? [] : [...servers.keys(), ...named])].map((name) => (
        <ServerTools key={name} name={name} server={servers.get(name)} agent={agent} onChange={onChange} />
      ))}
      <Fault>{folderFault(agent)}</Fault>
    </>
  );
}

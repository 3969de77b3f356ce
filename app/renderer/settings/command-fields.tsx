import type { ReactElement, ReactNode } from "react";
import type { McpServerSettings } from "../../../engine/settings/schema.ts";
import { LABELS } from "../../shared/setting-labels.ts";
import { Field, TextField } from "../kit/controls.tsx";
import { type Editor, useTyped, WordsField } from "./fields.tsx";

function LinesField({
  label,
  hint,
  value,
  onChange,
}: Editor<string[]> & { label: string; hint: ReactNode }): ReactElement {
  const [text, setText] = useTyped(label, value.join("\n"));
  const change = (typed: string): void => {
    setText(typed);
    onChange(typed.split("\n").filter((line) => line.trim() !== ""));
  };
  return (
    <Field label={label} hint={hint}>
      {(id) => (
        <textarea
          id={id}
          className="input lines-field"
          spellCheck={false}
          value={text}
          onChange={(event) => change(event.target.value)}
        />
      )}
    </Field>
  );
}

function variablesIn(lines: string[]): McpServerSettings["env"] {
  const pairs = lines.map((line) => line.split("=")).map(([name = "", ...rest]) => [name.trim(), rest.join("=")]);
  return pairs.length > 0 ? Object.fromEntries(pairs) : undefined;
}

/** How a server that is a program is started. */
export function CommandFields({
  value: server,
  onChange,
}: {
  value: McpServerSettings;
  onChange(change: Partial<McpServerSettings>): void;
}): ReactElement {
  return (
    <>
      <TextField
        label={LABELS.mcp_servers.command}
        required
        value={server.command}
        onChange={(command) => onChange({ command })}
      />
      <TextField
        label={LABELS.mcp_servers.cwd}
        placeholder="Holdpoint's own"
        value={server.cwd ?? ""}
        onChange={(typed) => onChange({ cwd: typed || undefined })}
      />
      <LinesField
        label={LABELS.mcp_servers.args}
        hint={`\${workspace} is the agent's workspace.`}
        value={server.args}
        onChange={(args) => onChange({ args })}
      />
      <LinesField
        label={LABELS.mcp_servers.env}
        hint="NAME=value. Saved as plain text."
        value={Object.entries(server.env ?? {}).map((pair) => pair.join("="))}
        onChange={(lines) => onChange({ env: variablesIn(lines) })}
      />
      <WordsField
        label={LABELS.mcp_servers.pass_env}
        blank="None"
        value={server.pass_env}
        onChange={(pass_env) => onChange({ pass_env })}
      />
      <WordsField
        label={LABELS.mcp_servers.secret_env}
        blank="None"
        value={server.secret_env ?? []}
        onChange={(names) => onChange({ secret_env: names.length > 0 ? names : undefined })}
      />
    </>
  );
}

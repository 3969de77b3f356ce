import type { ReactElement, ReactNode } from "react";
import type { ProgramSettings } from "../../../engine/settings/schema.ts";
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

function variablesIn(lines: string[]): ProgramSettings["env"] {
  const pairs = lines.map((line) => line.split("=")).map(([name = "", ...rest]) => [name.trim(), rest.join("=")]);
  return pairs.length > 0 ? Object.fromEntries(pairs) : undefined;
}

/** How a program is started, be it an agent or an MCP server. */
export function CommandFields({
  value: program,
  onChange,
}: {
  value: Omit<ProgramSettings, "command"> & { command?: string };
  onChange(change: Partial<ProgramSettings>): void;
}): ReactElement {
  return (
    <>
      <TextField
        label={LABELS.programs.command}
        required
        value={program.command}
        onChange={(command) => onChange({ command })}
      />
      <TextField
        label={LABELS.programs.cwd}
        placeholder="Holdpoint's own"
        value={program.cwd ?? ""}
        onChange={(typed) => onChange({ cwd: typed || undefined })}
      />
      <LinesField
        label={LABELS.programs.args}
        hint={`\${workspace} is the agent's workspace.`}
        value={program.args}
        onChange={(args) => onChange({ args })}
      />
      <LinesField
        label={LABELS.programs.env}
        hint="NAME=value. Saved as plain text."
        value={Object.entries(program.env ?? {}).map((pair) => pair.join("="))}
        onChange={(lines) => onChange({ env: variablesIn(lines) })}
      />
      <WordsField
        label={LABELS.programs.pass_env}
        blank="None"
        value={program.pass_env}
        onChange={(pass_env) => onChange({ pass_env })}
      />
    </>
  );
}

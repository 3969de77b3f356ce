import "./rules.css";
import type { ReactElement } from "react";
import { Checkbox, Fault, Field, Select, TextField } from "../kit/controls.tsx";
import { Conditions } from "./conditions.tsx";
import type { Faults, RuleDraft } from "./draft.ts";

const ACTIONS = [
  ["pass", "Pass: run it without asking"],
  ["hold", "Hold: always ask me"],
  ["refuse", "Refuse: never run it"],
] as const;
const LIMITS = [
  ["none", "No limit"],
  ["count", "A number of calls"],
  ["sum", "A total of"],
] as const;
const PERIODS = [
  ["day", "a day"],
  ["run", "a run"],
] as const;

interface Props {
  draft: RuleDraft;
  faults: Faults;
  /** For a card, whose rules can only pass. */
  fixedAction?: boolean;
  onChange(draft: RuleDraft): void;
}

function Limit({ draft, faults, onChange }: Props): ReactElement {
  const set = (change: Partial<RuleDraft>): void => onChange({ ...draft, ...change });
  const input = (key: "sum" | "max", label: string, placeholder: string): ReactElement => (
    <input
      className="input grow"
      aria-label={label}
      aria-invalid={`limit.${key}` in faults}
      placeholder={placeholder}
      value={draft[key]}
      onChange={({ target }) => set({ [key]: target.value })}
    />
  );
  return (
    <fieldset className="field">
      <legend>Limit, past which you are asked</legend>
      <div className="row">
        <Select aria-label="Limit" value={draft.limit} options={LIMITS} onChange={(limit) => set({ limit })} />
        {draft.limit === "sum" && input("sum", "Argument to add up", "Argument")}
        {draft.limit !== "none" && (
          <>
            <span className="muted numeric">up to</span>
            {input("max", "Up to", "Number")}
            <Select aria-label="Period" value={draft.per} options={PERIODS} onChange={(per) => set({ per })} />
          </>
        )}
      </div>
      <Fault>{faults["limit.sum"] ?? faults["limit.max"]}</Fault>
    </fieldset>
  );
}

export function RuleForm(props: Props): ReactElement {
  const { draft, faults, fixedAction, onChange } = props;
  const set = (change: Partial<RuleDraft>): void => onChange({ ...draft, ...change });
  const text = (key: "name" | "tool" | "command" | "path" | "folder", label: string, blank: string): ReactElement => (
    <TextField
      label={label}
      placeholder={blank}
      spellCheck={false}
      title={draft[key]}
      value={draft[key]}
      fault={faults[key]}
      onChange={(typed) => set({ [key]: typed })}
    />
  );
  const name = text("name", "Name", "Optional");
  return (
    <div className="stack rule-form">
      {fixedAction ? (
        name
      ) : (
        <div className="pair">
          <Field label="Action">
            {(id) => <Select id={id} value={draft.action} options={ACTIONS} onChange={(action) => set({ action })} />}
          </Field>
          {name}
        </div>
      )}
      <div className="pair">
        {text("tool", "Tool", "Any (e.g. office.*)")}
        {text("command", "Command starts with", "Any (e.g. npm test)")}
        {text("path", "Files", "Any (e.g. docs/**)")}
        {text("folder", "While working in", "Any folder (e.g. ~/code/shop)")}
      </div>
      <Conditions draft={draft} fault={faults.when} set={set} />
      {draft.action === "pass" && (
        <>
          <Limit {...props} />
          <Checkbox
            label="Also pass a call that an earlier run has made already"
            checked={draft.repeats}
            onChange={(repeats) => set({ repeats })}
          />
        </>
      )}
    </div>
  );
}

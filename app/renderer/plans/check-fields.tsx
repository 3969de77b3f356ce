import { Plus, X } from "lucide-react";
import type { ReactElement } from "react";
import { OPERATOR_WORDS } from "../../../engine/goal/check-text.ts";
import type { AnswerCheck } from "../../../engine/goal/checks.ts";
import { Button, Select } from "../kit/controls.tsx";
import { numbered } from "../kit/text.tsx";
import { type TypedCheck, valueShown } from "./node-form.ts";

const BLANK = { answer: { op: "contains", typed: "" }, file: { file: "" }, command: { command: "" } } as const;
const KINDS = [
  ["answer", "The answer"],
  ["file", "A file exists"],
  ["command", "A command succeeds"],
] as const;
const SYNONYMS = ["equals", "not_equals"];
const takesValue = (op: string): boolean => op !== "truthy" && op !== "falsey";

function CheckRow({ check, onChange }: { check: TypedCheck; onChange(check: TypedCheck): void }): ReactElement {
  const input = (label: string, value: string, changed: (text: string) => TypedCheck): ReactElement => (
    <input
      className="input grow"
      aria-label={label}
      placeholder={label}
      value={value}
      onChange={(event) => onChange(changed(event.target.value))}
    />
  );
  if ("file" in check) return input("Its name", check.file, (file) => ({ file }));
  if ("command" in check) return input("The command", check.command, (command) => ({ command }));
  const operators = Object.entries(OPERATOR_WORDS).filter(([op]) => op === check.op || !SYNONYMS.includes(op));
  return (
    <>
      {input("JSON key", check.path ?? "", (path) => ({ ...check, path: path || undefined }))}
      <Select
        aria-label="Comparison"
        value={check.op}
        options={operators as [AnswerCheck["op"], string][]}
        onChange={(op) => onChange(takesValue(op) ? { ...check, op } : { path: check.path, op })}
      />
      {takesValue(check.op) && input("Value", valueShown(check), (typed) => ({ ...check, typed }))}
    </>
  );
}

export function CheckFields({
  checks,
  onChange,
}: {
  checks: TypedCheck[];
  onChange(checks: TypedCheck[]): void;
}): ReactElement {
  return (
    <fieldset className="field">
      <legend>They judge the work. The model never sees them.</legend>
      {numbered(checks).map(([index, check]) => (
        <div key={index} className="row check-row">
          <Select
            aria-label="What is checked"
            value={"file" in check ? "file" : "command" in check ? "command" : "answer"}
            options={KINDS}
            onChange={(kind) => onChange(checks.with(index, BLANK[kind]))}
          />
          <CheckRow check={check} onChange={(changed) => onChange(checks.with(index, changed))} />
          <Button
            look="quiet"
            icon={X}
            aria-label="Remove this check"
            onClick={() => onChange(checks.toSpliced(index, 1))}
          />
        </div>
      ))}
      <div>
        <Button icon={Plus} onClick={() => onChange([...checks, BLANK.answer])}>
          Add a check
        </Button>
      </div>
    </fieldset>
  );
}

import { type ReactElement, type ReactNode, useState } from "react";
import { TextField } from "../kit/controls.tsx";

export interface Editor<Value> {
  value: Value;
  onChange(value: Value): void;
}

export function Group({
  title,
  about,
  children,
}: {
  title: string;
  about: ReactNode;
  children: ReactNode;
}): ReactElement {
  return (
    <section className="stack settings-group" aria-label={title}>
      <div>
        <h2>{title}</h2>
        <p className="muted">{about}</p>
      </div>
      {children}
    </section>
  );
}

/** Text that is not a plain number keeps the form from being saved. It never becomes "no limit". */
export function NumberField({
  label,
  value,
  onChange,
  blank,
}: Editor<number | null> & { label: string; blank?: string }): ReactElement {
  const [text, setText] = useState(value === null ? "" : String(value));
  const isNumber = (typed: string): boolean => /^\d+(\.\d+)?$/.test(typed);
  const change = (typed: string): void => {
    setText(typed);
    if (isNumber(typed) || typed === "") onChange(typed === "" ? null : Number(typed));
  };
  const hint = text !== "" && !isNumber(text) && "Digits only, with a dot for decimals.";
  return (
    <TextField
      label={label}
      hint={hint}
      inputMode="decimal"
      pattern="\d+(\.\d+)?"
      required={blank === undefined}
      placeholder={blank}
      value={text}
      onChange={change}
    />
  );
}

export function WordsField({
  label,
  value,
  onChange,
  blank,
}: Editor<string[]> & { label: string; blank: string }): ReactElement {
  const [text, setText] = useState(value.join(", "));
  const change = (typed: string): void => {
    setText(typed);
    onChange(typed.split(/[\s,]+/).filter(Boolean));
  };
  return <TextField label={label} placeholder={blank} value={text} onChange={change} />;
}

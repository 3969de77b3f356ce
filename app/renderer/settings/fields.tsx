import { createContext, type ReactElement, type ReactNode, useContext } from "react";
import { TextField } from "../kit/controls.tsx";
import { useDraft } from "../kit/drafts.ts";
import { NumberField as TypedNumber } from "../kit/number-field.tsx";
import { type NumberKind, numberText, readNumber } from "../kit/numbers.ts";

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

/** Tells apart the fields of two cards that have the same labels. */
export const Card = createContext("");

/** A field's own part of the draft, for what settings cannot hold, such as `3,` on the way to `3,000`. */
export function useTyped<Value>(label: string, saved: Value): [Value, (typed: Value) => void] {
  const [typed, setTyped] = useDraft<Value | null>(`settings ${useContext(Card)} ${label}`, null);
  return [typed ?? saved, setTyped];
}

/** Text that cannot be read keeps the form from being saved. It never becomes "no limit". */
export function NumberField({
  label,
  kind = "whole",
  value,
  onChange,
  blank,
}: Editor<number | null> & { label: string; kind?: NumberKind; blank?: string }): ReactElement {
  const rule = { kind, required: blank === undefined };
  const [text, setText] = useTyped(label, numberText(value, kind));
  const change = (typed: string): void => {
    const read = readNumber(typed, rule);
    setText(typed);
    onChange(read.fault === undefined ? read.value : value);
  };
  return (
    <TypedNumber
      ref={(input) => input?.setCustomValidity(readNumber(text, rule).fault ?? "")}
      label={label}
      rule={rule}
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
  const [text, setText] = useTyped(label, value.join(", "));
  const change = (typed: string): void => {
    setText(typed);
    onChange(typed.split(/[\s,]+/).filter(Boolean));
  };
  return <TextField label={label} placeholder={blank} value={text} onChange={change} />;
}

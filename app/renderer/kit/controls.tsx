import { Check, Copy, type LucideIcon } from "lucide-react";
import { type ComponentProps, type ReactElement, type ReactNode, useId, useState } from "react";
import { revealHidden } from "../../../engine/core/hidden-characters.ts";
import { call } from "../bridge.ts";

type ButtonProps = ComponentProps<"button"> & { look?: "primary" | "danger" | "quiet"; icon?: LucideIcon };

export function Button({ look, icon: Icon, children, ...rest }: ButtonProps): ReactElement {
  return (
    <button type="button" className={`button ${look ?? ""}`} title={rest["aria-label"]} {...rest}>
      {Icon && <Icon />}
      {children}
    </button>
  );
}

export function CopyButton({ text, what }: { text: string; what: string }): ReactElement {
  const [copied, setCopied] = useState(false);
  const copy = async (): Promise<void> => setCopied((await call("copyText", { text })) === null);
  return (
    <Button
      look="quiet"
      icon={copied ? Check : Copy}
      aria-label={copied ? "Copied" : `Copy ${what}`}
      onClick={copy}
      onBlur={() => setCopied(false)}
    />
  );
}

/** What is wrong with what was typed. Nothing, when there is no text. */
export function Fault({ children }: { children: string | undefined }): ReactNode {
  return (
    children && (
      <span role="alert" className="toned tone-failed small prose">
        {revealHidden(children)}
      </span>
    )
  );
}

export function Field({
  label,
  hint,
  fault,
  children,
}: {
  label: string;
  hint?: ReactNode;
  fault?: string;
  children(id: string): ReactNode;
}): ReactElement {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children(id)}
      {hint && <span className="muted small">{hint}</span>}
      <Fault>{fault}</Fault>
    </div>
  );
}

type TextFieldProps = Omit<ComponentProps<"input">, "onChange"> & {
  label: string;
  hint?: ReactNode;
  fault?: string;
  onChange(text: string): void;
};

export function TextField({ label, hint, fault, onChange, ...rest }: TextFieldProps): ReactElement {
  return (
    <Field label={label} hint={hint} fault={fault}>
      {(id) => (
        <input
          id={id}
          className="input"
          aria-invalid={fault ? true : undefined}
          onChange={(event) => onChange(event.target.value)}
          {...rest}
        />
      )}
    </Field>
  );
}

type SelectProps<Value> = Omit<ComponentProps<"select">, "onChange" | "value"> & {
  value: Value;
  options: readonly (readonly [value: Value, label: string])[];
  onChange(value: NoInfer<Value>): void;
};

export function Select<Value extends string>({ options, onChange, ...rest }: SelectProps<Value>): ReactElement {
  return (
    <select className="input" onChange={(event) => onChange(event.target.value as Value)} {...rest}>
      {options.map(([value, label]) => (
        <option key={value} value={value}>
          {label}
        </option>
      ))}
    </select>
  );
}

export function Checkbox({
  label,
  checked,
  onChange,
}: {
  label: string;
  checked: boolean;
  onChange(checked: boolean): void;
}): ReactElement {
  return (
    <label className="check">
      <input type="checkbox" checked={checked} onChange={(event) => onChange(event.target.checked)} />
      {label}
    </label>
  );
}

import { Check, Copy, type LucideIcon } from "lucide-react";
import {
  type ComponentProps,
  createContext,
  type MouseEvent,
  type ReactElement,
  type ReactNode,
  useContext,
  useId,
  useState,
} from "react";
import { revealHidden } from "../../../engine/core/hidden-characters.ts";
import { call } from "../bridge.ts";
import { toast } from "../shell/app-store.ts";
import { useAction } from "./action.ts";

/** Whether the `Form` around a button is at work. */
export const Submitting = createContext(false);

type ButtonProps = ComponentProps<"button"> & {
  look?: "primary" | "danger" | "quiet";
  icon?: LucideIcon;
  /** Disables the button, and is its reason: shown on hover and on a press, and read out. Prefer it to `disabled`. */
  whyNot?: string | false | null;
  /** For work that the button did not start itself. */
  busy?: boolean;
  /** Takes each of several quick clicks, as a button that turns pages should. */
  repeats?: boolean;
};

/** If `onClick` returns a promise, the button shows progress and takes no other press until that settles. */
export function Button({
  look,
  icon: Icon,
  whyNot,
  busy,
  repeats,
  onClick,
  title,
  "aria-disabled": inert,
  children,
  ...rest
}: ButtonProps): ReactElement {
  const action = useAction(onClick);
  const submitting = useContext(Submitting) && rest.type === "submit";
  const working = busy || action.busy || submitting;
  const press = (event: MouseEvent<HTMLButtonElement>): void => {
    if (working || whyNot) event.preventDefault();
    else action.run(event);
    if (whyNot && !working) toast("waiting", whyNot);
  };
  // Not `disabled`, which would drop the keyboard's focus and hide the reason from it.
  return (
    <button
      type="button"
      className={`button ${look ?? ""}`}
      title={whyNot || (title ?? rest["aria-label"])}
      aria-disabled={working || whyNot ? true : inert}
      aria-busy={working || undefined}
      data-repeats={repeats || undefined}
      onClick={press}
      {...rest}
    >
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

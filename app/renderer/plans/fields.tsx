import { type LucideIcon, X } from "lucide-react";
import type { ComponentProps, ReactElement, ReactNode } from "react";
import { Button, Field } from "../kit/controls.tsx";
import { Revealed } from "../kit/text.tsx";

/** Text of several lines. It grows with what is typed. */
export function LinesField({
  label,
  hint,
  onChange,
  ...rest
}: Omit<ComponentProps<"textarea">, "onChange"> & {
  label: string;
  hint?: ReactNode;
  onChange(text: string): void;
}): ReactElement {
  return (
    <Field label={label} hint={hint}>
      {(id) => (
        <textarea id={id} className="input lines" onChange={(event) => onChange(event.target.value)} {...rest} />
      )}
    </Field>
  );
}

/** A file or folder, with its own name first, since that is what a long path would hide. */
export function PathRow({
  icon: Icon,
  path,
  note,
  onRemove,
}: {
  icon: LucideIcon;
  path: string;
  note?: string;
  onRemove(): void;
}): ReactElement {
  const name = path === "." ? "The plan's folder" : (/[^\\/]+(?=[\\/]*$)/.exec(path)?.[0] ?? path);
  return (
    <div className="row path-row" title={path}>
      <Icon />
      <strong className="clip">
        <Revealed text={name} />
      </strong>
      <span className="grow clip muted small">
        <Revealed text={[note, path !== name && path].filter(Boolean).join(" · ")} />
      </span>
      <Button look="quiet" icon={X} aria-label={`Remove ${name}`} onClick={onRemove} />
    </div>
  );
}

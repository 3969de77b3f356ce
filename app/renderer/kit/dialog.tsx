import { Dialog as Radix } from "radix-ui";
import type { FormEvent, ReactElement, ReactNode } from "react";
import { Button } from "./controls.tsx";

interface FrameProps {
  title: string;
  onClose(): void;
  children: ReactNode;
}

/** Not modal, and below the top bar: the kill switch must stay within reach. */
export function DialogFrame({
  title,
  onClose,
  children,
  bare,
  large,
}: FrameProps & { bare?: boolean; large?: boolean }): ReactElement {
  return (
    <Radix.Root open modal={false} onOpenChange={onClose}>
      <Radix.Portal>
        <div className="overlay" />
        <Radix.Content
          className={large ? "dialog large stack" : "dialog stack"}
          style={bare ? { padding: 6 } : { gap: large ? 0 : 12 }}
          aria-describedby={undefined}
          onFocusOutside={(event) => event.preventDefault()}
        >
          <Radix.Title className={bare ? "offscreen" : undefined}>{title}</Radix.Title>
          {children}
        </Radix.Content>
      </Radix.Portal>
    </Radix.Root>
  );
}

interface DialogProps extends FrameProps {
  action: string;
  disabled?: boolean;
  danger?: boolean;
  /** The dialog stays open if this gives undefined, as a failed call does. */
  onSubmit(): Promise<unknown>;
}

export function Dialog({ action, disabled, danger, onSubmit, children, ...frame }: DialogProps): ReactElement {
  const submit = async (event: FormEvent): Promise<void> => {
    event.preventDefault();
    if ((await onSubmit()) !== undefined) frame.onClose();
  };
  return (
    <DialogFrame {...frame}>
      <form className="stack" style={{ gap: 12 }} onSubmit={submit}>
        {children}
        <div className="row" style={{ justifyContent: "end" }}>
          <Button onClick={frame.onClose}>Cancel</Button>
          <Button type="submit" look={danger ? "danger" : "primary"} disabled={disabled}>
            {action}
          </Button>
        </div>
      </form>
    </DialogFrame>
  );
}

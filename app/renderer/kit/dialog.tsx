import { Dialog as Radix } from "radix-ui";
import type { ReactElement, ReactNode } from "react";
import { Button } from "./controls.tsx";
import { useFocusBack } from "./focus.ts";
import { Form } from "./form.tsx";

interface FrameProps {
  title: string;
  onClose(): void;
  children: ReactNode;
}

/**
 * Not modal, and below the top bar: the kill switch must stay within reach. A stray click outside closes only a
 * `bare` one, which holds nothing to lose. Closing gives the keyboard's focus back.
 */
export function DialogFrame({
  title,
  onClose,
  children,
  bare,
  large,
}: FrameProps & { bare?: boolean; large?: boolean }): ReactElement {
  useFocusBack();
  return (
    <Radix.Root open modal={false} onOpenChange={onClose}>
      <Radix.Portal>
        {/* biome-ignore lint/a11y/noStaticElementInteractions: it only keeps the focus in the dialog. */}
        <div className="overlay" onMouseDown={(event) => event.preventDefault()} />
        <Radix.Content
          className={large ? "dialog large stack" : "dialog stack"}
          style={bare ? { padding: 6 } : { gap: large ? 0 : 12 }}
          aria-describedby={undefined}
          onPointerDownOutside={(event) => bare || event.preventDefault()}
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
  /** Why the action cannot be taken yet. It is shown beside the button. */
  whyNot?: string | false | null;
  danger?: boolean;
  /** The `discard` of the dialog's `useDraft`. Success and Cancel call it; Escape and leaving keep the draft. */
  discard?(): void;
  /** The dialog stays open if this gives undefined, as a failed call does. It cannot run twice at once. */
  onSubmit(): Promise<unknown>;
}

export function Dialog({
  action,
  disabled,
  whyNot,
  danger,
  discard,
  onSubmit,
  children,
  ...frame
}: DialogProps): ReactElement {
  const finish = (): void => {
    discard?.();
    frame.onClose();
  };
  const submit = async (): Promise<void> => {
    if (!disabled && !whyNot && (await onSubmit()) !== undefined) finish();
  };
  return (
    <DialogFrame {...frame}>
      <Form className="stack" style={{ gap: 12 }} onSubmit={submit}>
        {children}
        <div className="row">
          <span className="grow muted small">{whyNot}</span>
          <Button onClick={finish}>Cancel</Button>
          <Button type="submit" look={danger ? "danger" : "primary"} disabled={disabled} whyNot={whyNot}>
            {action}
          </Button>
        </div>
      </Form>
    </DialogFrame>
  );
}

import type { ComponentProps, ReactElement } from "react";
import { useAction } from "./action.ts";
import { Submitting } from "./controls.tsx";

/** A form that cannot be submitted twice. Its `type="submit"` button shows progress until `onSubmit` settles. */
export function Form({
  onSubmit,
  ...rest
}: Omit<ComponentProps<"form">, "onSubmit"> & { onSubmit(): unknown }): ReactElement {
  const { run, busy } = useAction(onSubmit);
  return (
    <Submitting value={busy}>
      <form
        {...rest}
        onSubmit={(event) => {
          event.preventDefault();
          // React passes an event from a dialog up to the form that opened it.
          event.stopPropagation();
          run();
        }}
      />
    </Submitting>
  );
}

import { type ComponentProps, type ReactElement, useRef } from "react";
import { Button } from "../kit/controls.tsx";
import { useSteady } from "./use-steady.ts";

/** For a row that acts at once, in a list that closes up: it takes no click just after it has moved. */
export function SteadyButton({ onClick, ...rest }: ComponentProps<typeof Button>): ReactElement {
  const button = useRef<HTMLButtonElement>(null);
  const { steady, now } = useSteady(button, null);
  return <Button ref={button} aria-disabled={!steady} onClick={(event) => now() && onClick?.(event)} {...rest} />;
}

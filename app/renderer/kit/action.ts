import { useRef, useState } from "react";

export interface Action<Args extends unknown[]> {
  /** Does nothing while an earlier press is still at work. */
  run(...args: Args): void;
  busy: boolean;
}

/** Work that cannot be started twice. `Button` and `Form` use it: have their handler return its promise. */
export function useAction<Args extends unknown[]>(work: ((...args: Args) => unknown) | undefined): Action<Args> {
  // A second press can arrive before the next render, so state alone would be too late.
  const working = useRef(false);
  const [busy, setBusy] = useState(false);
  const mark = (now: boolean): void => {
    working.current = now;
    setBusy(now);
  };
  const run = (...args: Args): void => {
    if (working.current) return;
    const result = work?.(...args);
    if (!(result instanceof Promise)) return;
    mark(true);
    void result.finally(() => mark(false));
  };
  return { run, busy };
}

/**
 * Makes a double click, or a held Enter, one press of any button. The second click often lands on something else,
 * which has moved under the pointer, so no one button can see it. A button with `data-repeats` takes every press.
 */
export function ignoreSecondPresses(): void {
  const within = ({ target }: Event, selector: string): boolean =>
    target instanceof Element && target.closest(selector) !== null;
  const ignore = (event: Event): void => {
    if (within(event, "[data-repeats]")) return;
    event.preventDefault();
    event.stopPropagation();
  };
  let beganOnButton = false;
  addEventListener(
    "click",
    (event) => {
      const onButton = within(event, "button, [role=menuitem], [cmdk-item]");
      if (event.detail === 1) beganOnButton = onButton;
      if (event.detail > 1 && (onButton || beganOnButton)) ignore(event);
    },
    true,
  );
  addEventListener(
    "keydown",
    (event) => event.repeat && event.key === "Enter" && within(event, "button, input") && ignore(event),
    true,
  );
}

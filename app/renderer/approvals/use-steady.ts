import { type RefObject, useEffect, useLayoutEffect, useRef, useState } from "react";

/** Longer than the gap in a double click. */
export const SETTLE_MS = 500;
const LOOK_MS = 100;

/** Where an element lies in the layout. Scrolling, which is the person's own doing, does not change it. */
function placeOf(element: Element | null | undefined): string {
  return element instanceof HTMLElement
    ? `${element.offsetLeft},${element.offsetTop} ${placeOf(element.offsetParent)}`
    : "";
}

/** Whether an element has stood still long enough that a click on it was meant for it. `now` looks afresh.
 * A change of `ownLayout` is a move that the person made themselves. */
export function useSteady(
  element: RefObject<HTMLElement | null>,
  ownLayout: unknown,
): { steady: boolean; now(): boolean } {
  const [steady, setSteady] = useState(false);
  const look = useRef((): boolean => false);
  const place = useRef("");
  // biome-ignore lint/correctness/useExhaustiveDependencies: it measures again whenever `ownLayout` changes.
  useLayoutEffect(() => {
    place.current = placeOf(element.current);
  }, [element, ownLayout]);
  useEffect(() => {
    let since = performance.now();
    look.current = () => {
      if (placeOf(element.current) !== place.current)
        [place.current, since] = [placeOf(element.current), performance.now()];
      const settled = performance.now() - since >= SETTLE_MS;
      setSteady(settled);
      return settled;
    };
    const timer = setInterval(() => look.current(), LOOK_MS);
    return () => clearInterval(timer);
  }, [element]);
  return { steady, now: () => look.current() };
}

import { type RefObject, useEffect, useEffectEvent } from "react";
import { SETTLE_MS } from "./use-steady.ts";

/** Calls `onSeen` once an element's first and last child have each stood in view for a moment. */
export function useSeen(element: RefObject<HTMLElement | null>, onSeen: () => void): void {
  const seen = useEffectEvent(onSeen);
  useEffect(() => {
    const unseen = new Set([element.current?.firstElementChild, element.current?.lastElementChild]);
    const timers = new Map<Element, ReturnType<typeof setTimeout>>();
    const observer = new IntersectionObserver((entries) => {
      for (const { target, isIntersecting } of entries) {
        clearTimeout(timers.get(target));
        const settle = (): unknown => unseen.delete(target) && unseen.size === 0 && seen();
        if (isIntersecting) timers.set(target, setTimeout(settle, SETTLE_MS));
      }
    });
    for (const end of unseen) if (end) observer.observe(end);
    return () => {
      observer.disconnect();
      for (const timer of timers.values()) clearTimeout(timer);
    };
  }, [element]);
}

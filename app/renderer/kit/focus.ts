import { useEffect, useState } from "react";

interface Opener {
  element: Element | null;
  /** From the nearest outwards, since the element may be gone by the time that it is wanted. */
  around: Element[];
}

/** Further out, a button with the same words belongs to something else, such as the next card. */
const NEAR = 3;

let lastOpener: Opener = { element: null, around: [] };

function currentOpener(): Opener {
  const element = document.activeElement;
  // One dialog that opens another hands on its own opener.
  if (element?.closest("[role=dialog]")) return lastOpener;
  const around: Element[] = [];
  for (let each = element?.parentElement; each && around.length < NEAR; each = each.parentElement) around.push(each);
  lastOpener = { element, around };
  return lastOpener;
}

function giveBack({ element, around }: Opener): void {
  if (document.activeElement !== document.body || !element) return;
  // A form often takes the place of its button, which is then made anew. An `id` finds it anywhere.
  const buttons = [...(around.find((each) => each.isConnected)?.querySelectorAll("button") ?? [])];
  const twin = document.getElementById(element.id) ?? buttons.find((each) => each.textContent === element.textContent);
  const heir = element.isConnected ? element : twin;
  if (heir instanceof HTMLElement) heir.focus({ preventScroll: true });
}

/** For a dialog or a form that opens in place: when it closes, the keyboard is back where it was. */
export function useFocusBack(): void {
  const [opener] = useState(currentOpener);
  useEffect(() => () => queueMicrotask(() => giveBack(opener)), [opener]);
}

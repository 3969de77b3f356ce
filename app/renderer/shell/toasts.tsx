import { X } from "lucide-react";
import type { ReactElement } from "react";
import { Button } from "../kit/controls.tsx";
import { Notice } from "../kit/marks.tsx";
import { Revealed } from "../kit/text.tsx";
import { dismissToast, useApp } from "./app-store.ts";

/** Dialogs float, so they are told how much room to leave. */
function publishHeight(strip: HTMLDivElement): () => void {
  const observer = new ResizeObserver(() => document.body.style.setProperty("--messages", `${strip.offsetHeight}px`));
  observer.observe(strip);
  return () => observer.disconnect();
}

/** Messages take room of their own below the screen, so that they cover no control. */
export function Toasts(): ReactElement {
  const toasts = useApp((store) => store.toasts);
  return (
    <div ref={publishHeight} className="toasts" aria-live="polite">
      {toasts.map(({ id, tone, message }) => (
        <Notice key={id} tone={tone}>
          <div className="row">
            <span className="grow prose">
              <Revealed text={message.slice(0, 1000)} />
            </span>
            <Button look="quiet" icon={X} aria-label="Dismiss" onClick={() => dismissToast(id)} />
          </div>
        </Notice>
      ))}
    </div>
  );
}

import { type FormEvent, type ReactElement, useState } from "react";
import type { RunView } from "../../../engine/ledger/folds/run-view.ts";
import { call } from "../bridge.ts";
import { Button } from "../kit/controls.tsx";
import { useStopped } from "../shell/app-store.ts";
import { goToRun } from "./run-store.ts";

/** A further request, for the agent of a finished run's last task. A batch has no one agent to ask. */
export function FollowUpBox({ view, continued }: { view: RunView; continued: boolean }): ReactElement | null {
  const [text, setText] = useState("");
  const [sending, setSending] = useState(false);
  const stopped = useStopped();
  const { run_id, source } = view.started;
  if (source !== "plan" || view.finished?.status !== "draft" || continued || Object.values(view.nodes).at(-1)?.batch)
    return null;
  const ready = text.trim() !== "" && !sending && !stopped;
  const send = async (event: FormEvent): Promise<void> => {
    event.preventDefault();
    if (!ready) return;
    setSending(true);
    const started = await call("followUp", { run_id, text });
    setSending(false);
    if (started) goToRun(started.run_id);
  };
  return (
    <form className="row note-box" onSubmit={send}>
      <input
        className="input grow"
        aria-label="A further request"
        placeholder="Ask for more. The agent goes on from here, under the same controls."
        maxLength={20_000}
        value={text}
        onChange={({ target }) => setText(target.value)}
      />
      <Button type="submit" disabled={!ready}>
        Follow up
      </Button>
    </form>
  );
}

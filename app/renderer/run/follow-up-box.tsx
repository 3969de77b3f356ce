import type { ReactElement } from "react";
import type { RunView } from "../../../engine/ledger/folds/run-view.ts";
import { call } from "../bridge.ts";
import { Button } from "../kit/controls.tsx";
import { Form } from "../kit/form.tsx";
import { useWhyStopped } from "../shell/app-store.ts";
import { useMessageDraft } from "./message-draft.ts";
import { goToRun } from "./run-store.ts";

/** A further request, for the agent of a finished run's last task. A batch has no one agent to ask. */
export function FollowUpBox({ view, continued }: { view: RunView; continued: boolean }): ReactElement | null {
  const stopped = useWhyStopped();
  const { run_id, source } = view.started;
  const [{ text }, setMessage, sent] = useMessageDraft(run_id);
  if (source !== "plan" || view.finished?.status !== "draft" || continued || Object.values(view.nodes).at(-1)?.batch)
    return null;
  const whyNot = stopped || (text.trim() === "" && "Type a request first.");
  const send = async (): Promise<void> => {
    const started = !whyNot && (await call("followUp", { run_id, text }));
    if (!started) return;
    sent();
    goToRun(started.run_id);
  };
  return (
    <Form className="row note-box" onSubmit={send}>
      <input
        className="input grow"
        aria-label="A further request"
        placeholder="Ask for more. The agent goes on from here, under the same controls."
        maxLength={20_000}
        value={text}
        onChange={({ target }) => setMessage({ text: target.value })}
      />
      <Button type="submit" whyNot={whyNot}>
        Follow up
      </Button>
    </Form>
  );
}

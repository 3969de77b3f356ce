import type { ReactElement } from "react";
import { currentBatch } from "../../../engine/ledger/folds/batch-view.ts";
import { call } from "../bridge.ts";
import { Button } from "../kit/controls.tsx";
import { Form } from "../kit/form.tsx";
import { useMessageDraft } from "./message-draft.ts";
import { useRun } from "./run-store.ts";

function taskAtWork(): string | undefined {
  const { view } = useRun.getState();
  return view?.current_node && !view.nodes[view.current_node]?.finished ? view.current_node : undefined;
}

/** A note is meant for the agent that was at work when the person began to type it. */
export function NoteBox({ run_id }: { run_id: string }): ReactElement {
  const [{ text, node_id }, setNote, sent] = useMessageDraft(run_id);
  const toBatch = useRun(({ view }) => view !== null && currentBatch(view) !== null);
  const whyNot = text.trim() === "" && "Type a note first.";
  const send = async (): Promise<void> => {
    if (!whyNot && (await call("steerRun", { run_id, command: { type: "note", text, node_id } })) === null) sent();
  };
  return (
    <Form className="row note-box" onSubmit={send}>
      <input
        className="input grow"
        aria-label="Note for the agent's next step"
        placeholder={toBatch ? "Note to every item, from now on" : "Note to the agent"}
        maxLength={4000}
        value={text}
        onChange={({ target }) => setNote({ text: target.value, node_id: text === "" ? taskAtWork() : node_id })}
      />
      <Button type="submit" whyNot={whyNot}>
        Send
      </Button>
    </Form>
  );
}

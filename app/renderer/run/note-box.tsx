import { type FormEvent, type ReactElement, useState } from "react";
import { currentBatch } from "../../../engine/ledger/folds/batch-view.ts";
import { call } from "../bridge.ts";
import { Button } from "../kit/controls.tsx";
import { useRun } from "./run-store.ts";

function taskAtWork(): string | undefined {
  const { view } = useRun.getState();
  return view?.current_node && !view.nodes[view.current_node]?.finished ? view.current_node : undefined;
}

/** A note is meant for the agent that was at work when the person began to type it. */
export function NoteBox({ run_id }: { run_id: string }): ReactElement {
  const [{ text, node_id }, setNote] = useState<{ text: string; node_id?: string }>({ text: "" });
  const toBatch = useRun(({ view }) => view !== null && currentBatch(view) !== null);
  const send = async (event: FormEvent): Promise<void> => {
    event.preventDefault();
    if (text.trim() && (await call("steerRun", { run_id, command: { type: "note", text, node_id } })) === null)
      setNote({ text: "" });
  };
  return (
    <form className="row note-box" onSubmit={send}>
      <input
        className="input grow"
        aria-label="Note for the agent's next step"
        placeholder={toBatch ? "Note to every item, from now on" : "Note to the agent"}
        maxLength={4000}
        value={text}
        onChange={({ target }) => setNote({ text: target.value, node_id: text === "" ? taskAtWork() : node_id })}
      />
      <Button type="submit" disabled={text.trim() === ""}>
        Send
      </Button>
    </form>
  );
}

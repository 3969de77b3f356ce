import { readDraft, useDraft } from "../kit/drafts.ts";

interface Message {
  text: string;
  /** The task that was at work when the person began to type. */
  node_id?: string;
}

const BLANK: Message = { text: "" };

/** What is being typed to a run's agent. A note that the run's end overtakes is found in the box for a follow-up. */
export function useMessageDraft(run_id: string): [message: Message, set: (message: Message) => void, sent: () => void] {
  const key = `message ${run_id}`;
  const [message, set, discard] = useDraft(key, BLANK);
  const sent = (): void => {
    // What was typed while it was on its way stays.
    const now = readDraft(key, BLANK);
    const rest = now.text.startsWith(message.text) ? now.text.slice(message.text.length) : now.text;
    if (rest === "") discard();
    else set({ ...now, text: rest });
  };
  return [message, set, sent];
}

import type { Carried, Message, ModelToolCall } from "../models/types.ts";
import type { Spend } from "../policy/budget/spend.ts";
import type { Notice } from "../policy/events.ts";
import type { StepResult } from "../sandbox/types.ts";

/** What an agent does. The events of one model turn or code step share an `item`. */
export type AgentEvent =
  | {
      kind: "model_called";
      step: number;
      model: string;
      /** Null after a leaf's first turn. */
      system: string | null;
      /** What was added to the conversation since the last reply. */
      messages: Message[];
      /** The notes among `messages`, each on its own. */
      notes?: string[];
      /** Set on a call that sums up older turns. It stands outside the conversation, as do a program's embeddings. */
      purpose?: "summary" | "embeddings";
      reserved: Spend;
    }
  | {
      kind: "model_replied";
      text: string;
      tool_calls: ModelToolCall[];
      carried?: Carried;
      cut_off: boolean;
      spend: Spend;
      ms: number;
    }
  | {
      kind: "model_failed" /** Given when the run's own controls ended the call. */;
      code?: string;
      message: string;
      suggested_action: string;
      text: string;
      spend: Spend;
      ms: number;
    }
  | { kind: "reply_unread"; step: number; told: string }
  | { kind: "code_started"; step: number; code: string }
  /** `told` is what the model reads next. */
  | { kind: "code_finished"; result: StepResult; told: string }
  /** Ends a code step that was killed, or turned down in step mode (in which case it never ran). */
  | { kind: "code_cancelled"; why: "killed" | "turned_down"; stdout: string; told: string }
  | Notice;

export interface EventSink<Event = AgentEvent> {
  newItem(): number;
  /** Queues an event, in order. */
  record(event: Event, item?: number): void;
  /** Resolves once this event and all before it are on disk. Rejects if they cannot be, or if the run was stopped. */
  commit(event: Event, item?: number): Promise<void>;
  /** Text that is still arriving, for a live view only. */
  stream(item: number, text: string): void;
}

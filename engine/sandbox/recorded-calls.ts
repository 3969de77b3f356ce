import { hash } from "node:crypto";
import type { CodeCall, CodeReply, StepOptions } from "./types.ts";

/** Of all the results that one agent's replay may need. A step whose results did not fit cannot be replayed. */
const MOST_KEPT_CHARS = 50_000_000;

type OnCall = NonNullable<StepOptions["onCall"]>;

export interface RecordedCall {
  digest: string;
  reply: CodeReply | null;
}

const digestOf = (call: CodeCall): string => hash("sha256", `${call.name} ${call.arguments}`);

/** Keeps what tools answered, so that a replay never calls one. */
export class RecordedCalls {
  #room = MOST_KEPT_CHARS;

  keeping(calls: RecordedCall[], onCall: OnCall): OnCall {
    return async (call) => {
      const reply = await onCall(call);
      if ("end" in reply) return reply;
      this.#room -= Object.values(reply).reduce((sum, part) => sum + part.length, 0);
      calls.push({ digest: digestOf(call), reply: this.#room < 0 ? null : reply });
      return reply;
    };
  }
}

/** Answers a replayed step, for as long as it makes the very calls that it made before. */
export function replayOf(calls: readonly RecordedCall[]): { onCall: OnCall; isComplete(): boolean } {
  let made = 0;
  return {
    async onCall(call) {
      const recorded = calls[made++];
      return (recorded?.digest === digestOf(call) && recorded.reply) || { end: "made another call than before" };
    },
    isComplete: () => made === calls.length,
  };
}

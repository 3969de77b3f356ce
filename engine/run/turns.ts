import type { Gate } from "../agent/gate.ts";
import { Halt } from "../core/halt.ts";
import type { Pause } from "../policy/approvals/steering.ts";
import type { ModelCall } from "../policy/budget/readings.ts";
import type { Lane } from "./lane.ts";
import type { Task } from "./task.ts";

export interface Turns extends Pick<Gate, "beginTurn" | "turnSent" | "admitRetry"> {
  /** As the gate's, with what a program's call may have of its own. */
  admitModelCall(
    item: number,
    inputTokens: number,
    maxOutputTokens: number,
    own?: Pick<ModelCall, "model" | "leastOutputTokens">,
  ): Promise<number | null>;
}

/** While the run is paused, each request to the model takes one Step, and no Step lets two through. */
export function turnsFor(run: Lane, { leaf, controls }: Task, givenUp?: AbortSignal): Turns {
  const { steering } = run;
  let steppedIn: Pause | null = null;
  let notesSeen = 0;
  const step = async (turn: number): Promise<void> => {
    const why = await steering.step(
      leaf,
      { type: "model", step: turn },
      run.item ? "This item fails." : "The run ends, blocked.",
      givenUp,
    );
    givenUp?.throwIfAborted();
    if (why !== null)
      throw new Halt("G6_E_APPROVAL_REJECTED", `The next turn was ${why}`, "Continue the run to go on.");
  };
  return {
    async beginTurn(turn) {
      if (steering.holds(steppedIn)) {
        await step(turn);
        steppedIn = steering.pause;
      }
      notesSeen = steering.notes.length;
      return [...steering.notes];
    },
    async admitModelCall(item, inputTokens, maxOutputTokens, own) {
      const room = await controls.admit("llm_call", { model: { item, inputTokens, maxOutputTokens, ...own } });
      if (steering.holds(steppedIn) || steering.notes.length !== notesSeen)
        return controls.release(item).then(() => null);
      steppedIn = null;
      return room;
    },
    turnSent: () => void steering.takeNotes(notesSeen),
    async admitRetry(turn) {
      await run.readStop();
      await step(turn);
    },
  };
}

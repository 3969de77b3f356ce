import { isDeepStrictEqual } from "node:util";
import type { ModelReply } from "../models/types.ts";
import type { ToolCall } from "../policy/approvals/requests.ts";
import type { Spend } from "../policy/budget/spend.ts";
import type { CallResult } from "../policy/gate/call-request.ts";
import type { StepResult } from "../sandbox/types.ts";

export interface PastCall {
  call: ToolCall;
  /** As a person last edited it. */
  edited?: ToolCall;
  started: boolean;
  /** Null for a call that was cut short before it could start. */
  result: CallResult | null;
}

/** One reply of the model, and all that came of it. */
export interface PastTurn {
  step: number;
  /** What was added just before it, besides results. */
  notes: string[];
  reply: ModelReply & { spend: Spend };
  room: number;
  calls: PastCall[];
  /** A restricted step that ended. `result` is null for one that a person turned down. */
  code?: { result: StepResult | null; told: string };
  /** What the model read in answer to its answer: a review's reason, or a further request. */
  sentBack?: string;
}

/** A task's conversation, as the ledger has it. */
export interface Transcript {
  model: string;
  opening: { system: string; task: string } | null;
  turns: PastTurn[];
  /** Each was asked for after the turn with this `step`. */
  summaries: { step: number; text: string }[];
}

const isCallOf = ({ call }: PastCall, tool: string, args: ToolCall["arguments"]): boolean =>
  call.tool === tool && isDeepStrictEqual(call.arguments, JSON.parse(JSON.stringify(args)));

const LOST: CallResult = {
  status: "unknown",
  code: "G6_E_OUTCOME_UNKNOWN",
  told: "[G6_E_OUTCOME_UNKNOWN] unknown: The call was cut short, and may or may not have happened.",
};

function withoutCarried(turn: PastTurn): PastTurn {
  const { carried: _carried, tool_calls, ...reply } = turn.reply;
  return { ...turn, reply: { ...reply, tool_calls: tool_calls.map(({ extra_content: _extra, ...call }) => call) } };
}

/**
 * Takes a loop through the turns that it has had already, with the recorded replies and results in place of the model
 * and the tools. The loop so arrives where it was, in the state that it had. Only the last turn can have work left.
 */
export class Replay {
  readonly opening: Transcript["opening"];
  readonly #turns: PastTurn[];
  readonly #summaries: Transcript["summaries"];
  /** The turn that the loop is in, with the calls that it has yet to come to. Null once the model has been asked anew. */
  turn: PastTurn | null = null;

  /** Another model gets its own prompt, and nothing that the first one's provider wanted back. */
  constructor(transcript?: Transcript, model?: string) {
    const { turns = [], summaries = [], opening = null } = transcript ?? {};
    const same = transcript?.model === model;
    this.opening = same ? opening : null;
    this.#turns = same ? [...turns] : turns.map(withoutCarried);
    this.#summaries = [...summaries];
  }

  get hasTurns(): boolean {
    return this.#turns.length > 0;
  }

  /** Whether all of this turn's work was done before, so that none of it may be done now. */
  get isOver(): boolean {
    return this.turn !== null && (this.hasTurns || this.turn.sentBack !== undefined);
  }

  nextTurn(): PastTurn | null {
    const turn = this.#turns.shift();
    this.turn = turn ? { ...turn, calls: [...turn.calls] } : null;
    return this.turn;
  }

  summaryAfter(step: number): string | undefined {
    const index = this.#summaries.findIndex((summary) => summary.step === step);
    return index < 0 ? undefined : this.#summaries.splice(index, 1)[0]?.text;
  }

  /** Whether a call from code is not the next one that the same step completed before. */
  strays(tool: string, args: ToolCall["arguments"]): boolean {
    const next = this.turn?.calls[0];
    if (!next?.result) return Boolean(this.turn?.code);
    return !isCallOf(next, tool, args);
  }

  /** What is on record of this call. With no `result`, it is still to be made. */
  take(tool: string, args: ToolCall["arguments"]): Pick<PastCall, "edited" | "result"> {
    const calls = this.turn?.calls ?? [];
    const index = calls.findIndex((past) => isCallOf(past, tool, args));
    const [past] = index < 0 ? [] : calls.splice(index, 1);
    return { edited: past?.edited, result: past?.result ?? (past?.started || this.isOver ? LOST : null) };
  }
}

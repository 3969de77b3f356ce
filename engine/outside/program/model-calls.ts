import { messageTokens } from "../../agent/history.ts";
import { Halt, refusalOf } from "../../core/halt.ts";
import { noteForAgent } from "../../policy/approvals/note.ts";
import { estimateTokens, measuredSpend, type Price, spendOf } from "../../policy/budget/spend.ts";
import type { Lane } from "../../run/lane.ts";
import type { Task } from "../../run/task.ts";
import { turnsFor } from "../../run/turns.ts";
import type { Turn, TurnEnd, TurnRequest } from "../gateway/oversight.ts";
import type { Route } from "./providers.ts";

interface OpenTurn {
  input: number;
  /** The most that its reply can be charged. */
  most: number;
  price: Price | null;
  began: number;
  streamed: string;
  isAnswer: boolean;
}

/** A program's model calls: each is admitted, reserved, recorded and charged as our own are. */
export class ModelCalls {
  /** The model's last words. */
  lastText = "";
  readonly #run: Lane;
  readonly #task: Task;
  readonly #open = new Map<number, OpenTurn>();
  /** Calls are admitted one at a time, so that each sees what those before it have reserved, and a Step lets one through. */
  #queue: Promise<unknown> = Promise.resolve();
  #step = 0;

  constructor(run: Lane, task: Task) {
    this.#run = run;
    this.#task = task;
  }

  /** A refusal by the controls ends the task. `signal` aborts if the program gives the call up. */
  async begin(request: TurnRequest, route: Route, signal: AbortSignal): Promise<Turn> {
    const admitted = this.#queue.then(() => this.#admit(request, route, signal));
    this.#queue = admitted.catch(() => {});
    try {
      const turn = await admitted;
      await this.#run.flush();
      return turn;
    } catch (error) {
      if (error !== signal.reason) this.#run.halt(Halt.of(refusalOf(error)));
      throw error;
    }
  }

  text(item: number, text: string): void {
    const turn = this.#open.get(item);
    if (turn) turn.streamed += text;
    this.#run.stream(item, text);
  }

  end(item: number, end: TurnEnd): void {
    const turn = this.#open.get(item);
    if (!turn) return;
    this.#open.delete(item);
    const { input, most, price, streamed } = turn;
    const ms = performance.now() - turn.began;
    const usage = "failure" in end && !end.charged ? { input: 0, output: 0 } : end.usage;
    const { written = estimateTokens(streamed) } = end;
    const spend = usage ? measuredSpend(usage, price) : spendOf(input, Math.min(most, written), "estimated", price);
    if ("failure" in end) {
      const failed = { message: end.failure, suggested_action: "", text: streamed.toWellFormed() };
      this.#task.record({ kind: "model_failed", ...failed, spend, ms }, item);
      return;
    }
    const { text, calls: tool_calls, cut_off } = end;
    if (turn.isAnswer && text !== "") this.lastText = text;
    this.#task.record({ kind: "model_replied", text, tool_calls, cut_off, spend, ms }, item);
  }

  /** Charges the calls that were under way when the program ended. */
  close(why: string): void {
    for (const item of this.#open.keys()) this.end(item, { failure: why, charged: true, usage: null });
  }

  async #admit(request: TurnRequest, { upstream, price }: Route, signal: AbortSignal): Promise<Turn> {
    const { controls } = this.#task;
    const { api, wanted, least, system, takesNotes } = request;
    const turns = turnsFor(this.#run, this.#task, signal);
    const item = this.#run.newItem();
    const model = { name: upstream.model, price };
    for (const step = this.#step + 1; ; ) {
      signal.throwIfAborted();
      const waiting = await turns.beginTurn(step);
      const notes = takesNotes ? waiting.map(noteForAgent) : [];
      const input = notes.reduce((sum, text) => sum + messageTokens(text), request.input);
      const room = await turns.admitModelCall(item, input, wanted, { model, leastOutputTokens: least });
      if (room === null) continue;
      if (signal.aborted) await controls.release(item);
      signal.throwIfAborted();
      this.#step = step;
      const cap = controls.ceilings.some(({ unit }) => unit === "tokens" || unit === "usd") ? room : null;
      const isAnswer = api !== "embeddings";
      this.#task.record(
        {
          kind: "model_called",
          step,
          model: model.name,
          system,
          messages: [...request.messages, ...notes.map((text) => ({ role: "user", text }) as const)],
          ...(notes.length > 0 && { notes }),
          ...(!isAnswer && { purpose: "embeddings" }),
          reserved: spendOf(input, room, "estimated", price),
        },
        item,
      );
      if (takesNotes) turns.turnSent();
      const most = isAnswer ? (cap ?? Infinity) : 0;
      this.#open.set(item, { input, most, price, began: performance.now(), streamed: "", isAnswer });
      return { item, step, cap, notes };
    }
  }
}

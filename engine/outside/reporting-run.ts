import { costOf } from "../agent/spend.ts";
import type { Received, Results } from "../door/protocol.ts";
import type { EventBody } from "../ledger/events.ts";
import { Halt, type Refusal, refusalOf } from "../policy/halt.ts";
import { Breakpoints } from "../run/breakpoints.ts";
import { type Ceiling, leafCeilings, planCeilings, sharedCeilings } from "../run/ceilings.ts";
import { type Conclusion, concludeFromAnswer, concludeFromRefusal } from "../run/conclusion.ts";
import { type ControlsContext, LeafControls } from "../run/controls.ts";
import type { Leaf } from "../run/leaves.ts";
import type { Finished, LiveRun } from "../run/live-run.ts";
import { Meter } from "../run/meter.ts";
import { priceIn } from "../run/preparation.ts";
import type { Settings } from "../settings/schema.ts";

const UNCHECKED: Refusal = {
  code: "G6_E_GOAL_OBSERVATION_UNCHECKED",
  message: "The answer and the figures are the outside agent's own word.",
  suggested_action: "Read the answer before you rely on it.",
};

interface Current {
  leaf: Leaf;
  controls: LeafControls;
  ceilings: Ceiling[];
  stopWatching(): void;
}

/** A plan that someone else's loop executes, one leaf at a time, asking before each action. */
export class ReportingRun {
  readonly #run: LiveRun;
  readonly #leaves: ReadonlyMap<string, Leaf>;
  readonly #context: ControlsContext;
  /** Kinds of figure that an allowed action has made out of date. */
  readonly #owed = new Set<Ceiling["unit"]>();
  readonly #done = new Set<string>();
  #current: Current | null = null;
  #output = "";
  #queue: Promise<unknown> = Promise.resolve();
  #finished: Promise<Finished> | null = null;

  constructor(run: LiveRun, leaves: readonly Leaf[], settings: Settings) {
    this.#run = run;
    this.#leaves = new Map(leaves.map((leaf) => [leaf.node_id, leaf]));
    const breakpoints = new Breakpoints(run, [...this.#leaves.keys()]);
    this.#context = { run, meter: new Meter(), breakpoints, priceOf: (name) => priceIn(settings, name) };
    run.signal.addEventListener("abort", () => void this.#queue.then(() => this.#finish()), { once: true });
  }

  ask({ node, action, note }: Received<"ask">): Promise<Results["ask"]> {
    return this.#inTurn(node, async ({ leaf, controls, ceilings }) => {
      const unknown = ceilings.find(({ unit }) => this.#owed.has(unit));
      if (unknown) {
        const message = `${unknown.name} cannot be kept: the agent did not report what its last action used.`;
        throw new Halt(
          "G6_E_GOAL_GUARDRAIL_UNKNOWN",
          message,
          "Report usage after each action. Unknown is never a pass.",
        );
      }
      const demand = action === "llm_call" ? { unsizedCall: true } : { toolCalls: 1 };
      await controls.admit(action, demand);
      if (this.#run.steering.stepping) {
        const why = await this.#run.steering.step(leaf, {
          type: "tool",
          call: { call_id: "", tool: action, arguments: { note } },
        });
        if (why !== null) throw new Halt("G6_E_APPROVAL_REJECTED", `The next action was ${why}`);
        await controls.admit(action, demand);
      }
      if (action === "llm_call") this.#owed.add("tokens").add("usd");
      if (action === "file_write") this.#owed.add("bytes");
      this.#record({ kind: "turn_given", action, note });
      await this.#run.flush();
      return { notes: this.#run.steering.takeNotes() };
    });
  }

  report({
    node,
    input_tokens,
    output_tokens,
    cost_usd,
    disk_bytes,
    metrics,
    output,
  }: Received<"report">): Promise<null> {
    return this.#inTurn(node, async ({ controls }) => {
      const hasTokens = input_tokens !== undefined || output_tokens !== undefined;
      const tokens = { input_tokens: input_tokens ?? 0, output_tokens: output_tokens ?? 0 };
      const { name = "", price = null } = this.#run.start.model ?? {};
      if (hasTokens) this.#owed.delete("tokens");
      if (hasTokens || cost_usd !== undefined) this.#owed.delete("usd");
      if (disk_bytes !== undefined) this.#owed.delete("bytes");
      if (hasTokens || cost_usd !== undefined || disk_bytes !== undefined) {
        const cost = cost_usd ?? (hasTokens ? costOf(tokens.input_tokens, tokens.output_tokens, price) : 0);
        this.#record({
          kind: "usage_reported",
          model: name,
          spend: { ...tokens, basis: "reported", cost_usd: cost },
          disk_bytes: disk_bytes ?? 0,
        });
      }
      this.#context.meter.report(metrics);
      if (output === undefined) await controls.readAfterwards();
      else await this.#answer(output);
      await this.#run.flush();
      return null;
    });
  }

  async finish(error: string | undefined): Promise<Results["finish"]> {
    await this.#queue;
    if (error !== undefined) this.#run.halt(new Halt("G6_E_AGENT_FAILED", `The agent gave up: ${error}`));
    else if (!this.#run.signal.aborted) await this.#answer("").catch((halt: Halt) => this.#run.halt(halt));
    const left = this.#leaves.size - this.#done.size;
    if (left > 0)
      this.#run.halt(
        new Halt("G6_E_AGENT_NO_OUTCOME", `The agent finished with ${left} of ${this.#leaves.size} tasks not done.`),
      );
    const { status, code, message, suggested_action } = await this.#finish();
    return { status, code, message, suggested_action };
  }

  /** Messages are taken one at a time. A refusal ends the run, as it would one of our own. */
  #inTurn<T>(nodeId: string, work: (current: Current) => Promise<T>): Promise<T> {
    const result = this.#queue.then(async () => {
      this.#run.signal.throwIfAborted();
      const leaf = this.#leaves.get(nodeId);
      if (!leaf || this.#done.has(nodeId))
        throw new Halt("G6_E_GOAL_NODE_UNKNOWN", `${nodeId} is not an unfinished leaf of this plan.`);
      try {
        return await work(await this.#enter(leaf));
      } catch (error) {
        this.#run.halt(Halt.of(refusalOf(error)));
        throw this.#run.signal.reason;
      }
    });
    this.#queue = result.catch(() => {});
    return result;
  }

  async #enter(leaf: Leaf): Promise<Current> {
    if (this.#current?.leaf === leaf) return this.#current;
    await this.#answer("");
    const run = this.#run;
    // Its own loop has no AgentSpec unless the plan gives one, so the trusted policy alone limits its turns.
    const declared = run.start.plan.extras[leaf.agent_declared_by]?.agent;
    const asked = declared ?? { max_steps: Infinity, max_tool_calls: Infinity };
    const ceilings = [
      ...planCeilings(leaf.lineage),
      ...sharedCeilings(run.start),
      ...leafCeilings(run.start, asked, "calls"),
    ];
    const controls = new LeafControls(this.#context, leaf, ceilings);
    run.record(leaf.node_id, { kind: "node_started", agent_type: "outside", fingerprint: "", seed: null });
    this.#current = { leaf, controls, ceilings, stopWatching: controls.watchTime((halt) => run.halt(halt)) };
    // A leaf is held at its breakpoints even if the agent only ever reports on it.
    await controls.admit("llm_call");
    return this.#current;
  }

  async #answer(output: string): Promise<void> {
    if (!this.#current) return;
    const conclusion = concludeFromAnswer(output, this.#current.leaf.checks, UNCHECKED);
    this.#output = conclusion.output;
    this.#context.meter.readAnswer(conclusion.output);
    await this.#current.controls.readAfterwards();
    this.#leave(conclusion);
    if (conclusion.status !== "draft") throw Halt.of(conclusion);
  }

  #leave(conclusion: Conclusion): void {
    if (!this.#current) return;
    const { leaf, controls, stopWatching } = this.#current;
    stopWatching();
    this.#record({ kind: "node_finished", ...conclusion, fingerprint: "", kept_from: null, usage: controls.usage() });
    this.#done.add(leaf.node_id);
    this.#current = null;
  }

  #record(body: EventBody): void {
    this.#current?.controls.observe(body);
    this.#run.record(this.#current?.leaf.node_id ?? null, body);
  }

  #finish(): Promise<Finished> {
    if (this.#finished) return this.#finished;
    const { aborted, reason } = this.#run.signal;
    const conclusion = aborted
      ? concludeFromRefusal(refusalOf(reason))
      : concludeFromAnswer(this.#output, [], UNCHECKED);
    this.#leave(conclusion);
    const usage = this.#context.meter.under("root");
    const unreported = this.#owed.has("tokens")
      ? ({ tokens_basis: "unknown", cost_usd: null } as const)
      : ({ tokens_basis: "reported" } as const);
    this.#finished = this.#run.finish({ ...conclusion, usage: { ...usage, ...unreported } });
    return this.#finished;
  }
}

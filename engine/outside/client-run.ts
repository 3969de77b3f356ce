import { resolve } from "node:path";
import { Halt, type Refusal, refusalOf } from "../core/halt.ts";
import { isAnswerCheck } from "../goal/checks.ts";
import type { Leaf } from "../plan/leaves.ts";
import { type Ceiling, leafCeilings, planCeilings, sharedCeilings } from "../policy/budget/ceilings.ts";
import { UNKNOWN_SPEND } from "../policy/budget/gauge.ts";
import { costOf } from "../policy/budget/spend.ts";
import type { Admission } from "../policy/gate/admit.ts";
import { concludeFromAnswer, concludeFromRefusal } from "../run/conclusion.ts";
import { askConsent } from "../run/consent.ts";
import type { Finished, LiveRun } from "../run/live-run.ts";
import { Task } from "../run/task.ts";
import { profileOfOutside } from "../tools/outside-tools.ts";
import { placeOf } from "./place.ts";
import { reportedResult } from "./results.ts";
import type { Received, Results } from "./socket/protocol.ts";

const UNCHECKED: Refusal = {
  code: "G6_E_GOAL_OBSERVATION_UNCHECKED",
  message: "The answer and the figures are the outside agent's own word.",
  suggested_action: "Read the answer before you rely on it.",
};

const ENDS_THE_RUN = "The run ends, blocked, with your reason.";

/** A plan that someone else's loop executes, one leaf at a time, asking before each action. */
export class ClientRun {
  readonly #run: LiveRun;
  readonly #leaves: ReadonlyMap<string, Leaf>;
  /** Kinds of figure that an allowed action has made out of date. */
  readonly #owed = new Set<Ceiling["unit"]>();
  readonly #begun = new Set<string>();
  readonly #calls: Admission[] = [];
  #task: Task | null = null;
  #output = "";
  #queue: Promise<unknown> = Promise.resolve();
  #finished: Promise<Finished> | null = null;
  /** Whether a call that still runs was running beside another when a result came. */
  #overlapped = false;

  constructor(run: LiveRun, leaves: readonly Leaf[]) {
    this.#run = run;
    this.#leaves = new Map(leaves.map((leaf) => [leaf.node_id, leaf]));
    run.signal.addEventListener("abort", () => void this.#queue.then(() => this.#finish()), { once: true });
  }

  async ask(message: Received<"ask">): Promise<Results["ask"]> {
    const { node, action, note, tool } = message;
    const reply = await this.#inTurn(node, async (task) => {
      const unknown = task.controls.ceilings.find(({ unit }) => this.#owed.has(unit));
      if (unknown) {
        const message = `${unknown.name} cannot be kept: the agent did not report what its last action used.`;
        const advice = "Report usage after each action. Unknown is never a pass.";
        throw new Halt("G6_E_GOAL_GUARDRAIL_UNKNOWN", message, advice);
      }
      const refusal =
        tool === undefined ? await this.#admitAction(task, action, note) : await this.#admitCall(task, tool, message);
      if (refusal) return refusal;
      if (action === "file_write") this.#owed.add("bytes");
      return { notes: this.#run.steering.takeNotes() };
    });
    // The gate's refusal is for that one call, and the run goes on.
    if (reply instanceof Halt) throw reply;
    return reply;
  }

  report(report: Received<"report">): Promise<null> {
    const { node, input_tokens, output_tokens, cost_usd, disk_bytes, metrics, output, result } = report;
    return this.#inTurn(node, async (task) => {
      if (result) this.#finishCall(result);
      const hasTokens = input_tokens !== undefined || output_tokens !== undefined;
      const tokens = { input_tokens: input_tokens ?? 0, output_tokens: output_tokens ?? 0 };
      const { name = "", price = null } = this.#run.start.model ?? {};
      if (hasTokens) this.#owed.delete("tokens");
      if (hasTokens || cost_usd !== undefined) this.#owed.delete("usd");
      if (disk_bytes !== undefined) this.#owed.delete("bytes");
      if (hasTokens || cost_usd !== undefined || disk_bytes !== undefined) {
        const counted = { input: tokens.input_tokens, output: tokens.output_tokens };
        const cost = cost_usd ?? (hasTokens ? costOf(counted, price) : 0);
        const spend = { ...tokens, basis: "reported", cost_usd: cost } as const;
        task.record({ kind: "usage_reported", model: name, spend, disk_bytes: disk_bytes ?? 0 });
      }
      this.#run.meter.report(metrics);
      if (output === undefined) await task.controls.readAgain();
      else await this.#answer(output);
      await this.#run.flush();
      return null;
    });
  }

  async finish(error: string | undefined): Promise<Results["finish"]> {
    await this.#queue;
    const run = this.#run;
    if (error !== undefined) run.halt(new Halt("G6_E_AGENT_FAILED", `The agent gave up: ${error}`));
    else await this.#answer("").catch((halt: Halt) => run.halt(halt));
    const { size } = this.#leaves;
    const left = size - this.#begun.size;
    if (left > 0)
      run.halt(new Halt("G6_E_AGENT_NO_OUTCOME", `The agent finished with ${left} of ${size} tasks not done.`));
    const { status, code, message, suggested_action } = await this.#finish();
    return { status, code, message, suggested_action };
  }

  #finishCall(result: NonNullable<Received<"report">["result"]>): void {
    const running = this.#calls.filter(({ state }) => state === "running");
    // Among parallel calls the failure may be another's, and a payment that counts as failed can be made again.
    const unsure = this.#overlapped || running.length > 1;
    this.#overlapped = running.length > 1;
    const status = unsure && result.status === "failed" ? "unknown" : result.status;
    running.at(-1)?.finish(reportedResult({ ...result, status }));
  }

  async #admitAction(task: Task, action: string, note: string): Promise<null> {
    const demand = action === "llm_call" ? { unsizedCall: true } : { toolCalls: 1 };
    const next = { type: "tool", call: { call_id: "", tool: action, arguments: { note } } } as const;
    const why = await task.admit(action, demand, next, ENDS_THE_RUN);
    if (why !== null) throw new Halt("G6_E_APPROVAL_REJECTED", `The next action was ${why}`);
    if (action === "llm_call") this.#owed.add("tokens").add("usd");
    task.record({ kind: "turn_given", action, note });
    await this.#run.flush();
    return null;
  }

  async #admitCall(
    task: Task,
    name: string,
    { action, arguments: args = {}, cwd }: Received<"ask">,
  ): Promise<Halt | null> {
    const { agent } = task.leaf;
    const declared = agent.tools.find((spec) => spec.name === name);
    const profile = profileOfOutside({ source: "library", tool: name, arguments: args, declared }, this.#run.settings);
    // A plan that declares tools binds the loop to them and to its permissions, as it would our own agent.
    const permissions = agent.tools.length > 0 ? agent.permissions : null;
    const folder = cwd !== undefined && permissions?.workspace ? resolve(cwd, permissions.workspace) : cwd;
    const place = folder === undefined ? { folder: null, roots: [] } : placeOf(folder, profile);
    const call = { call_id: String(this.#calls.length + 1), tool: name, arguments: args };
    const request = {
      call,
      tool: permissions && !declared ? null : profile,
      action,
      ifRejected: { step: ENDS_THE_RUN },
    };
    const admission = task.openCall(request, { ...place, permissions });
    this.#calls.push(admission);
    const admitted = await admission.proceed();
    if (admitted.verdict === "run") return null;
    const refusal = new Halt(admitted.code, admitted.reason, "Do not make this call. The run goes on.");
    if (admitted.at_pause) throw new Halt(admitted.code, admitted.reason);
    return refusal;
  }

  /** Messages are taken one at a time. A refusal ends the run, as it would one of our own. */
  #inTurn<T>(nodeId: string, work: (task: Task) => Promise<T>): Promise<T> {
    const result = this.#queue.then(async () => {
      this.#run.signal.throwIfAborted();
      const leaf = this.#leaves.get(nodeId);
      const current = this.#task?.leaf === leaf ? this.#task : null;
      if (!leaf || (!current && this.#begun.has(nodeId)))
        throw new Halt("G6_E_GOAL_NODE_UNKNOWN", `${nodeId} is not an unfinished leaf of this plan.`);
      try {
        return await work(current ?? (await this.#begin(leaf)));
      } catch (error) {
        this.#run.halt(Halt.of(refusalOf(error)));
        throw this.#run.signal.reason;
      }
    });
    this.#queue = result.catch(() => {});
    return result;
  }

  async #begin(leaf: Leaf): Promise<Task> {
    await this.#answer("");
    if (leaf.batch || leaf.reviewed_as || !leaf.checks.every(isAnswerCheck)) {
      const message = "A batch, a review, and a check of a file or a command, need one of Holdpoint's own agents.";
      throw new Halt("G6_E_INPUT_VALIDATION", message, "Take them out of the plan, or use a breakpoint.");
    }
    if (this.#begun.size === 0) await askConsent(this.#run, null, []);
    const { plan, policy } = this.#run.start;
    // Its own loop has no AgentSpec unless the plan gives one, so the trusted policy alone limits its turns.
    const asked = plan.extras[leaf.agent_declared_by]?.agent ?? { max_steps: Infinity, max_tool_calls: Infinity };
    const ceilings = [
      ...planCeilings(leaf.lineage),
      ...sharedCeilings(policy),
      ...leafCeilings(policy, asked, "calls"),
    ];
    this.#begun.add(leaf.node_id);
    this.#task = new Task(this.#run, leaf, { ceilings });
    // A leaf is held at its breakpoints even if the agent only ever reports on it.
    await this.#task.begin();
    return this.#task;
  }

  async #answer(output: string): Promise<void> {
    const conclusion = await this.#task?.answer(output, UNCHECKED);
    if (!conclusion) return;
    this.#task = null;
    this.#output = conclusion.output;
    if (conclusion.status !== "draft") throw Halt.of(conclusion);
  }

  #finish(): Promise<Finished> {
    const finish = async (): Promise<Finished> => {
      await this.#task?.abandon();
      const { signal, meter } = this.#run;
      meter.charge("root", this.#owed.has("tokens") ? UNKNOWN_SPEND : { tokens_basis: "reported" });
      return this.#run.finish(
        signal.aborted
          ? concludeFromRefusal(refusalOf(signal.reason))
          : concludeFromAnswer(this.#output, [], UNCHECKED),
      );
    };
    this.#finished ??= finish();
    return this.#finished;
  }
}

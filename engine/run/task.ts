import { Replay } from "../agent/replay.ts";
import { type Refusal, refusalOf } from "../core/halt.ts";
import type { CheckResult } from "../goal/checks.ts";
import type { EventBody, EventOf } from "../ledger/events.ts";
import { countCalls, NO_CALLS } from "../ledger/folds/calls.ts";
import { usageIn } from "../ledger/folds/usage.ts";
import type { Leaf } from "../plan/leaves.ts";
import type { NextAction } from "../policy/approvals/requests.ts";
import type { Pause } from "../policy/approvals/steering.ts";
import type { Ceiling } from "../policy/budget/ceilings.ts";
import { LeafControls } from "../policy/budget/controls.ts";
import type { Demand } from "../policy/budget/room.ts";
import { Admission } from "../policy/gate/admit.ts";
import type { CallRequest, GateContext } from "../policy/gate/call-request.ts";
import type { CallSite } from "../policy/gate/facts.ts";
import { LIMITS } from "../sandbox/rules.ts";
import { reportMetrics } from "./answers/reader.ts";
import { priceOfEarlierCalls } from "./choose-model.ts";
import { type Conclusion, concludeFromAnswer, concludeFromRefusal, judgeAnswer, type WorkJudge } from "./conclusion.ts";
import type { Past } from "./continuing/past.ts";
import type { Lane } from "./lane.ts";
import { provenanceOf } from "./provenance.ts";

export interface TaskOptions extends Partial<Pick<EventOf<"node_started">, "agent_type" | "fingerprint" | "seed">> {
  ceilings: readonly Ceiling[];
  /** The real folder that it works in. */
  workspace?: string | null;
  /** Where it goes on from, if it does not start afresh. */
  past?: Past;
  /** What the model reads next, when that is a further request. */
  follow_up?: string;
}

function controlsFor(run: Lane, leaf: Leaf, ceilings: readonly Ceiling[]): LeafControls {
  const { plan, plan_key, model, source } = run.start;
  const context = {
    run,
    raises: run.raises,
    meter: run.meter,
    breakpoints: run.breakpoints,
    store: run.ledger,
    plan: { ...plan, key: plan_key },
    model,
    reported: source !== "plan" && source !== "gateway",
    priceOf: (name: string) => priceOfEarlierCalls(run.settings, name),
  };
  return new LeafControls(context, leaf, ceilings);
}

/** The lifecycle of one leaf, whoever executes it: start, ask before each action, and end with an answer or without. */
export class Task {
  readonly leaf: Leaf;
  readonly controls: LeafControls;
  readonly replay: Replay;
  readonly #run: Lane;
  readonly #identity: { fingerprint: string; workspace?: string | null };
  readonly #gate: GateContext;
  readonly #openCalls = new Set<Admission>();
  #calls = NO_CALLS;
  #stopTimer = (): void => {};

  constructor(run: Lane, leaf: Leaf, options: TaskOptions) {
    const { ceilings, agent_type = "outside", fingerprint = "", seed = null, workspace, past, follow_up } = options;
    this.leaf = leaf;
    this.controls = controlsFor(run, leaf, ceilings);
    this.#run = run;
    this.#identity = { fingerprint, workspace };
    this.#gate = {
      run,
      task: leaf,
      controls: this.controls,
      store: run.ledger,
      continues: run.continues,
      rules: run.rules.at(leaf.node_id),
      doneBefore: run.doneBefore?.bind(run),
      provenanceOf: (call, effect) => provenanceOf(run, leaf, call, effect),
      record: (event, item) => this.record(event, item),
    };
    run.task = this;
    run.steering.beginTask(leaf.node_id);
    this.replay = new Replay(past, run.start.model?.name);
    this.controls.before = past?.usage ?? this.controls.before;
    for (const path of past?.files ?? []) this.controls.filesChanged.add(path);
    run.breakpoints.leaveBehind(past?.passed ?? []);
    const resumes = past && { run_id: past.run_id, turns: past.turns.length, calls: past.calls, follow_up };
    this.record({ kind: "node_started", agent_type, fingerprint, seed, workspace, resumes });
  }

  /** Returns once the leaf's guardrails and breakpoints let it start. From then on, a time ceiling ends the run. */
  async begin(): Promise<void> {
    await this.watchTime();
    await this.controls.admit("llm_call");
  }

  /** For a batch, which has no `begin` as each of its items does. */
  async watchTime(): Promise<void> {
    await this.controls.askForTime();
    this.#stopTimer = this.controls.watchTime();
  }

  /** Records an event under this leaf, and charges what it used. */
  record(body: EventBody, item?: number | null): void {
    const usage = usageIn(body);
    if (usage) this.controls.charge(usage);
    if (item && (body.kind === "model_replied" || body.kind === "model_failed")) this.#run.meter.release(item);
    this.#calls = countCalls(this.#calls, body);
    this.#run.record(this.leaf.node_id, body, item);
  }

  warn(message: string): void {
    this.record({ kind: "notice", level: "warning", message });
  }

  /** Takes an action that is no tool call past the controls and a pause. Returns null, or why a person turned it down. */
  async admit(
    action: string,
    demand: Omit<Demand, "model">,
    next: NextAction,
    ifRejected: string,
  ): Promise<string | null> {
    const { steering } = this.#run;
    // Ceilings can fill while a person thinks, and the run can be paused while it waits for a ceiling.
    for (let steppedIn: Pause | null = null; ; steppedIn = steering.pause) {
      await this.controls.admit(action, demand);
      if (!steering.holds(steppedIn)) return null;
      const why = await steering.step(this.leaf, next, ifRejected);
      if (why !== null) return why;
    }
  }

  /** Puts a tool call on record, for its caller to take through the gate. */
  openCall(
    request: Omit<CallRequest, "site">,
    place: Pick<CallSite, "folder" | "permissions"> & Partial<CallSite>,
  ): Admission {
    const { start, dataFolder } = this.#run;
    const site = { source: start.source, dataFolder, allowed_tools: start.policy.allowed_tools, ...place };
    const admission = new Admission(this.#gate, { ...request, site });
    for (const each of this.#openCalls) if (each.state === "finished") this.#openCalls.delete(each);
    this.#openCalls.add(admission);
    return admission;
  }

  /** Ends the task with an outside agent's answer, which its checks judge. If this throws, the task has not ended. */
  async answer(answer: string, asDraft?: Refusal): Promise<Conclusion> {
    const unseen: WorkJudge = async () => ({
      passed: false,
      reason: "Holdpoint does not see an outside agent's workspace",
    });
    return this.conclude(concludeFromAnswer(answer, await this.judge(answer, unseen), asDraft));
  }

  judge(answer: string, judgeWork: WorkJudge): Promise<CheckResult[]> {
    this.#run.signal.throwIfAborted();
    if (answer.length > LIMITS.answer_chars) this.warn(`The answer was cut at ${LIMITS.answer_chars} characters.`);
    return judgeAnswer(answer, this.leaf.checks, this.#run.signal, judgeWork);
  }

  /** Ends the task with an answer that has been judged. If this throws, the task has not ended. */
  async conclude(conclusion: Conclusion): Promise<Conclusion> {
    this.#run.signal.throwIfAborted();
    await reportMetrics(conclusion.output, this.#run.meter, this.#run.signal);
    await this.#closeCalls();
    await this.controls.readAgain();
    return this.#end(conclusion);
  }

  /** Ends the task with no answer. Why the run was halted, if it was, outranks `error`. */
  async abandon(error?: unknown, status?: Conclusion["status"]): Promise<Conclusion> {
    const { signal } = this.#run;
    await this.#closeCalls();
    // Work that was cut short leaves its gauges in mid-action. A ledger that has failed is reported by the run's end.
    await (signal.aborted ? this.controls.readAgain() : this.controls.readIfStale()).catch(() => {});
    const conclusion = concludeFromRefusal(refusalOf(signal.reason ?? error));
    return this.#end({ ...conclusion, status: status ?? conclusion.status });
  }

  async #closeCalls(): Promise<void> {
    await Promise.all([...this.#openCalls].map((admission) => admission.close(this.#run.signal.reason)));
  }

  #end(conclusion: Conclusion): Conclusion {
    this.#stopTimer();
    this.#run.steering.endTask();
    this.#run.task = null;
    const own = { ...this.#identity, kept_from: null, usage: this.controls.usage(), calls: this.#calls };
    this.record({ kind: "node_finished", ...conclusion, ...own });
    return conclusion;
  }
}

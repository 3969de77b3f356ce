import { messageOf } from "../../core/halt.ts";
import { declined } from "../approvals/requests.ts";
import type { Pause } from "../approvals/steering.ts";
import { fixedRefusal, isDefaultHold } from "./built-in.ts";
import { CallRecord } from "./call-record.ts";
import type { Admitted, Refused } from "./call-request.ts";
import { cardFor, outcomesOf, stateOf } from "./card.ts";
import { type Consent, groundOf, stands, watchRules } from "./consent.ts";
import { gateFailure, isOutwardCall } from "./decide.ts";
import { actionsOf, gravestEffect } from "./effects.ts";
import { allPaths, type CallFacts, gatherFacts, type ToolProfile } from "./facts.ts";
import { type CallStore, repeats } from "./history.ts";
import { type Judged, judge, type Unjudged } from "./judge.ts";
import type { RuleSet } from "./rules.ts";

/**
 * The one way of every tool call: gather its facts, decide, ask a person if it is held, judge again, record, and let
 * it run.
 */
export class Admission extends CallRecord {
  /** A card that is open. It gives a refusal, or null to judge the call again. */
  #waiting: Promise<Refused | null> | null = null;
  #consent: Consent | null = null;
  /** The pause in which a person has seen it, and which need not show it again. */
  #shownIn: Pause | null = null;

  /**
   * Resolves once the call's start is on disk, or it is refused. With `patience`, it gives null if that ends while a
   * card is open; the card stays, and calling again takes its answer. It throws, with the result recorded, when the
   * task may not go on.
   */
  proceed(): Promise<Admitted>;
  proceed(patience: Promise<unknown> | undefined): Promise<Admitted | null>;
  async proceed(patience?: Promise<unknown>): Promise<Admitted | null> {
    try {
      // Files, ceilings and rules can change while a person thinks, so every wait leads back to a fresh judgement.
      for (;;) {
        if (this.#waiting) {
          const answered = await Promise.race([
            this.#waiting,
            ...(patience ? [patience.then(() => "later" as const)] : []),
          ]);
          if (answered === "later") return null;
          this.#waiting = null;
          if (answered) return answered;
        }
        this.context.run.signal.throwIfAborted();
        if (this.request.signal?.aborted)
          return this.refuse("cancelled", "G6_E_APPROVAL_REJECTED", "The call was given up.");
        const admitted = await this.#attempt();
        if (admitted) return admitted;
      }
    } catch (error) {
      this.giveUp(error);
      throw error;
    }
  }

  /** For the end of the task: a call that started and has no result is of unknown outcome. */
  async close(why: unknown): Promise<void> {
    await this.#waiting?.catch(() => {});
    this.abandon(why);
  }

  /** Null when the call must be judged again, which may be after a wait. */
  async #attempt(): Promise<Admitted | null> {
    const { run, task, controls } = this.context;
    const { tool, action, signal, ifRejected, handOver } = this.request;
    const judged = await this.#judge();
    const { judgement } = judged;
    const { facts } = judged;
    if (facts && judgement.code === "G6_E_AGENT_TOOL_LIMIT" && (await controls.askForCall(...demandOf(facts))))
      return null;
    this.recordDecision(judged);
    if (!tool || !judged.facts || judgement.verdict === "refused")
      return this.refuse("refused", judgement.code, judgement.reason);

    const { identity } = judged.query;
    const before = identity && this.context.doneBefore?.(this.call.tool, (earlier) => repeats(identity, earlier));
    if (typeof before === "string") {
      const reason = "This call was completed in an earlier attempt, so it was not made again.";
      return {
        ...this.finish({ status: "ok", code: "G6_E_AGENT_HELD_ALREADY_DONE", told: `[${reason}]\n${before}` }),
        verdict: "refused",
        reason,
      };
    }

    if (run.breakpoints.holds(task.node_id))
      return this.#wait(() =>
        run.breakpoints.pass(task, [], { signal, if_rejected: ifRejected?.breakpoint }).then(() => null),
      );
    const waits = run.clock.waits;
    const diskBytes = tool.bytesToWrite?.(this.call.arguments);
    const actions = new Set([...(action ? [action] : []), ...actionsOf(tool.facts)]);
    for (const each of actions) await controls.admit(each, { diskBytes });
    if (run.clock.waits !== waits) return null;

    const consent = this.#consent;
    const changed = consent !== null && consent.state !== stateOf(judged);
    const held = judgement.verdict === "hold" && !(consent && stands(consent, judged));
    const granted = held && isDefaultHold(judgement) && run.approvals.hasGrant(task.node_id, this.call.tool);
    if (changed || (held && !granted && !handOver)) return this.#wait(() => this.#ask(tool, judged, changed));
    if (run.steering.holds(this.#shownIn)) return this.#wait(() => this.#step());
    return this.#start(judged, granted);
  }

  async #judge(): Promise<Judged | Unjudged> {
    const { run, store, continues } = this.context;
    const { tool, site, keeper } = this.request;
    const { call, item } = this;
    let facts: CallFacts;
    let rules: RuleSet;
    try {
      rules = this.context.rules();
      facts = gatherFacts(call, tool, site);
    } catch (error) {
      return { judgement: gateFailure(messageOf(error)), facts: undefined, digest: "" };
    }
    const gathered = { ...facts, ceiling: this.#ceiling(facts) };
    if (keeper && !fixedRefusal(call, gathered)) Object.assign(gathered, await keeper.look(gathered));
    const history: CallStore["callHistory"] = (query) => run.written().then(() => store.callHistory(query));
    return judge(call, tool, gathered, { run_id: run.id, item, continues, rules, history });
  }

  #ceiling(facts: CallFacts): string | null {
    if (this.request.check) return null;
    return this.context.controls.toolLimit(...demandOf(facts));
  }

  #wait(open: () => Promise<Refused | null>): Refused | null {
    const { crowded } = this.request;
    if (crowded) return this.refuse("refused", crowded.code, crowded.reason);
    this.#waiting = open();
    // A caller that has lost patience is not there to hear of a failure.
    this.#waiting.catch((error: unknown) => this.giveUp(error));
    return null;
  }

  async #ask(tool: ToolProfile, judged: Judged, again: boolean): Promise<Refused | null> {
    const { run, task } = this.context;
    const { signal, conversation } = this.request;
    const { call } = this;
    const { reason } = judged.judgement;
    const [state, ground, rules] = [stateOf(judged), groundOf(judged.judgement), this.context.rules()];
    const scope = `tool_call:${task.node_id}:${this.item}:${judged.digest}`;
    const provenance = await this.context.provenanceOf(call, tool.facts.known && gravestEffect(tool.facts));
    const overtaken = watchRules(
      rules,
      ground,
      () => this.context.rules(),
      () => this.#judge(),
    );
    const settlement = await run.approvals
      .ask({
        node: task,
        question: await cardFor(call, tool, judged, { rules, again, conversation, provenance }),
        scope,
        signal: AbortSignal.any([overtaken.signal, ...(signal ? [signal] : [])]),
        editFault: (edited) => tool.editFault?.(edited, call.arguments) ?? null,
        ...outcomesOf(this.request),
      })
      .finally(overtaken.stop);
    const { resolution } = settlement;
    const why = `${reason} The call was held, and ${declined(resolution)}`;
    if (resolution.outcome === "withdrawn") return null;
    if (resolution.outcome !== "answered") return this.refuse("refused", "G6_E_AGENT_GATE_BLOCKED", why);
    const { answer, by, via } = resolution;
    this.#shownIn = run.steering.pause;
    this.#consent = null;
    if (answer.decision === "edit") this.call = { ...call, arguments: answer.arguments };
    else if (run.approvals.redeem(settlement, scope))
      this.#consent = { state, ground, undoable: judged.facts.undoable, answer, person: { by, via } };
    else return this.refuse("rejected", "G6_E_APPROVAL_REJECTED", why);
    return null;
  }

  async #step(): Promise<Refused | null> {
    const { run, task } = this.context;
    const { signal, ifRejected } = this.request;
    const words = ifRejected?.step ?? "It does not run, and the agent reads your reason.";
    const why = await run.steering.step(task, { type: "tool", call: this.call }, words, signal);
    this.#shownIn = run.steering.pause;
    if (why === null || signal?.aborted) return null;
    return { ...this.refuse("rejected", "G6_E_APPROVAL_REJECTED", `The call was ${why}`), at_pause: true };
  }

  /** Null when another call, or a person, got in first. */
  async #start({ judgement, facts, digest, identity, query }: Judged, granted: boolean): Promise<Admitted | null> {
    const { run, task, controls, store } = this.context;
    const { charges } = judgement;
    const { keeper } = this.request;
    run.signal.throwIfAborted();
    if (keeper && !(await keeper.claim(facts.undoable))) return null;
    if ((identity?.once || charges.length > 0) && !(await store.claimCall({ ...query, charges }, facts.repeat)))
      return null;

    // Nothing is awaited from here until the start is recorded.
    const files = filesChangedBy(facts);
    const stopped = run.signal.aborted || this.request.signal?.aborted;
    const paused = run.steering.holds(this.#shownIn) || run.breakpoints.holds(task.node_id);
    if (stopped || paused || this.#ceiling(facts) !== null) return null;
    const consent = this.#consent;
    let grant_id = granted ? run.approvals.spendGrant(task.node_id, this.call.tool) : null;
    if (granted && grant_id === null) return null;
    if (consent?.answer.decision === "grant")
      grant_id = run.approvals.grant(this.call.tool, consent.answer, consent.person);
    for (const path of files) controls.filesChanged.add(path);
    const filed = identity && { name: identity.name, once: identity.once };
    const handed_over = this.request.handOver && judgement.verdict === "hold";
    const started = {
      kind: "tool_started",
      call: this.call,
      digest,
      outward: identity !== null,
      grant_id,
      charges,
      ...filed,
      ...(handed_over && { handed_over }),
    } as const;
    keeper?.start(this.call, this.item);
    this.context.record(started, this.item);
    if (facts.source !== "plan") controls.recordGauges(this.call.tool);
    await run.flush();
    this.markStarted();
    return {
      verdict: "run",
      by: consent ? "person" : granted ? "grant" : judgement.rule === null ? "default" : "rule",
      only_reads: facts.is_shell && !isOutwardCall(facts),
      lifted: consent ? allPaths(facts).flatMap(({ secret, autorun, real }) => (secret || autorun ? real : [])) : [],
      ...(handed_over && { if_confirmed: judgement.reason }),
    };
  }
}

/** The files that count against a task's `max_files_changed`. */
function filesChangedBy({ paths }: CallFacts): string[] {
  return [...new Set(paths.filter(({ use, possible }) => use !== "read" && !possible).map(({ real }) => real))];
}

function demandOf(facts: CallFacts): [files: string[], unnamed: boolean] {
  return [filesChangedBy(facts), facts.tool?.confined === true && isOutwardCall(facts)];
}

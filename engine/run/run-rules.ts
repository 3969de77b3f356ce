import { messageOf } from "../core/halt.ts";
import { digestOfProposal, isAccepted, planRulesOf, proposedRules } from "../plan/rules.ts";
import type { CompiledRule, RuleSet } from "../policy/gate/rules.ts";
import type { CurrentSettings } from "../settings/current.ts";
import { updateSettings } from "../settings/store.ts";
import type { LiveRun } from "./live-run.ts";

/** The rules in force in one run: those in settings as they stand, and the plan's own. */
export class RunRules {
  readonly #run: LiveRun;
  readonly #settings: CurrentSettings;
  #ofPlan: (nodeId: string) => CompiledRule[];

  constructor(run: LiveRun, settings: CurrentSettings) {
    this.#run = run;
    this.#settings = settings;
    this.#ofPlan = planRulesOf(run.start.plan, run.start.plan_key, false);
  }

  /** Shows the plan's `pass` rules to a person, unless they were accepted before. The run goes on either way. */
  async propose(): Promise<void> {
    const { plan, plan_key } = this.#run.start;
    if (proposedRules(plan).length === 0) return;
    const remembered = isAccepted(plan, this.#settings.read().settings);
    if (!remembered && !(await this.#ask())) return;
    this.#run.record(null, { kind: "rules_accepted", remembered });
    this.#ofPlan = planRulesOf(plan, plan_key, true);
  }

  /** For one task. It gives the same object for as long as the settings are unchanged. */
  at(nodeId: string): () => RuleSet {
    let known: { saved: RuleSet; all: RuleSet } | undefined;
    return () => {
      const saved = this.#settings.read().rules;
      if (known?.saved !== saved)
        known = { saved, all: { ...saved, rules: [...saved.rules, ...this.#ofPlan(nodeId)] } };
      return known.all;
    };
  }

  async #ask(): Promise<boolean> {
    const { approvals, start } = this.#run;
    const { path, spec } = start.plan;
    const digest = digestOfProposal(start.plan);
    const scope = `rules:${digest}`;
    const settlement = await approvals.ask({
      node: { node_id: "root", goal: spec.goal },
      question: { kind: "rules", rules: proposedRules(start.plan), can_remember: path !== null },
      scope,
      if_approved: "Calls that these rules pass run without asking you. Your own hold and refuse rules still win.",
      if_rejected: "The run goes on without them, and asks you about each held call.",
    });
    const { resolution } = settlement;
    if (resolution.outcome !== "answered" || !approvals.redeem(settlement, scope)) return false;
    if (path !== null && resolution.answer.decision === "approve" && resolution.answer.remember)
      this.#remember(path, digest);
    return true;
  }

  #remember(path: string, digest: string): void {
    try {
      updateSettings(this.#settings.home, (now) => ({
        accepted_plan_rules: { ...now.accepted_plan_rules, [path]: digest },
      }));
    } catch (error) {
      const message = `The rules are accepted for this run alone, as settings could not be saved: ${messageOf(error)}`;
      this.#run.record(null, { kind: "notice", level: "warning", message });
    }
  }
}

import { messageOf } from "../core/halt.ts";
import { digestOfProposal, planRulesOf } from "../plan/rules.ts";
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

  /** Puts the plan's `pass` rules in force, as a person accepted them. */
  accept(how: "before" | "for the run" | "for the plan"): void {
    const { plan, plan_key } = this.#run.start;
    if (how === "for the plan" && plan.path !== null) this.#remember(plan.path, digestOfProposal(plan));
    this.#run.record(null, { kind: "rules_accepted", remembered: how === "before" });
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

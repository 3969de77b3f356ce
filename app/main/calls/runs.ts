import { Halt } from "../../../engine/core/halt.ts";
import { reviewDraft, settleCall } from "../../../engine/ledger/reviews.ts";
import { guidedExample } from "../../../engine/plan/examples.ts";
import { titleOf } from "../../../engine/plan/leaves.ts";
import type { Plan } from "../../../engine/plan/load.ts";
import { quickTaskText } from "../../../engine/plan/quick-task.ts";
import { goOnFrom } from "../../../engine/run/continuing/parked-runs.ts";
import type { StartOptions } from "../../../engine/run/engine.ts";
import type { CallContext, Calls } from "./context.ts";

/** Slows the guided example's scripted model, so that a person can read along. */
const GUIDED_PACE_MS = 30;

const notLive = (): Halt =>
  new Halt("G6_E_RUN_ENDED", "That run is not live in this window.", "The kill switch reaches every process.");

export function runCalls({ engine, parked, remoteRuns, person, documents, plans }: CallContext) {
  const start = async (plan: Plan, options: StartOptions): Promise<{ run_id: string }> => {
    try {
      const { run } = await engine.start(await engine.prepare(plan, options), options);
      return { run_id: run.id };
    } catch (error) {
      engine.webhooks.refused(titleOf(plan.spec), error);
      throw error;
    }
  };
  return {
    async startRun({ document, model_id, accept_gaps, step_mode, continues, drop }) {
      documents.requireKnown(document.path);
      if (documents.unseenChange(document)) {
        const message = "Another program has changed this plan's file, so nothing was started.";
        throw new Halt("G6_E_INPUT_VALIDATION", message, "Load the file, or keep this version.");
      }
      const pausedBy = step_mode ? person : undefined;
      const options = { model: model_id, acceptGaps: accept_gaps, continues, drop, pausedBy };
      return start(await plans.parse(document), options);
    },
    startGuidedExample() {
      const { plan, model } = guidedExample({ paceMs: GUIDED_PACE_MS });
      return start(plan, { model });
    },
    startQuickTask: async ({ choices, model_id }) =>
      start(await plans.parse({ text: quickTaskText(choices), path: null }), { model: model_id }),
    async followUp({ run_id, text }) {
      const { run } = await goOnFrom(engine, run_id, { followUp: { text, ...person } });
      return { run_id: run.id };
    },
    async killRun({ run_id }) {
      const reason = `${person.by} killed this run`;
      const run = engine.runs.get(run_id);
      if (run) run.kill(reason);
      else if (
        !remoteRuns.notify(run_id, { event: "kill", run_id, reason }) &&
        !(await engine.ledger.killParked(run_id, reason))
      )
        throw notLive();
      return null;
    },
    steerRun({ run_id, command }) {
      const run = engine.runs.get(run_id);
      if (run) run.steering.apply(command, person);
      else if (!remoteRuns.notify(run_id, { event: "steer", run_id, command, person })) throw notLive();
      return null;
    },
    async decide({ request_id, answer }) {
      if (parked.has(request_id)) return { continued_as: await parked.answer(request_id, answer, person) };
      const fault = answer.decision === "edit" ? await remoteRuns.editFault(request_id, answer.arguments) : null;
      if (fault) throw new Halt("G6_E_INPUT_VALIDATION", fault);
      // Checks for a stop now: another process may have pressed the kill switch too recently for us to have noticed.
      engine.stop.refusalNow();
      engine.desk.decide(request_id, answer, person);
      return null;
    },
    revokeGrant({ grant_id }) {
      engine.revokeGrant(grant_id, person);
      for (const { run_id } of remoteRuns.grants.filter((grant) => grant.grant_id === grant_id))
        remoteRuns.notify(run_id, { event: "revoke", grant_id, person });
      return null;
    },
    reviewDraft: (review) => reviewDraft(engine.ledger, review, person).then(() => null),
    settleCall: (settlement) => settleCall(engine.ledger, settlement, person).then(() => null),
  } satisfies Partial<Calls>;
}

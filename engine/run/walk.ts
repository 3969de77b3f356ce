import { randomInt } from "node:crypto";
import { digestOf } from "../policy/digest.ts";
import { NO_USAGE } from "../policy/gauge.ts";
import { Halt, refusalOf } from "../policy/halt.ts";
import { LIMITS } from "../sandbox/rules.ts";
import { Breakpoints } from "./breakpoints.ts";
import { background, briefing, EARLIER_ANSWERS_CHARS, type EarlierAnswer } from "./briefing.ts";
import { leafCeilings, planCeilings, sharedCeilings } from "./ceilings.ts";
import { type Conclusion, concludeFromAnswer, concludeFromRefusal, SELF_REPORTED } from "./conclusion.ts";
import { type ControlsContext, LeafControls } from "./controls.ts";
import { type Workshop, workLeaf } from "./leaf-work.ts";
import type { Leaf } from "./leaves.ts";
import type { Finished } from "./live-run.ts";
import { Meter } from "./meter.ts";
import { priceIn } from "./preparation.ts";
import { declined } from "./steering.ts";

/** Asks for whatever lies outside the plan's folder, reads it, and records a digest of all that the run rests on. */
async function freeze({ run, files }: Workshop): Promise<void> {
  const { plan } = run.start;
  const paths = files.needingLeave;
  if (paths.length > 0) {
    const scope = `access:${digestOf(paths)}`;
    const settlement = await run.ask({
      node: { node_id: "root", goal: plan.spec.goal },
      question: { kind: "access", paths },
      scope,
      if_approved: "The inputs are read and may be sent to the model. Tools may work in the folders.",
      if_rejected: "The run ends, blocked, and none of them is touched.",
    });
    if (!run.redeem(settlement, scope)) {
      const code =
        settlement.resolution.outcome === "answered" ? "G6_E_APPROVAL_REJECTED" : "G6_E_GOAL_APPROVAL_REQUIRED";
      const message = `Access to ${paths.map(({ path }) => path).join(", ")} was ${declined(settlement.resolution)}`;
      throw new Halt(code, message, "Keep a plan's files in its own folder, or run it where a person can approve.");
    }
    files.read({ withLeave: true });
  }
  const inputs = files.frozen();
  const checks_digest = digestOf(Object.entries(plan.extras).map(([nodeId, { checks }]) => [nodeId, checks]));
  run.record(null, {
    kind: "run_frozen",
    digest: digestOf([plan.spec_digest, plan.extras, inputs]),
    checks_digest,
    inputs,
  });
}

async function runLeaf(
  workshop: Workshop,
  context: ControlsContext,
  leaf: Leaf,
  earlier: EarlierAnswer[],
  fingerprint: string,
): Promise<Conclusion> {
  const { run, continuation } = workshop;
  const { node_id, agent } = leaf;
  const notice = (message: string): void => run.record(node_id, { kind: "notice", level: "warning", message });
  const ceilings = [
    ...planCeilings(leaf.lineage),
    ...sharedCeilings(run.start),
    ...leafCeilings(run.start, agent, agent.tools.length > 0 ? "calls and files" : "nothing"),
  ];
  const controls = new LeafControls(context, leaf, ceilings);
  const seed = randomInt(2 ** 32);
  run.record(node_id, { kind: "node_started", agent_type: agent.agent_type, fingerprint, seed });
  const { task, cut } = briefing(leaf, earlier, continuation.callsOf(leaf));
  if (cut)
    notice(`Earlier answers pass the cap of ${EARLIER_ANSWERS_CHARS} characters, so this agent sees only the latest.`);

  let conclusion: Conclusion;
  try {
    const answer = await workLeaf(workshop, { leaf, task, seed, controls });
    run.signal.throwIfAborted();
    if (answer.length > LIMITS.answer_chars) notice(`The answer was cut at ${LIMITS.answer_chars} characters.`);
    conclusion = concludeFromAnswer(answer, leaf.checks);
    context.meter.readAnswer(conclusion.output);
    await controls.readAfterwards();
  } catch (error) {
    conclusion = concludeFromRefusal(refusalOf(run.signal.reason ?? error));
    // Work that was cut short leaves its gauges in mid-action. A ledger that has failed is reported by the run's end.
    if (run.signal.aborted) await controls.readAfterwards().catch(() => {});
  }
  run.record(node_id, { kind: "node_finished", ...conclusion, fingerprint, kept_from: null, usage: controls.usage() });
  return conclusion;
}

async function runLeaves(workshop: Workshop, leaves: readonly Leaf[], meter: Meter): Promise<Conclusion> {
  const { run, settings, files, continuation } = workshop;
  const context: ControlsContext = {
    run,
    meter,
    breakpoints: new Breakpoints(
      run,
      leaves.map(({ node_id }) => node_id),
    ),
    priceOf: (name) => priceIn(settings, name),
  };
  const earlier: EarlierAnswer[] = [];
  let fingerprint = "";
  for (const leaf of leaves) {
    run.signal.throwIfAborted();
    const { goal, agent, checks } = leaf;
    fingerprint = digestOf([
      fingerprint,
      earlier.at(-1)?.output,
      goal,
      background(leaf),
      agent,
      files.inputsOf(leaf, "sha256"),
      checks,
    ]);
    const kept = continuation.keptAnswer(fingerprint);
    const conclusion = kept
      ? concludeFromAnswer(kept.output, checks)
      : await runLeaf(workshop, context, leaf, earlier, fingerprint);
    if (kept) {
      meter.readAnswer(kept.output);
      run.record(leaf.node_id, {
        kind: "node_finished",
        ...conclusion,
        fingerprint,
        kept_from: kept.kept_from ?? kept.run_id,
        usage: NO_USAGE,
      });
    }
    if (conclusion.status !== "draft") return conclusion;
    earlier.push({ goal, output: conclusion.output });
  }
  return { status: "draft", output: earlier.at(-1)?.output ?? "", checks: [], ...SELF_REPORTED };
}

/** Does the leaves in order, until one is blocked. It never rejects: every way of ending is recorded and returned. */
export async function walk(workshop: Workshop, leaves: readonly Leaf[]): Promise<Finished> {
  const { run, toolbox, continuation } = workshop;
  const meter = new Meter();
  continuation.carryUsage(meter, leaves);
  const ending = await freeze(workshop)
    .then(() => runLeaves(workshop, leaves, meter))
    .catch((error: unknown) => concludeFromRefusal(refusalOf(error)));
  await toolbox.close();
  return run.finish({ ...ending, usage: meter.under("root") });
}

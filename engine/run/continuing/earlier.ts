import { dirname, resolve } from "node:path";
import { Halt } from "../../core/halt.ts";
import { goalAt, pathTo } from "../../goal/subtree.ts";
import type { EventOf, FollowUp } from "../../ledger/events.ts";
import type { RunView } from "../../ledger/folds/run-view.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type { Person, ToolCall } from "../../policy/approvals/requests.ts";
import { combine, NO_USAGE, type Usage } from "../../policy/budget/gauge.ts";
import { realLocation } from "../../workspace/paths.ts";

const COUNTS = [
  "steps",
  "tool_calls",
  "refused_steps",
  "failed_steps",
  "tokens",
  "cost_usd",
  "disk_bytes",
  "elapsed_s",
] as const;

export const UNDONE = "What it changed in files was undone.";

export interface Place {
  node_id: string;
  goal: string;
}

function beyond(total: Usage, counted: Usage): Usage {
  const rest = COUNTS.map((key) => [key, total[key] === null ? null : Math.max(0, total[key] - (counted[key] ?? 0))]);
  return { ...total, ...Object.fromEntries(rest) };
}

async function refuseUnlessContinuable(ledger: Ledger, runId: string, followUp?: FollowUp): Promise<void> {
  const [run] = await ledger.findRuns(runId);
  if (run?.run_id !== runId) throw new Halt("G6_E_RUN_UNKNOWN", `There is no run ${runId}.`);
  const refuse = (message: string, advice: string): never => {
    throw new Halt("G6_E_CANNOT_CONTINUE", message, advice);
  };
  if (run.status === "killed") refuse("A killed run cannot be continued.", "Start a new run.");
  if (run.source !== "plan") refuse("That run belongs to an outside agent.", "Start the agent again.");
  if (run.finished_at === null) refuse("That run is still going.", "Wait for it to end.");
  if (followUp && run.status !== "draft")
    refuse("Only a run that ended with a draft can be followed up.", "Continue it.");
  if (run.continued_by)
    refuse("That run has been continued already.", `Continue ${run.continued_by.slice(0, 8)} instead.`);
}

export interface EarlierDraft
  extends Place,
    Pick<EventOf<"node_finished">, "fingerprint" | "output" | "run_id" | "calls"> {
  workspace: string | null;
  scripted: boolean;
  /** The model turns that it took. */
  turns: number;
  /** The person's reason, if they rejected it. */
  rejected: string | null;
}

/** What a run inherits from those that it continues. It is plain data, so that a dry run's thread can be given it. */
export interface Earlier extends Pick<EventOf<"run_started">, "model" | "model_origin"> {
  /** Oldest first. */
  run_ids: string[];
  /** The plan as it last ran. */
  plan: { path: string | null; text: string };
  drafts: EarlierDraft[];
  batches: (Place & { run_id: string; source: string; count: number })[];
  /** Each run's go at each task. */
  attempts: (Place & { run_id: string; resumes: boolean; parked: boolean; undone: boolean })[];
  /** A further request that no task has been given yet, and those that one has. */
  follow_up: FollowUp | null;
  followed_up: (Place & FollowUp)[];
  spent: (Place & { usage: Usage })[];
  /** In words, for the prompt of a task that starts again. */
  calls: (Place & { words: string })[];
  /** `place` is null for a note that was waiting for whichever task came next. */
  notes: { text: string; person: Person; place: Place | null }[];
  breakpoints: (Place & { name: string; person: Person })[];
  paused_by: Person | null;
}

/** A call of an earlier attempt, as the next one is told of it. `happened` is null for an unknown outcome. */
export function callWords({ tool, arguments: args }: ToolCall, happened: boolean | null): string {
  return `${tool} ${JSON.stringify(args).slice(0, 300).toWellFormed()}: ${happened ? "completed" : "outcome unknown"}`;
}

function placeIn({ started }: RunView, nodeId: string | null): Place {
  return { node_id: nodeId ?? "root", goal: goalAt(started.plan.spec, nodeId ?? "root") };
}

/** Older records do not name the workspace, but their plan does. */
function workspaceOf({ started: { plan } }: RunView, finished: EventOf<"node_finished">): string | null {
  if (finished.workspace !== undefined) return finished.workspace;
  const agent = pathTo(finished.node_id ?? "root")
    .map((id) => plan.extras[id]?.agent)
    .findLast(Boolean);
  const folder = agent?.permissions.workspace;
  return folder && plan.path ? realLocation(resolve(dirname(plan.path), folder)) : null;
}

function absorbDrafts(earlier: Earlier, view: RunView): void {
  for (const { started, finished, review, undos } of Object.values(view.nodes)) {
    if (finished?.status !== "draft") continue;
    const { fingerprint, output, run_id, calls, usage, kept_from } = finished;
    const place = placeIn(view, finished.node_id);
    const rejected = review?.accepted === false ? review.reason : undos?.length ? UNDONE : null;
    const original = earlier.drafts.findLast((draft) => kept_from !== null && draft.fingerprint === fingerprint);
    // A draft may have been rejected in the run that wrote it after a later one had kept it.
    if (original) original.rejected ??= rejected;
    else {
      const made = {
        workspace: workspaceOf(view, finished),
        scripted: view.started.model?.scripted ?? false,
        turns: usage.steps + (started?.resumes?.turns ?? 0),
      };
      earlier.drafts.push({ ...place, ...made, fingerprint, output, run_id, calls, rejected });
    }
  }
}

function absorbAttempts(earlier: Earlier, view: RunView): void {
  earlier.follow_up = view.started.follow_up ?? earlier.follow_up;
  for (const { started, finished, undos = [] } of Object.values(view.nodes)) {
    if (!started) continue;
    const place = placeIn(view, started.node_id);
    const parked = (finished ?? view.finished)?.code === "G6_E_PARKED";
    const { run_id, resumes } = started;
    earlier.attempts.push({ ...place, run_id, resumes: resumes !== undefined, parked, undone: undos.length > 0 });
    if (resumes?.follow_up === undefined || !earlier.follow_up) continue;
    // The draft that it answers no longer stands for the task.
    earlier.drafts = earlier.drafts.filter(({ node_id }) => node_id !== place.node_id);
    earlier.followed_up.push({ ...place, ...earlier.follow_up });
    earlier.follow_up = null;
  }
}

function absorbUsage(earlier: Earlier, view: RunView): void {
  for (const { finished } of Object.values(view.nodes))
    if (finished?.kept_from === null) earlier.spent.push({ ...placeIn(view, finished.node_id), usage: finished.usage });
  if (view.nodes[view.current_node ?? ""]?.finished) return;
  // A leaf that was interrupted left no figure of its own.
  const counted = earlier.spent.reduce((sum, { usage }) => combine(sum, usage), NO_USAGE);
  earlier.spent.push({ ...placeIn(view, view.current_node), usage: beyond(view.usage, counted) });
}

/** A note that names no task was for the first one that had not ended when it was sent. */
function absorbNotes(earlier: Earlier, view: RunView): void {
  const begun = Object.values(view.nodes).filter(({ started }) => started);
  const taskAfter = (seq: number): Place | null => {
    const started = begun.find(({ finished }) => (finished?.seq ?? Infinity) > seq)?.started;
    return started ? placeIn(view, started.node_id) : null;
  };
  for (const note of earlier.notes) note.place ??= taskAfter(0);
  // A task that started again without a note was meant to.
  const goals = new Set(begun.map(({ started }) => placeIn(view, started?.node_id ?? null).goal));
  earlier.notes = earlier.notes.filter(
    ({ text, place }) =>
      !place || !goals.has(place.goal) || view.notes.some((note) => note.carried && note.text === text),
  );
  for (const { text, by, via, node_id, seq, carried } of view.notes)
    if (!carried)
      earlier.notes.push({ text, person: { by, via }, place: node_id ? placeIn(view, node_id) : taskAfter(seq) });
}

/** Throws unless the run can be continued. */
export async function readEarlier(ledger: Ledger, runId: string, followUp?: FollowUp): Promise<Earlier> {
  await ledger.recover();
  await refuseUnlessContinuable(ledger, runId, followUp);
  const views: RunView[] = [];
  for (let view = await ledger.view(runId); view; view = await ledger.view(view.started.continues ?? ""))
    views.unshift(view);
  const last = views.at(-1);
  if (!last) throw new Halt("G6_E_LEDGER_DAMAGED", "The run's first event is missing.", "Run holdpoint verify.");
  const { plan, model, model_origin } = last.started;
  const earlier: Earlier = {
    run_ids: views.map(({ started }) => started.run_id),
    plan: { path: plan.path, text: plan.text },
    model,
    model_origin,
    paused_by: last.paused_by,
    breakpoints: last.added_breakpoints.map(({ node_id, name, by, via }) => ({
      ...placeIn(last, node_id),
      name,
      person: { by, via },
    })),
    drafts: [],
    batches: [],
    attempts: [],
    follow_up: null,
    followed_up: [],
    spent: [],
    calls: [],
    notes: [],
  };
  for (const view of views) {
    absorbAttempts(earlier, view);
    absorbDrafts(earlier, view);
    absorbUsage(earlier, view);
    for (const { batch } of Object.values(view.nodes))
      if (batch)
        earlier.batches.push({
          ...placeIn(view, batch.node_id),
          run_id: batch.run_id,
          source: batch.source,
          count: batch.count,
        });
    absorbNotes(earlier, view);
    for (const { call, happened, node_id } of await ledger.startedCalls(view.started.run_id, { ofItems: false })) {
      const undone = view.nodes[node_id ?? ""]?.undos?.length ? " (a person has since undone changes to files)" : "";
      if (happened !== false)
        earlier.calls.push({
          ...placeIn(view, node_id),
          words: callWords(call, happened) + undone,
        });
    }
  }
  return { ...earlier, follow_up: followUp ?? earlier.follow_up };
}

import { digestOf } from "../../core/digest.ts";
import { Halt } from "../../core/halt.ts";
import { background } from "../../plan/briefing.ts";
import type { PlanFiles, TaskFiles } from "../../plan/files.ts";
import { type Leaf, tasksOf } from "../../plan/leaves.ts";
import type { Person } from "../../policy/approvals/requests.ts";
import type { LiveRun } from "../live-run.ts";
import { type Earlier, type EarlierDraft, type Place, UNDONE } from "./earlier.ts";
import type { Carried, Forecast } from "./forecast.ts";

const MOST_CALLS_TOLD = 50;

/** Stands for all that a leaf's answer depends on, but for the model and the workspace. */
export function fingerprintOf(
  leaf: Leaf,
  files: TaskFiles,
  before: { fingerprint: string; output: string } | undefined,
): string {
  const { goal, agent, checks } = leaf;
  return digestOf([
    before?.fingerprint ?? "",
    before?.output,
    goal,
    background(leaf),
    agent,
    files.inputsOf(leaf, "sha256"),
    checks,
    // A draft that nobody reviewed does not do for a plan that now asks for that.
    ...(leaf.reviewed_as ? ["review"] : []),
  ]);
}

/** Holds what earlier runs left against the plan as it is now. With no earlier run, it has nothing to give. */
export class Continuation {
  readonly earlier: Earlier | null;
  readonly #drafts: ReadonlyMap<string, EarlierDraft>;
  readonly #goalAt: ReadonlyMap<string, string>;
  readonly #placeOf: ReadonlyMap<string, string>;
  readonly #dropped: readonly Carried[];
  #firstTask = true;

  constructor(earlier: Earlier | null, nodes: readonly Place[], dropped: readonly Carried[] = []) {
    this.earlier = earlier;
    this.#drafts = new Map(earlier?.drafts.map((draft) => [draft.fingerprint, draft]));
    this.#goalAt = new Map(earlier ? nodes.map(({ node_id, goal }) => [node_id, goal]) : []);
    this.#placeOf = new Map(earlier ? nodes.map(({ node_id, goal }) => [goal, node_id]) : []);
    this.#dropped = dropped;
  }

  /** Whether the work is a further request, new or under way. */
  get isFollowedUp(): boolean {
    return Boolean(this.earlier?.follow_up || this.earlier?.followed_up.length);
  }

  /** An answer such as "Wrote out.txt" is true only of the folder that it was given in. */
  keptDraft(fingerprint: string, workspace: string | null): EarlierDraft | undefined {
    const draft = this.#drafts.get(fingerprint);
    return draft?.rejected === null && draft.workspace === workspace ? draft : undefined;
  }

  /** The same again, for a dry run to use up. It takes along no pause and no breakpoint, which only wait for a person. */
  forDryRun(nodes: readonly Place[]): Continuation {
    return new Continuation(this.earlier, nodes, [...this.#dropped, "pause", "breakpoints"]);
  }

  /** The nodes that take along a breakpoint which was added during an earlier run. */
  get addedBreakpoints(): string[] {
    const places = this.#dropped.includes("breakpoints") ? [] : (this.earlier?.breakpoints ?? []);
    return [...new Set(places.map((place) => this.#nodeOf(place)))].filter((nodeId) => this.#goalAt.has(nodeId));
  }

  /** Gives a new run the earlier ones' usage, pause and breakpoints. */
  carryInto({ meter, steering, breakpoints: live }: LiveRun): void {
    const { spent = [], breakpoints = [], paused_by = null } = this.earlier ?? {};
    for (const place of spent) meter.charge(this.#nodeOf(place), place.usage);
    if (paused_by && !this.#dropped.includes("pause")) steering.apply({ type: "pause" }, paused_by);
    for (const place of this.#dropped.includes("breakpoints") ? [] : breakpoints) {
      const node_id = this.#nodeOf(place);
      if (this.#goalAt.has(node_id)) live.add(node_id, place.person, place.name);
    }
  }

  /** What a task that starts again is told of its earlier attempts. Call it once for each, in order. */
  recall(leaf: Leaf): { calls: string[]; rejected: EarlierDraft | null; notes: { text: string; person: Person }[] } {
    const { calls = [], drafts = [], notes = [] } = this.earlier ?? {};
    const isHere = (place: Place): boolean => this.#nodeOf(place) === leaf.node_id;
    const first = this.#firstTask;
    this.#firstTask = false;
    const draft = drafts.findLast(isHere);
    return {
      calls: calls
        .filter(isHere)
        .slice(-MOST_CALLS_TOLD)
        .map(({ words }) => words),
      rejected: draft && draft.rejected !== null ? draft : null,
      notes: this.#dropped.includes("notes") ? [] : notes.filter(({ place }) => (place ? isHere(place) : first)),
    };
  }

  /** The runs that had this task since it last started afresh, oldest first. */
  attemptsAt(nodeId: string): Earlier["attempts"] {
    const attempts = this.earlier?.attempts.filter((place) => this.#nodeOf(place) === nodeId) ?? [];
    return attempts.slice(attempts.findLastIndex(({ resumes }) => !resumes));
  }

  /** The further requests that this task was given, for when it has to start again. */
  followUpsAt(nodeId: string): { text: string; person: Person }[] {
    const given = this.earlier?.followed_up.filter((place) => this.#nodeOf(place) === nodeId) ?? [];
    return given.map(({ text, by, via }) => ({ text, person: { by, via } }));
  }

  /** Throws unless a further request can go to the last task's agent, with no task before it done again. */
  requireConversation(leaves: readonly Leaf[], files: PlanFiles): void {
    const last = leaves.at(-1);
    const refuse = (message: string): never => {
      throw new Halt("G6_E_CANNOT_CONTINUE", message, "Start a new run.");
    };
    if (!last || last.batch || this.attemptsAt(last.node_id).length === 0)
      refuse("A follow-up goes on from the conversation of a run's last task, and this run has no single one.");
    const [first] = this.forecast(leaves, files)?.redone ?? [];
    if (first) refuse(`The task "${first.goal}" would be done again, as ${first.why}.`);
  }

  /** Where earlier runs had the batch that is now at this node, oldest first. */
  batchesAt(nodeId: string): Earlier["batches"] {
    return this.earlier?.batches.filter((place) => this.#nodeOf(place) === nodeId) ?? [];
  }

  /** A task after one that is redone counts as redone, though it is kept if that one's answer comes out the same. */
  forecast(leaves: readonly Leaf[], files: PlanFiles): Forecast | null {
    if (!this.earlier) return null;
    const { drafts, model, paused_by, breakpoints, notes } = this.earlier;
    const draftAt = new Map(drafts.map((draft) => [this.#nodeOf(draft), draft]));
    const kept: EarlierDraft[] = [];
    const redone: Forecast["redone"] = [];
    const keptNodes = new Set<string>();
    for (const [index, leaf] of tasksOf(leaves).entries()) {
      if (this.earlier.follow_up && leaf === leaves.at(-1)) break;
      const { node_id, goal } = leaf;
      const fingerprint = kept.length === index ? fingerprintOf(leaf, files, kept.at(-1)) : null;
      const draft = this.keptDraft(fingerprint ?? "", files.workspaceRoot(leaf));
      const had = draftAt.get(node_id);
      if (draft) {
        kept.push(draft);
        keptNodes.add(node_id);
      } else if (had && this.batchesAt(node_id).length === 0)
        redone.push({ node_id, goal, why: whyRedone(had, fingerprint) });
    }
    return {
      kept: kept.length,
      redone,
      scripted: kept.some(({ scripted }) => scripted),
      model: model?.name ?? null,
      paused: paused_by !== null,
      breakpoints: breakpoints.filter((place) => this.#goalAt.has(this.#nodeOf(place))).length,
      notes: notes.filter(({ place }) => !place || !keptNodes.has(this.#nodeOf(place))).length,
    };
  }

  /** An edit may have moved a node, so it is followed by its goal where it can be. */
  #nodeOf({ node_id, goal }: Place): string {
    return this.#goalAt.get(node_id) === goal ? node_id : (this.#placeOf.get(goal) ?? node_id);
  }
}

/** `fingerprint` is null when a task before it is not kept. */
function whyRedone(draft: EarlierDraft, fingerprint: string | null): string {
  if (draft.rejected === UNDONE) return "its files were undone";
  if (draft.rejected !== null) return "its draft was rejected";
  if (fingerprint === null) return "it follows a task that is done anew";
  return draft.fingerprint === fingerprint
    ? "its workspace is another folder"
    : "its goal, agent, inputs or checks changed";
}

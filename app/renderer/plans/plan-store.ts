import { create } from "zustand";
import type { PlanEdit } from "../../../engine/plan/editing/plan-edit.ts";
import type { WrittenNode } from "../../../engine/plan/outline/types.ts";
import type { Carried } from "../../../engine/run/continuing/forecast.ts";
import type { PlanDocument, Reply } from "../../shared/ipc.ts";
import { call, request } from "../bridge.ts";
import { show } from "../shell/app-store.ts";
import { type NodeForm, nodeOf } from "./node-form.ts";

const STARTER = `goal: Say what should be achieved
resource_bounds: { max_tokens_per_hour: 100000 }
subtasks:
  - goal: Work out the sum of the squares of 1 to 100
    agent: { agent_type: code }
  - goal: Explain the result in one sentence
    breakpoints: [{ name: review }]
`;
const DRAFT_KEY = "plan draft";
const VIEW_KEY = "plan view";
const MOST_UNDONE = 20;

export type PlanView = "outline" | "text";

interface Editing {
  document: PlanDocument | null;
  /** The text as it was opened or last saved. */
  saved: string;
  /** The run that starting this plan continues. */
  continues: string | null;
  /** Set when the text came from a run's record, so that its file may have other text or be gone. */
  recorded?: { text: string; fileDiffers: boolean } | null;
  /** The run in which a model wrote it. */
  draftedIn?: string | null;
  /** The node that is open in the outline's form. */
  form?: NodeForm | null;
}

interface PlanStore extends Editing {
  modelId: string | null;
  /** For a continuation: another model than the one that ran, and what it leaves behind. */
  otherModelId: string | null;
  drop: Carried[];
  /** What waits to replace a plan that has unsaved changes. */
  replacement: Editing | null;
  view: PlanView;
  /** Why the form could not be applied. */
  formFault: string | null;
  /** The text on either side of each edit of the outline, oldest first. */
  undo: { before: string; after: string }[];
}

/** An unsaved edit outlives a reload or a crash of the page. */
function restoredDraft(): Editing {
  return JSON.parse(localStorage.getItem(DRAFT_KEY) ?? "null") ?? { document: null, saved: "", continues: null };
}

const AS_IT_RAN = { otherModelId: null, drop: [], recorded: null };

export const usePlan = create<PlanStore>(() => ({
  ...AS_IT_RAN,
  ...restoredDraft(),
  modelId: null,
  replacement: null,
  view: localStorage.getItem(VIEW_KEY) === "text" && !restoredDraft().form ? "text" : "outline",
  formFault: null,
  undo: [],
}));

/** Null leaves the choice to the engine: the default model, or that of the run which is continued. */
export const chosenModel = ({ continues, modelId, otherModelId }: PlanStore): string | null =>
  continues ? otherModelId : modelId;

export const isUnsaved = ({ document, saved, form }: Editing): boolean =>
  document !== null && (document.text !== saved || form?.touched === true);

if (isUnsaved(usePlan.getState())) void request("setUnsaved", { unsaved: true });

usePlan.subscribe((now, before) => {
  if (isUnsaved(now) !== isUnsaved(before)) void call("setUnsaved", { unsaved: isUnsaved(now) });
  const { document, saved, continues, draftedIn, form } = now;
  try {
    if (isUnsaved(now))
      localStorage.setItem(DRAFT_KEY, JSON.stringify({ document, saved, continues, draftedIn, form }));
    else localStorage.removeItem(DRAFT_KEY);
  } catch {
    // A plan of several megabytes does not fit. It is still in the editor.
    localStorage.removeItem(DRAFT_KEY);
  }
});

export function discardEdits(next: Editing): void {
  const sameRun = next.continues !== null && next.continues === usePlan.getState().continues;
  usePlan.setState({ ...(sameRun ? { recorded: null } : AS_IT_RAN), draftedIn: null, form: null, undo: [], ...next });
}

function replace(next: Editing, atOnce = true): void {
  if (isUnsaved(usePlan.getState())) usePlan.setState({ replacement: next });
  else discardEdits(next);
  if (atOnce) show("plans");
}

/** Does nothing without a document, as after a cancelled dialog. */
export function editDocument(document: PlanDocument | null | undefined, continues: string | null = null): void {
  if (document) replace({ document, saved: document.text, continues });
}

/** A model's plan is always shown as an outline first. */
export function editDraft(document: PlanDocument, draftedIn: string | null, atOnce: boolean): void {
  usePlan.setState({ view: "outline" });
  replace({ document, saved: "", continues: null, draftedIn }, atOnce);
}

export async function openPlanOf(run_id: string, continues: string | null): Promise<void> {
  const ran = await call("planOfRun", { run_id });
  if (!ran) return;
  const { document } = ran;
  const next = { document, continues, recorded: { text: document.text, fileDiffers: ran.file_differs } };
  const now = usePlan.getState();
  if (now.document?.path === document.path && now.document.text === document.text) {
    // The editor has this very plan, so nothing is discarded, and what was not saved still is not.
    discardEdits({ ...next, document: { ...document, base: now.document.base }, saved: now.saved, form: now.form });
    show("plans");
  } else replace({ ...next, saved: document.text });
}

export function closePlan(): void {
  replace({ document: null, saved: "", continues: null });
}

export function newPlan(): void {
  editDocument({ path: null, text: STARTER });
}

export async function openPlan(path?: string, continues: string | null = null): Promise<void> {
  editDocument(await call("openPlan", { path }), continues);
}

export function changeForm(change: Partial<NodeForm>): void {
  usePlan.setState(({ form }) => ({ form: form && { ...form, ...change, touched: true }, formFault: null }));
}

export function changeNode(change: Partial<WrittenNode>): void {
  const node = usePlan.getState().form?.node;
  if (node) changeForm({ node: { ...node, ...change } });
}

export async function applyEdit(edit: PlanEdit): Promise<Reply<unknown>> {
  const { document } = usePlan.getState();
  if (!document) return { ok: true, value: null };
  const reply = await request("editPlan", { document, edit });
  const now = usePlan.getState();
  if (reply.ok && now.document?.text === document.text && now.document.path === document.path) {
    const undo = [...now.undo.slice(1 - MOST_UNDONE), { before: document.text, after: reply.value }];
    usePlan.setState({ document: { ...now.document, text: reply.value }, form: null, undo });
  }
  return reply;
}

export function undoEdit(): void {
  const { document, undo } = usePlan.getState();
  const last = undo.at(-1);
  if (document && last) usePlan.setState({ document: { ...document, text: last.before }, undo: undo.slice(0, -1) });
}

/** Puts what is in the form into the text, and closes it. False if it stays open, and then says why. */
export async function applyForm(): Promise<boolean> {
  const { form } = usePlan.getState();
  if (!form?.touched) {
    usePlan.setState({ form: null });
    return true;
  }
  const read = nodeOf(form);
  const reply = "node" in read ? await applyEdit({ type: form.type, at: form.at, node: read.node }) : null;
  const failure = reply?.ok === false ? `${reply.failure.message} ${reply.failure.suggested_action}`.trim() : null;
  const formFault = "fault" in read ? read.fault : failure;
  usePlan.setState({ formFault });
  return formFault === null;
}

export async function showView(view: PlanView): Promise<void> {
  if (view === "text" && !(await applyForm())) return;
  localStorage.setItem(VIEW_KEY, view);
  usePlan.setState({ view });
}

export async function savePlan(save_as: boolean): Promise<void> {
  if (!(await applyForm())) return;
  const { document } = usePlan.getState();
  const saved = document && (await call("savePlan", { document, save_as }));
  if (saved)
    usePlan.setState((now) => ({
      // Its paths may have been rewritten for its new place, but what was typed meanwhile matters more.
      document: now.document && now.document.text !== document.text ? { ...saved, text: now.document.text } : saved,
      saved: saved.text,
      recorded: null,
    }));
}

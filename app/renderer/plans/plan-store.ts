import { create } from "zustand";
import type { Carried } from "../../../engine/run/forecast.ts";
import type { PlanDocument } from "../../shared/ipc.ts";
import { call } from "../bridge.ts";
import { show } from "../shell/app-store.ts";

const STARTER = `goal: Say what should be achieved
resource_bounds: { max_tokens_per_hour: 100000 }
subtasks:
  - goal: Work out the sum of the squares of 1 to 100
    agent: { agent_type: code }
  - goal: Explain the result in one sentence
    breakpoints: [{ name: review }]
`;
const DRAFT_KEY = "plan draft";

interface Editing {
  document: PlanDocument | null;
  /** The text as it was opened or last saved. */
  saved: string;
  /** The run that starting this plan continues. */
  continues: string | null;
  /** Set when the text came from a run's record, so that its file may have other text or be gone. */
  recorded?: { text: string; fileDiffers: boolean } | null;
}

interface PlanStore extends Editing {
  modelId: string | null;
  /** For a continuation: another model than the one that ran, and what it leaves behind. */
  otherModelId: string | null;
  drop: Carried[];
  /** What waits to replace a plan that has unsaved changes. */
  replacement: Editing | null;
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
}));

/** Null leaves the choice to the engine: the default model, or that of the run which is continued. */
export const chosenModel = ({ continues, modelId, otherModelId }: PlanStore): string | null =>
  continues ? otherModelId : modelId;

export const isUnsaved = ({ document, saved }: Editing): boolean => document !== null && document.text !== saved;

usePlan.subscribe((now, before) => {
  if (isUnsaved(now) !== isUnsaved(before)) void call("setUnsaved", { unsaved: isUnsaved(now) });
  const { document, saved, continues } = now;
  try {
    if (isUnsaved(now)) localStorage.setItem(DRAFT_KEY, JSON.stringify({ document, saved, continues }));
    else localStorage.removeItem(DRAFT_KEY);
  } catch {
    // A plan of several megabytes does not fit. It is still in the editor.
    localStorage.removeItem(DRAFT_KEY);
  }
});

export function discardEdits(next: Editing): void {
  const sameRun = next.continues !== null && next.continues === usePlan.getState().continues;
  usePlan.setState({ ...(sameRun ? { recorded: null } : AS_IT_RAN), ...next });
}

function replace(next: Editing): void {
  if (isUnsaved(usePlan.getState())) usePlan.setState({ replacement: next });
  else discardEdits(next);
  show("plans");
}

/** Does nothing without a document, as after a cancelled dialog. */
export function editDocument(document: PlanDocument | null | undefined, continues: string | null = null): void {
  if (document) replace({ document, saved: document.text, continues });
}

export async function openPlanOf(run_id: string, continues: string | null): Promise<void> {
  const ran = await call("planOfRun", { run_id });
  if (!ran) return;
  const { document } = ran;
  const next = { document, continues, recorded: { text: document.text, fileDiffers: ran.file_differs } };
  const now = usePlan.getState();
  if (now.document?.path === document.path && now.document.text === document.text) {
    // The editor has this very plan, so nothing is discarded, and what was not saved still is not.
    discardEdits({ ...next, saved: now.saved });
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

export async function savePlan(save_as: boolean): Promise<void> {
  const { document } = usePlan.getState();
  const saved = document && (await call("savePlan", { document, save_as }));
  if (saved)
    usePlan.setState((now) => ({
      document: { path: saved.path, text: now.document?.text ?? saved.text },
      saved: saved.text,
      recorded: null,
    }));
}

import { create } from "zustand";
import type { ListedRule } from "../../shared/rules.ts";
import { discardDraft, keepDraft, readDraft } from "../kit/drafts.ts";
import { draftOf, type RuleDraft } from "./draft.ts";

/** An addition has no `saved`, and a removal has no `draft`. */
export interface Editing {
  saved: ListedRule | null;
  draft: RuleDraft | null;
  touched: boolean;
}

const DRAFT = "rule";

/** Outside the screen, so that going to answer a request loses no typing. Nor does a restart. */
export const useEditing = create<{ editing: Editing | null }>(() => ({ editing: readDraft(DRAFT, null) }));

useEditing.subscribe(({ editing }) =>
  editing?.touched && editing.draft ? keepDraft(DRAFT, editing) : discardDraft(DRAFT),
);

export function setEditing(editing: Editing | null): void {
  useEditing.setState({ editing });
}

export function editRule(saved: ListedRule | null): void {
  setEditing({ saved, draft: draftOf(saved?.rule ?? { action: "pass" }), touched: false });
}

export function removeRule(saved: ListedRule): void {
  setEditing({ saved, draft: null, touched: true });
}

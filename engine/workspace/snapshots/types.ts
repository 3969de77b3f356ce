export type ChangeKind = "added" | "modified" | "deleted";

/** A call that changed files. `row` is its place in its run's log. */
export interface Step {
  run_id: string;
  node_id: string;
  item: number;
  row: number;
  label: string;
}

export type StepId = Pick<Step, "run_id" | "item">;

/** A stretch of one call's work, between two snapshots. */
export interface Span {
  step: Step;
  at: number;
  folder: string;
  before: string;
  after: string;
  /** Set when Holdpoint died in mid-call: its last sign of life. What changed later may be a person's doing. */
  cut_at?: number;
  /** Its program ran on while a card waited, so a change may be a person's doing. */
  at_card?: true;
}

/** What an undo set out to do in one folder: two flat trees, whose names are whole paths. */
export interface UndoTrees {
  folder: string;
  before: string;
  after: string;
}

export interface Undo {
  undo_id: string;
  at: number;
  trees: UndoTrees[];
  finished: boolean;
  /** The paths that it set out to put back, and could not. */
  failed?: string[];
  /** The undo that this one takes back. */
  redoes: string | null;
}

/** All that the ledger knows of a run's changes, oldest first. */
export interface ChangeRecord {
  spans: Span[];
  undos: Undo[];
}

/** With no key, all of a run. */
export interface Selection {
  /** Files or folders, from their workspace or absolute. */
  paths?: string[];
  /** This step and all after it. */
  since?: StepId;
}

export interface ChangedFile {
  folder: string;
  /** A folder's ends in a slash. */
  path: string;
  change: ChangeKind;
  /** The first and the last step that changed it, and how many did. */
  first: Step;
  last: Step;
  steps: number;
  undone: boolean;
  /** For a folder of packages or caches that stands for all its files: how many. */
  files?: number;
}

export interface UndoResult {
  restored: string[];
  conflicts: string[];
  /** Why, for each conflict in turn. */
  reasons: string[];
}

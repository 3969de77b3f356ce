import type { ToolCall } from "../policy/approvals/requests.ts";
import type { RunHandle } from "../policy/run-handle.ts";
import type { SnapshotThread } from "./changes/thread.ts";
import type { LiveRun } from "./live-run.ts";

type OfRun =
  "start" | "policy" | "allowed" | "began" | "settings" | "ledger" | "dataFolder" | "continues" | "rules" | "children";
type Own = "meter" | "approvals" | "breakpoints" | "steering" | "task" | "record" | "readStop" | "stream" | "halt";

/** Where tasks are done one after another: a run itself, or one item of a batch. */
export interface Lane extends Omit<RunHandle, "record">, Pick<LiveRun, OfRun | Own> {
  /** The thread that a batch's items share. Without it, each task starts its own. */
  readonly snapshots?: SnapshotThread;
  doneBefore?(call: ToolCall, exact: boolean): string | undefined;
}

import type { ToolCall } from "../policy/approvals/requests.ts";
import type { RunHandle } from "../policy/run-handle.ts";
import type { SideBySide } from "./changes/side-by-side.ts";
import type { LiveRun } from "./live-run.ts";

type OfRun =
  | "start"
  | "policy"
  | "allowed"
  | "began"
  | "settings"
  | "ledger"
  | "dataFolder"
  | "continues"
  | "rules"
  | "children"
  | "raises";
type Own = "meter" | "approvals" | "breakpoints" | "steering" | "task" | "record" | "readStop" | "stream";

/** Where tasks are done one after another: a run itself, or one item of a batch. */
export interface Lane extends Omit<RunHandle, "record">, Pick<LiveRun, OfRun | Own> {
  /** Shared by a batch's items. Without it, each task starts a thread of its own. */
  readonly snapshots?: SideBySide;
  doneBefore?(tool: string, isSame: (earlier: ToolCall["arguments"]) => boolean): string | undefined;
}

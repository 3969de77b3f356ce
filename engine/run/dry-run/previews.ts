import { Thread } from "../../core/threads/thread.ts";
import type { PreviewWork } from "./worker.ts";

/** Makes dry runs on a thread of its own, since a large plan takes long enough to hold up the kill switch. */
export function previewThread(): Thread<PreviewWork> {
  const script = "run/dry-run/worker";
  return new Thread({ script, argv: [], name: "The dry run", code: "G6_E_AGENT_FAILED", restarts: true });
}

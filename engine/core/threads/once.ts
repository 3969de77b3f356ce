import { untilAborted } from "../until-aborted.ts";
import { Thread, type ThreadOptions } from "./thread.ts";

/** Gives `work` a thread for itself. The thread has ended when this settles, and a signal ends it at once. */
export async function onOwnThread<Api, Result>(
  options: Pick<ThreadOptions, "script" | "name">,
  signal: AbortSignal,
  work: (thread: Thread<Api>) => Promise<Result>,
): Promise<Result> {
  signal.throwIfAborted();
  const thread = new Thread<Api>({ ...options, argv: [], code: "G6_E_AGENT_TOOL_FAILED" });
  try {
    return await untilAborted(work(thread), signal);
  } finally {
    await thread.close();
  }
}

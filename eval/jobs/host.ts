import { type Wrapped, type Wrapping, wrap } from "../../engine/outside/wrap.ts";
import type { AskPerson } from "../../engine/policy/approvals/desk.ts";
import { Engine } from "../../engine/run/engine.ts";
import { tempDir } from "../../testing/temp-dir.ts";

/** Stands for the person. It knows no job's answer, so a question cannot save a job. */
export const approveAll: AskPerson = async () => ({ answer: { decision: "approve" }, by: "eval", via: "terminal" });

export const homeWith = (settings: object): string => tempDir({ "settings.json": JSON.stringify(settings) });

/** What `holdpoint wrap --workspace` does, with a data folder of its own and the person above. */
export async function runWrapped(
  command: Wrapping["command"],
  wrapping: Partial<Wrapping> & { workspace: string },
  settings: object = {},
): Promise<Wrapped> {
  const engine = await Engine.open({ host: "cli", home: homeWith(settings), askPerson: approveAll });
  try {
    return await wrap(engine, { command, plan: null, model: null, read: [], variables: [], onEvent() {}, ...wrapping });
  } finally {
    await engine.close();
  }
}

import type { BrowserWindow } from "electron";
import type { z } from "zod";
import type { RemoteRuns } from "../../../engine/outside/remote-runs.ts";
import type { PlanReader } from "../../../engine/plan/reader.ts";
import type { Person } from "../../../engine/policy/approvals/requests.ts";
import type { ParkedRuns } from "../../../engine/run/continuing/parked-runs.ts";
import type { previewThread } from "../../../engine/run/dry-run/previews.ts";
import type { Engine } from "../../../engine/run/engine.ts";
import type { CALLS, CallName, CallResults } from "../../shared/ipc.ts";
import type { ApiKeys } from "../api-keys.ts";
import type { Documents } from "../documents.ts";

export interface CallContext {
  engine: Engine;
  parked: ParkedRuns;
  remoteRuns: RemoteRuns;
  person: Person;
  keys: ApiKeys;
  documents: Documents;
  plans: PlanReader;
  previews: ReturnType<typeof previewThread>;
  browser: BrowserWindow;
}

/** A handler for each declared call. One that is missing, undeclared or of the wrong type does not compile. */
export type Calls = {
  [Name in CallName]: (
    input: z.output<(typeof CALLS)[Name]["input"]>,
  ) => CallResults[Name] | Promise<CallResults[Name]>;
};

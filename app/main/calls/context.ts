import type { BrowserWindow } from "electron";
import type { z } from "zod";
import type { Guests } from "../../../engine/outside/guests.ts";
import type { Person } from "../../../engine/policy/requests.ts";
import type { Engine } from "../../../engine/run/engine.ts";
import type { PlanReader } from "../../../engine/run/plan-reader.ts";
import type { Screener } from "../../../engine/sandbox/screen.ts";
import type { CALL_SCHEMAS, CallName, CallResults } from "../../shared/ipc.ts";
import type { ApiKeys } from "../api-keys.ts";
import type { Documents } from "../documents.ts";

export interface CallContext {
  engine: Engine;
  guests: Guests;
  person: Person;
  keys: ApiKeys;
  documents: Documents;
  plans: PlanReader;
  screener: Screener;
  browser: BrowserWindow;
}

export type Calls = {
  [Name in CallName]: (input: z.output<(typeof CALL_SCHEMAS)[Name]>) => CallResults[Name] | Promise<CallResults[Name]>;
};

// What the reader's queries share.
import type { Ledger } from "../ledger.ts";

/** As a `seq`: up to a run's last event. */
export const LATEST = Number.MAX_SAFE_INTEGER;
/** Takes one parameter, a list as JSON. */
export const IN_LIST = "IN (SELECT value FROM json_each(?))";

export type Page = { limit?: number; offset?: number };
export type Answer<Method extends keyof Ledger> = Awaited<ReturnType<Ledger[Method]>>;

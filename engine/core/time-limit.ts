import { type Context, createContext, Script } from "node:vm";

const CALL_WORK = new Script("work()");
let context: Context | undefined;
let limited = false;

export class OutOfTime extends Error {}

/**
 * Runs synchronous work that has no side effects, and cuts it off after `ms`, even inside a regular expression.
 * Starting a limit costs about 0.1 ms, so work that is already under one gets no second.
 */
export function withinTime<T>(ms: number, work: () => T): T {
  if (limited) return work();
  context ??= createContext();
  context.work = work;
  limited = true;
  try {
    return CALL_WORK.runInContext(context, { timeout: Math.max(1, Math.ceil(ms)) });
  } catch (error) {
    throw Object(error).code === "ERR_SCRIPT_EXECUTION_TIMEOUT" ? new OutOfTime("it took too long") : error;
  } finally {
    limited = false;
    context.work = null;
  }
}

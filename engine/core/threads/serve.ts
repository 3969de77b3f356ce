import { parentPort } from "node:worker_threads";
import { type Call, type Calls, callsOver } from "./calls.ts";

/** The far end of a `Thread`, whose calls may overlap. Returns the way to call that one's `host`. */
export function serveAtOnce(perform: (call: Call) => unknown): Calls {
  return callsOver(
    {
      post: (message) => (parentPort ? parentPort.postMessage(message) : process.send?.(message)),
      on: (hear) => (parentPort ? parentPort.on("message", hear) : process.on("message", hear)),
    },
    perform,
  );
}

/** The far end of a `Thread`. One call is finished before the next is begun. */
export function serve(perform: (call: Call) => unknown): void {
  let last: Promise<unknown> = Promise.resolve();
  serveAtOnce((call) => {
    const result = last.then(() => perform(call));
    // Its answer must leave before the next call, which may be slow, takes the thread.
    last = result.catch(() => {}).then(() => new Promise((resolve) => process.nextTick(resolve)));
    return result;
  });
}

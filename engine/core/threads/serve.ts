import { parentPort } from "node:worker_threads";
import { type Failure, failureOf } from "../halt.ts";

export interface Call {
  method: string;
  args: unknown[];
}

export type Outcome = { value: unknown } | { failure: Failure };

/** The far end of a `Thread`. One call is finished before the next is begun. */
export function serve(perform: (call: Call) => unknown): void {
  const reply = (outcome: Outcome): unknown => (parentPort ? parentPort.postMessage(outcome) : process.send?.(outcome));
  let last: Promise<unknown> = Promise.resolve();
  const answer = (call: Call): void => {
    last = last
      .then(async () => reply({ value: await perform(call) }))
      .catch((error) => reply({ failure: failureOf(error) }));
  };
  if (parentPort) parentPort.on("message", answer);
  else process.on("message", answer);
}

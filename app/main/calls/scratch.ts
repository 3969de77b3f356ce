import type { CallContext, Calls } from "./context.ts";

/** The scratch editor has one child at a time. A try that is called off gives null. */
export function scratchCalls({ engine }: CallContext) {
  let trying = new AbortController();
  return {
    async tryCode({ code, setting }) {
      trying.abort();
      trying = new AbortController();
      const { signal } = trying;
      const { tryCode } = await import("../../../engine/run/scratch/scratch.ts");
      return tryCode(engine, code, setting, signal).catch((error) => (signal.aborted ? null : Promise.reject(error)));
    },
    stopTrying() {
      trying.abort();
      return null;
    },
  } satisfies Partial<Calls>;
}

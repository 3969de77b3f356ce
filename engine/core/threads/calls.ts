import { type BirpcReturn, createBirpc } from "birpc";
import { BadInput, type Failure, failureOf, Halt } from "../halt.ts";

export interface Call {
  method: string;
  args: unknown[];
}

type AnyMethods = Record<string, (...args: unknown[]) => unknown>;
export type Calls = BirpcReturn<AnyMethods, AnyMethods, false>;

export interface Port {
  post(message: object): unknown;
  on(hear: (message: unknown) => void): unknown;
}

const errorOf = (failure: Failure): Halt =>
  failure.problems ? new BadInput(failure.problems, failure.suggested_action) : Halt.of(failure);

/** One end of the calls between two threads. A copied error would lose its code, so each travels as a failure. */
export function callsOver(port: Port, perform: (call: Call) => unknown): Calls {
  return createBirpc<AnyMethods, AnyMethods, false>(
    {},
    {
      ...port,
      proxify: false,
      timeout: -1,
      resolver:
        (method) =>
        (...args: unknown[]) =>
          perform({ method, args }),
      serialize: (message) => (message.e ? { ...message, e: failureOf(message.e) } : message),
      deserialize: (message) => (message.e ? { ...message, e: errorOf(message.e) } : message),
      // A result that cannot be sent fails its call, and not the thread.
      onGeneralError: (_error, method) => method !== undefined,
    },
  );
}

import { parentPort } from "node:worker_threads";
import { refusalOf } from "../policy/halt.ts";
import { ledgerFault } from "./store/database.ts";
import { Reader } from "./store/reader.ts";
import { Writer } from "./store/writer.ts";
import type { Call, Outcome, Role } from "./thread.ts";

const [home, role] = process.argv.slice(2) as [string, Role];
let store: Reader | Writer | undefined;

function perform({ method, args }: Call): unknown {
  if (method === "close") return store instanceof Reader ? store.db.close() : store?.close();
  store ??= role === "writer" ? new Writer(home) : new Reader(home);
  const work = (): unknown => Reflect.get(store as object, method).apply(store, args);
  return store instanceof Reader ? store.db.transaction("DEFERRED", work) : work();
}

function answer(call: Call): void {
  let outcome: Outcome;
  try {
    outcome = { value: perform(call) };
  } catch (error) {
    outcome = { refusal: refusalOf(ledgerFault(error, home)) };
  }
  if (parentPort) parentPort.postMessage(outcome);
  else process.send?.(outcome);
}

if (parentPort) parentPort.on("message", answer);
else process.on("message", answer);

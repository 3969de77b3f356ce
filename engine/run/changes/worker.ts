import { Halt, messageOf } from "../../core/halt.ts";
import { serve } from "../../core/threads/serve.ts";
import { Snapshots } from "./snapshots.ts";

let snapshots: Snapshots | undefined;

serve(({ method, args }) => {
  try {
    if (method === "close") return snapshots?.close();
    snapshots ??= new Snapshots(process.argv.at(-1) ?? "");
    return Reflect.get(snapshots, method).apply(snapshots, args);
  } catch (error) {
    if (error instanceof Halt) throw error;
    throw new Halt("G6_E_SNAPSHOT_FAILED", `Snapshots failed: ${messageOf(error)}`, "Check the data folder's disk.");
  }
});

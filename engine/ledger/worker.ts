import { serve } from "../core/threads/serve.ts";
import { ledgerFault } from "./store/database.ts";
import { Reader } from "./store/reader.ts";
import { Writer } from "./store/writer.ts";

const [home = "", role] = process.argv.slice(2);
let store: Reader | Writer | undefined;

serve(({ method, args }) => {
  try {
    if (method === "close") return store instanceof Reader ? store.db.close() : store?.close();
    store ??= role === "writer" ? new Writer(home) : new Reader(home);
    const work = (): unknown => Reflect.get(store as object, method).apply(store, args);
    return store instanceof Reader ? store.db.transaction("DEFERRED", work) : work();
  } catch (error) {
    throw ledgerFault(error, home);
  }
});

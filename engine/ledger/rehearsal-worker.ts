// A thread of its own, so that the ledger's other threads start without the libraries that rules need.
import { serve } from "../core/threads/serve.ts";
import type { Rehearsal } from "../policy/gate/replay.ts";
import type { RehearsalQuery } from "./ledger.ts";
import { Db, ledgerFault } from "./store/database.ts";
import { rehearseRecorded } from "./store/rehearsal.ts";

const [home = ""] = process.argv.slice(2);

function rehearse(query: RehearsalQuery): Rehearsal {
  let db: Db | undefined;
  try {
    const opened = new Db(home, "reader");
    db = opened;
    return opened.transaction("DEFERRED", () => rehearseRecorded(opened, query));
  } catch (error) {
    throw ledgerFault(error, home);
  } finally {
    db?.close();
  }
}
export type Rehearser = { rehearse: typeof rehearse };

serve(({ args }) => rehearse(args[0] as RehearsalQuery));

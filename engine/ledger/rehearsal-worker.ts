// A thread of its own, so that the ledger's other threads start without the libraries that rules need.
import { serve } from "../core/threads/serve.ts";
import { compileRules } from "../policy/gate/rules.ts";
import type { RehearsalQuery } from "./ledger.ts";
import { suggestRules } from "./reports/suggestions.ts";
import { Db, ledgerFault } from "./store/database.ts";
import { rehearseRecorded } from "./store/rehearsal.ts";

const [home = ""] = process.argv.slice(2);

function reading<T>(read: (db: Db) => T): T {
  let db: Db | undefined;
  try {
    const opened = new Db(home, "reader");
    db = opened;
    return opened.transaction("DEFERRED", () => read(opened));
  } catch (error) {
    throw ledgerFault(error, home);
  } finally {
    db?.close();
  }
}

const work = {
  rehearse: (query: RehearsalQuery) => reading((db) => rehearseRecorded(db, query)),
  suggestRules: ({ rules, outside }: RehearsalQuery) =>
    reading((db) => suggestRules(db, { rules: compileRules(rules), outside })),
};
export type Rehearser = typeof work;

serve(({ method, args }) => work[method as keyof Rehearser](args[0] as RehearsalQuery));

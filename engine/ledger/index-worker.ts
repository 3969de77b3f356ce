// A thread and a connection of its own, so that no commit queues behind the reading of a slice.
import { serve } from "../core/threads/serve.ts";
import { Db, ledgerFault } from "./store/database.ts";
import { type IndexPart, indexSlice, tidyIndex } from "./store/indexing.ts";
import { progressOf } from "./store/slices.ts";

const [home = ""] = process.argv.slice(2);
let opened: Db | undefined;
const db = (): Db => (opened ??= new Db(home, "indexer"));

const work = {
  progress: () => progressOf(db()),
  slice: (part: IndexPart) => indexSlice(db(), part),
  tidy: () => tidyIndex(db()),
  close: () => opened?.close(),
};
export type IndexWork = typeof work;

serve(({ method, args }) => {
  try {
    return work[method as keyof IndexWork](args[0] as IndexPart);
  } catch (error) {
    throw ledgerFault(error, home);
  }
});

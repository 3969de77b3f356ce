import { z } from "zod";
import { type BatchItem, ITEM_STATES } from "../../engine/ledger/folds/batch.ts";
import { count, id, takes } from "./declare-call.ts";

const batch = { run_id: id, node_id: id };

export const BATCH_CALLS = {
  /** A page of the table, with the start of each answer. `total` counts all that pass the filter. */
  batchPage: takes(
    z.strictObject({
      ...batch,
      states: z.array(z.enum(ITEM_STATES)).optional(),
      text: z.string().max(500),
      offset: count,
      limit: count.max(500),
    }),
  ).returns<{ items: BatchItem[]; total: number; offset: number }>(),
  batchItem: takes(z.strictObject({ ...batch, batch_item: count })).returns<BatchItem | null>(),
};

import { startOfJson } from "../core/json/start.ts";
import { untilAborted } from "../core/until-aborted.ts";
import type { Leaf } from "../plan/leaves.ts";
import { addressesIn, type Provenance } from "../policy/approvals/addresses.ts";
import type { ToolCall } from "../policy/approvals/requests.ts";
import type { Effect } from "../policy/gate/effects.ts";
import type { Lane } from "./lane.ts";

/** Longer arguments are searched on the ledger's thread alone. */
const LONGEST_READ_HERE = 5000;

/** Where the addresses in a held call came from. Undefined when there is nothing to say. */
export async function provenanceOf(
  run: Lane,
  { agent }: Leaf,
  call: ToolCall,
  effect: Effect | null,
): Promise<Provenance | undefined> {
  const isShort = startOfJson(call.arguments, LONGEST_READ_HERE).length < LONGEST_READ_HERE;
  if (isShort && addressesIn(call.arguments).length === 0) return undefined;
  await run.written();
  const traced = run.ledger.trace({
    run_ids: [...run.continues, run.id],
    batch_item: run.item?.batch_item,
    arguments: call.arguments,
    // An outside agent reads much that is not on record, and code and files are full of URLs that a model knows by heart.
    reportsNowhere:
      run.start.source === "plan" && !agent.program && (effect === "pay" || effect === "send" || effect === null),
  });
  const provenance = await untilAborted(traced, run.signal);
  return provenance.addresses.length + provenance.unchecked > 0 ? provenance : undefined;
}

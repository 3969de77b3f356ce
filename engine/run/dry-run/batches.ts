import { plural } from "../../core/plural.ts";
import { sourceWords } from "../../plan/items/for-each.ts";
import type { Batch } from "../../plan/leaves.ts";
import { planCeilings, sharedCeilings } from "../../policy/budget/ceilings.ts";
import { highestCost } from "../../policy/budget/spend.ts";
import { leftOutWords } from "../batch/listing.ts";
import type { Preparation } from "../preparation.ts";
import type { Finding } from "./types.ts";

const dollars = (amount: number): string =>
  `$${amount.toLocaleString("en-US", { minimumFractionDigits: 2, maximumFractionDigits: amount < 1 ? 4 : 2 })}`;

/** A true bound: the tightest ceiling on money, or every turn of every item at the full size of the model's context. */
function costWords({ model, settings }: Preparation, { whole, leaves }: Batch, count: number | undefined): string {
  const price = model?.info.price;
  if (!model || !price) return "The model has no price, so what they could cost is not known.";
  if (highestCost(1, 1, price) === 0) return "They cost nothing.";
  const money = [...planCeilings(whole.lineage), ...sharedCeilings(settings.policy)].filter(
    ({ unit }) => unit === "usd",
  );
  const [ceiling] = money.sort((one, other) => one.limit - other.limit);
  const turns = leaves.reduce((sum, { agent }) => sum + agent.max_steps, 0);
  const window = model.contextWindow;
  const perTurn = window ? (highestCost(window, window / 2, price) ?? Infinity) : Infinity;
  const worst = count === undefined ? Infinity : count * turns * perTurn;
  if (ceiling && ceiling.limit <= worst) return `They can cost at most ${dollars(ceiling.limit)}, by ${ceiling.name}.`;
  if (worst < Infinity)
    return `They can cost at most ${dollars(worst)}, if each takes ${plural(turns, "turn")} that fill the model's context.`;
  const replies = count === undefined ? null : highestCost(0, count * turns * model.maxOutputTokens, price);
  return `No ceiling bounds what they cost${replies ? `: replies alone could come to ${dollars(replies)}` : ""}.`;
}

/** `toDo` is the count without the items that are done already, where that is known. */
export function batchFindings(preparation: Preparation, batch: Batch, toDo?: number): Finding[] {
  const { node_id } = batch.whole;
  const { count, left_out = [] } = preparation.counts.get(node_id) ?? {};
  const source = sourceWords(batch.for_each);
  const found = (severity: Finding["severity"], code: string, message: string, suggested_action = ""): Finding => ({
    severity,
    code,
    message,
    suggested_action,
    node_id,
  });
  const items =
    count === undefined
      ? `The items of ${source} are counted when the batch starts`
      : `${plural(count, "item")} from ${source}${toDo === undefined || toDo === count ? "" : `, ${toDo} of them still to do`}`;
  const cost = costWords(preparation, batch, toDo ?? count);
  return [
    count === 0
      ? found(
          "warns",
          "G6_E_NO_ITEMS",
          `${batch.for_each.files ? `Nothing matches ${source}` : `There is nothing in ${source}`}, so the batch has no items.`,
          "Paths start at the plan's folder.",
        )
      : found(
          "notes",
          "G6_E_ITEMS_COUNTED",
          `${items}, ${batch.parallel} at a time. ${cost}`,
          cost.startsWith("No ceiling") ? "Give the node a budget." : "",
        ),
    ...(left_out.length > 0
      ? [found("warns", "G6_E_NO_ITEMS", leftOutWords(left_out), "Rename or move any that you meant.")]
      : []),
  ];
}

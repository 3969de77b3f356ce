import { X } from "lucide-react";
import { type ReactElement, useState } from "react";
import { ITEM_LOOKS } from "../../../engine/ledger/folds/batch-view.ts";
import type { RunView } from "../../../engine/ledger/folds/run-view.ts";
import { costWords, figure } from "../../../engine/ledger/folds/wording.ts";
import { useQuery } from "../bridge.ts";
import { ModelText } from "../inspector/model-text.tsx";
import { Button } from "../kit/controls.tsx";
import { Scroller } from "../kit/layout.tsx";
import { Explained, Pill } from "../kit/marks.tsx";
import { Revealed } from "../kit/text.tsx";
import { useThrottled } from "../kit/time.ts";
import { type ChosenItem, chooseItem, goToRun, useRun } from "../run/run-store.ts";
import { StepRows } from "../run/step-rows.tsx";
import { REFRESH_MS } from "./item-table.tsx";

/** One item's whole answer, and its own steps. */
export function ItemPane({ view, chosen }: { view: RunView; chosen: ChosenItem }): ReactElement {
  const { node_id, batch_item, label } = chosen;
  const index = useRun((store) => store.index);
  // An answer may be long, so it is not read again once the item has ended.
  const [ended, setEnded] = useState(false);
  const version = useThrottled(ended ? 0 : view.seq, REFRESH_MS);
  const item = useQuery("batchItem", { run_id: view.started.run_id, node_id, batch_item }, version).value;
  if (!ended && (item?.state === "done" || item?.state === "failed")) setEnded(true);
  return (
    <section className="fill item-pane" aria-label="Item">
      <div className="bar">
        <h2 className="grow clip" title={label}>
          <Revealed text={label} />
        </h2>
        {item && <Pill tone={ITEM_LOOKS[item.state].tone}>{ITEM_LOOKS[item.state].words}</Pill>}
        <Button look="quiet" icon={X} aria-label="Close the item" onClick={() => chooseItem(null)} />
      </div>
      <Scroller label="The item's answer">
        {item && (
          <div className="padded stack">
            {item.message && <Explained why={{ ...item, suggested_action: "" }} />}
            {item.output && <ModelText title="Draft answer" text={item.output} />}
            {item.kept_from ? (
              <button type="button" className="link" onClick={() => goToRun(item.kept_from)}>
                Its steps are in an earlier run
              </button>
            ) : (
              <p className="muted small">
                {figure(item.tokens, "tokens")} tokens · {costWords(item)}
              </p>
            )}
          </div>
        )}
      </Scroller>
      {index.length > 0 && <StepRows view={view} index={index} />}
    </section>
  );
}

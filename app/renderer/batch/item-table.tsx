import { ListFilter } from "lucide-react";
import { type ReactElement, type ReactNode, useCallback, useEffect, useState } from "react";
import type { BatchItem, ItemState } from "../../../engine/ledger/folds/batch.ts";
import { ITEM_LOOKS } from "../../../engine/ledger/folds/batch-view.ts";
import type { RunView } from "../../../engine/ledger/folds/run-view.ts";
import { figure } from "../../../engine/ledger/folds/wording.ts";
import { useQuery } from "../bridge.ts";
import { Empty, Mark, Notice } from "../kit/marks.tsx";
import { numbered, Revealed } from "../kit/text.tsx";
import { useThrottled } from "../kit/time.ts";
import { VirtualList } from "../kit/virtual-list.tsx";
import { chooseItem, useRun } from "../run/run-store.ts";

/** The page that is held reaches this many rows, at least, beyond those in view. */
const MARGIN = 50;
export const REFRESH_MS = 400;
const HEADINGS = ["Item", "State", "Answer", "Cost", "What went wrong"];

const cells = (role: "columnheader" | "gridcell", contents: ReactNode[]): ReactNode =>
  numbered(contents).map(([key, content]) => (
    <span key={key} role={role} className="clip">
      {typeof content === "string" ? <Revealed text={content.slice(0, 200)} /> : content}
    </span>
  ));

function cellsOf({ label, state, output, tokens, cost_usd, message, kept_from }: BatchItem): ReactNode {
  const { tone, words } = ITEM_LOOKS[state];
  return cells("gridcell", [
    label,
    <span key="state" className="row tight">
      <Mark tone={tone} /> {kept_from ? `${words} earlier` : words}
    </span>,
    output,
    tokens === 0 && cost_usd === 0 ? "" : figure(cost_usd, "usd"),
    message,
  ]);
}

interface Props {
  view: RunView;
  query: { node_id: string; states: ItemState[] | undefined; text: string };
}

/** Holds only the rows near those in view, however many the batch has. */
export function ItemTable({ view, query }: Props): ReactElement {
  const [[offset, end], setRange] = useState([0, 2 * MARGIN] as [number, number]);
  const onRange = useCallback((first: number, last: number) => {
    setRange([
      Math.max(0, Math.floor(first / MARGIN) - 1) * MARGIN,
      (Math.ceil(Math.max(1, last) / MARGIN) + 1) * MARGIN,
    ]);
  }, []);
  const { value: page, failure } = useQuery(
    "batchPage",
    { run_id: view.started.run_id, ...query, offset, limit: Math.min(500, end - offset) },
    useThrottled(view.seq, REFRESH_MS),
  );
  const itemAt = (index: number): BatchItem | undefined => page?.items[index - page.offset];
  const chosen = useRun((store) => store.item?.batch_item);
  // A key such as End picks a row that has yet to be read.
  const [wanted, setWanted] = useState(-1);
  const arrived = itemAt(wanted);
  useEffect(() => {
    if (!arrived) return;
    chooseItem(arrived);
    setWanted(-1);
  }, [arrived]);
  const found = page?.items.findIndex(({ batch_item }) => batch_item === chosen) ?? -1;
  const selected = wanted >= 0 || !page || found < 0 ? wanted : page.offset + found;

  if (failure) return <Notice tone="failed">{failure.message}</Notice>;
  if (page?.total === 0)
    return <Empty icon={ListFilter} title={query.states || query.text ? "No items match" : "There are no items"} />;
  return (
    <VirtualList
      role="grid"
      label="Items"
      count={page?.total ?? 0}
      rowHeight={28}
      header={cells("columnheader", HEADINGS)}
      selected={selected}
      reveal={wanted}
      revealsSelected={false}
      onSelect={setWanted}
      onRange={onRange}
      row={(index) => {
        const item = itemAt(index);
        return { content: item ? cellsOf(item) : cells("gridcell", ["…"]) };
      }}
    />
  );
}

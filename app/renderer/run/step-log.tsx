import { ArrowDownToLine, CornerDownRight, ListFilter, MessageSquare, X } from "lucide-react";
import { type ReactElement, useCallback, useState } from "react";
import { describeRow } from "../../../engine/ledger/folds/describe.ts";
import type { LogKind } from "../../../engine/ledger/folds/log.ts";
import type { RunView } from "../../../engine/ledger/folds/run-view.ts";
import { Button, Select } from "../kit/controls.tsx";
import { Empty, Mark } from "../kit/marks.tsx";
import { Revealed, TwoLines } from "../kit/text.tsx";
import { stopwatch } from "../kit/time.ts";
import { VirtualList } from "../kit/virtual-list.tsx";
import { NoteBox } from "./note-box.tsx";
import { chooseItem, eventsOfRow, needRows, select, setFilter, useRun } from "./run-store.ts";

const KINDS: [LogKind | "all", string][] = [
  ["all", "All"],
  ["model", "Model"],
  ["code", "Code"],
  ["tool", "Tools"],
  ["approval", "Approvals"],
  ["answer", "Answers"],
];

interface RowsProps {
  view: RunView;
  index: number[];
  following?: boolean;
  onFollowingChange?(following: boolean): void;
}

export function StepRows({ view, index, following, onFollowingChange }: RowsProps): ReactElement {
  const store = useRun();
  const { selection } = store;
  const selected = selection && "row" in selection ? index.indexOf(selection.row) : -1;
  const onRange = useCallback((first: number, last: number) => void needRows(index.slice(first, last + 1)), [index]);
  const row = (position: number) => {
    const events = eventsOfRow(store, index[position] ?? 0);
    const opener = events?.[0];
    if (!events || !opener) return { content: null };
    const { tone, label, detail } = describeRow(events, view.started.plan.spec);
    const live =
      tone === "busy"
        ? store.streams
            .get(opener.item ?? -1)
            ?.slice(-60)
            .replace(/\s+/g, " ")
        : "";
    const isTask = opener.kind === "node_started";
    const icon = isTask
      ? CornerDownRight
      : tone === "neutral" && opener.kind === "model_called"
        ? MessageSquare
        : undefined;
    const content = (
      <>
        <Mark tone={tone} icon={icon} />
        {isTask ? (
          <TwoLines first={detail} second={`Task ${opener.node_id}`} />
        ) : (
          <TwoLines first={label} second={live || detail || (tone === "busy" ? "waiting for the model…" : "")} />
        )}
        <span className="muted small numeric">{stopwatch(opener.at - view.started.at)}</span>
      </>
    );
    return { attributes: { className: isTask ? "task-row" : "" }, content };
  };
  return (
    <VirtualList
      role="log"
      label="Steps"
      count={index.length}
      rowHeight={42}
      selected={selected}
      onSelect={(position) => select({ row: index[position] ?? 0 })}
      following={following}
      onFollowingChange={onFollowingChange}
      onRange={onRange}
      row={row}
    />
  );
}

/** `index` is the run's, cut at the scrubber. */
export function StepLog({
  view,
  index,
  takesNotes,
}: {
  view: RunView;
  index: number[];
  takesNotes: boolean;
}): ReactElement {
  const { filter, selection, item } = useRun();
  const [atEnd, setAtEnd] = useState(true);
  const following = atEnd && !(selection && "row" in selection && index.includes(selection.row));
  const follow = (): void => {
    select(null);
    setAtEnd(true);
  };
  return (
    <div className="fill">
      <div className="bar">
        <h3 className="grow">Steps</h3>
        {item && (
          <Button look="quiet" icon={X} aria-label={`Stop showing only ${item.label}`} onClick={() => chooseItem(null)}>
            <Revealed text={item.label.slice(-12)} />
          </Button>
        )}
        {filter.node_id && (
          <Button
            look="quiet"
            icon={X}
            aria-label={`Stop showing only ${filter.node_id}`}
            onClick={() => setFilter({ kinds: filter.kinds })}
          >
            {filter.node_id.slice(-12)}
          </Button>
        )}
        {!following && (
          <Button look="quiet" icon={ArrowDownToLine} aria-label="Follow the latest step" onClick={follow} />
        )}
        <Select
          aria-label="Kind of step"
          value={filter.kinds?.[0] ?? "all"}
          options={KINDS}
          onChange={(kind) => setFilter({ ...filter, kinds: kind === "all" ? undefined : [kind] })}
        />
      </div>
      {index.length === 0 && (filter.kinds || filter.node_id) ? (
        <Empty icon={ListFilter} title="No steps match" />
      ) : (
        <StepRows view={view} index={index} following={following} onFollowingChange={setAtEnd} />
      )}
      {takesNotes && <NoteBox run_id={view.started.run_id} />}
    </div>
  );
}

import { ArrowDownToLine, ListFilter, X } from "lucide-react";
import { type ReactElement, type ReactNode, useState } from "react";
import type { LogKind } from "../../../engine/ledger/folds/log.ts";
import type { RunView } from "../../../engine/ledger/folds/run-view.ts";
import { Button, Select } from "../kit/controls.tsx";
import { Empty } from "../kit/marks.tsx";
import { Revealed } from "../kit/text.tsx";
import { NoteBox } from "./note-box.tsx";
import { chooseItem, select, setFilter, useRun } from "./run-store.ts";
import { StepRows } from "./step-rows.tsx";

const KINDS: [LogKind | "story" | "all", string][] = [
  ["story", "Story"],
  ["all", "Every step"],
  ["model", "Model"],
  ["code", "Code"],
  ["tool", "Tools"],
  ["approval", "Approvals"],
  ["answer", "Answers"],
];

/** `index` is the run's, cut at the scrubber. */
export function StepLog({
  view,
  index,
  takesNotes,
  heading = <h3 className="grow">Steps</h3>,
}: {
  view: RunView;
  index: number[];
  takesNotes: boolean;
  heading?: ReactNode;
}): ReactElement {
  const { filter, selection, item, everyStep } = useRun();
  const [atEnd, setAtEnd] = useState(true);
  const following = atEnd && !(selection && "row" in selection && index.includes(selection.row));
  const follow = (): void => {
    select(null);
    setAtEnd(true);
  };
  return (
    <div className="fill">
      <div className="bar">
        {heading}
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
          value={filter.kinds?.[0] ?? (everyStep ? "all" : "story")}
          options={KINDS}
          onChange={(kind) => {
            useRun.setState({ everyStep: kind === "all" });
            setFilter({ ...filter, kinds: kind === "all" || kind === "story" ? undefined : [kind] });
          }}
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

import { ListFilter, MousePointerClick, X } from "lucide-react";
import { type ReactElement, type ReactNode, useEffect } from "react";
import { goalAt } from "../../../engine/goal/subtree.ts";
import { describeRow } from "../../../engine/ledger/folds/describe.ts";
import type { RunView } from "../../../engine/ledger/folds/run-view.ts";
import { call, useQuery } from "../bridge.ts";
import { Button } from "../kit/controls.tsx";
import { Contained, Scroller } from "../kit/layout.tsx";
import { Empty } from "../kit/marks.tsx";
import { Revealed } from "../kit/text.tsx";
import { useThrottled } from "../kit/time.ts";
import { eventsOfRow, needRows, select, setFilter, useRun } from "../run/run-store.ts";
import { Answer } from "./answer.tsx";
import { ControlsInForce } from "./controls-in-force.tsx";
import { Ending } from "./ending.tsx";
import { StepDetail } from "./step-detail.tsx";

/** Faster than this, a person could not read the step that is being followed. */
const FOLLOW_MS = 250;

function NodeDetail({ view, nodeId, steerable }: { view: RunView; nodeId: string; steerable: boolean }): ReactElement {
  const { run_id, plan } = view.started;
  const up_to = useRun((store) => store.upTo) ?? undefined;
  const reading = useQuery(
    "controlsAt",
    { run_id, node_id: nodeId, up_to },
    useThrottled(view.controls?.seq, FOLLOW_MS),
  ).value;
  const node = view.nodes[nodeId];
  const added = view.added_breakpoints.some(({ node_id }) => node_id === nodeId);
  const canBreak = steerable && !node?.finished && !plan.dropped.some(({ node_id }) => node_id === nodeId);
  return (
    <>
      <h2 className="prose">
        <Revealed text={goalAt(view.started.plan.spec, nodeId).slice(0, 5000)} />
      </h2>
      {node && <Answer node={node} />}
      <ControlsInForce plan={plan} nodeId={nodeId} reading={reading} added={view.added_breakpoints} />
      <div className="row wrap">
        <Button icon={ListFilter} onClick={() => setFilter({ ...useRun.getState().filter, node_id: nodeId })}>
          Show only its steps
        </Button>
        {(added ? steerable : canBreak) && (
          <Button
            onClick={() =>
              call("steerRun", {
                run_id,
                command: { type: added ? "remove_breakpoint" : "add_breakpoint", node_id: nodeId },
              })
            }
          >
            {added ? "Remove the breakpoint" : "Add a breakpoint"}
          </Button>
        )}
      </div>
    </>
  );
}

/** Shows what is selected. With nothing selected, it follows the run. */
export function Inspector({
  view,
  lastRow,
  steerable,
}: {
  view: RunView;
  lastRow: number | undefined;
  steerable: boolean;
}): ReactElement {
  const store = useRun();
  const { selection, streams } = store;
  // While a card waits, the step that led to it is what the person needs to see.
  const before = store.index.at(-2);
  const isCard =
    eventsOfRow(store, lastRow ?? 0)?.[0]?.kind === "request_opened" && view.requests.length > 0 && store.upTo === null;
  const followed = useThrottled(isCard ? before : lastRow, FOLLOW_MS);
  const row = selection ? ("row" in selection ? selection.row : undefined) : followed;
  const events = row === undefined ? undefined : eventsOfRow(store, row);
  useEffect(() => {
    if (row !== undefined && !events) void needRows([row]);
  }, [row, events]);

  const opener = events?.[0];
  const lastAnswer =
    !selection && isCard && opener?.kind === "node_started"
      ? Object.values(view.nodes).findLast((node) => node.finished)
      : undefined;
  const nodeId =
    selection && "node" in selection ? selection.node : opener?.kind === "node_started" ? opener.node_id : null;
  const shown = (): [title: string, content: ReactNode] => {
    if ((!selection && view.finished) || opener?.kind === "run_finished")
      return ["Result", <Ending key="ending" view={view} />];
    if (lastAnswer) return ["The last task's answer", <Answer key="last" node={lastAnswer} />];
    if (nodeId)
      return [`Node ${nodeId}`, <NodeDetail key={nodeId} view={view} nodeId={nodeId} steerable={steerable} />];
    if (opener?.kind === "node_finished")
      return ["Answer", <Answer key={opener.seq} node={view.nodes[opener.node_id ?? ""] ?? {}} />];
    if (!opener || !events)
      return ["Inspector", <Empty key="empty" icon={MousePointerClick} title="Select a node or a step" />];
    return [
      describeRow(events).label,
      <StepDetail key="step" events={events} streamed={streams.get(opener.item ?? -1) ?? ""} />,
    ];
  };
  const [title, content] = shown();
  return (
    <div className="fill">
      <div className="bar">
        <h3 className="grow clip">{title}</h3>
        {selection && <Button look="quiet" icon={X} aria-label="Clear the selection" onClick={() => select(null)} />}
      </div>
      <Scroller label="Inspector">
        <div className="padded stack" style={{ gap: 12 }}>
          <Contained key={opener?.kind}>{content}</Contained>
        </div>
      </Scroller>
    </div>
  );
}

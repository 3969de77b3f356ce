import { FollowUpBox } from "./follow-up-box.tsx";
import "./run.css";
import { type ReactElement, useMemo } from "react";
import { plural } from "../../../engine/core/plural.ts";
import { gaugesOf } from "../../../engine/ledger/folds/batch-view.ts";
import { groupKey } from "../../../engine/ledger/folds/cards.ts";
import { type RunView, statusOf } from "../../../engine/ledger/folds/run-view.ts";
import { CardGroup } from "../approvals/card-group.tsx";
import { call, useQuery } from "../bridge.ts";
import { Inspector } from "../inspector/inspector.tsx";
import { Button } from "../kit/controls.tsx";
import { Notice } from "../kit/marks.tsx";
import { Panes } from "../kit/panes.tsx";
import { useRuns } from "../runs/runs-store.ts";
import { useApp, useRequests } from "../shell/app-store.ts";
import { Gauges, headline, TickingGauges } from "./gauges.tsx";
import { PlanTree } from "./plan-tree.tsx";
import { RunRecap } from "./recap.tsx";
import { RunHeader } from "./run-header.tsx";
import { select, setFilter, useRun } from "./run-store.ts";
import { RunTabs } from "./run-tabs.tsx";
import { StepLog } from "./step-log.tsx";
import { Timeline } from "./timeline.tsx";

function Dock({ view, unsettled }: { view: RunView; unsettled: number }): ReactElement | null {
  const requests = useRequests().filter(({ run_id }) => run_id === view.started.run_id);
  const chosen = useRun((store) => store.item);
  const request = requests.find(({ item }) => chosen && item?.batch_item === chosen.batch_item) ?? requests[0];
  if (request) {
    const key = groupKey(request);
    // The Step button takes one step, so steps come one by one here.
    const similar = request.kind === "step" ? [request] : requests.filter((each) => groupKey(each) === key);
    return (
      <div className="dock">
        <CardGroup key={key} requests={similar} brief={!request.item} />
      </div>
    );
  }
  if (unsettled === 0) return null;
  return (
    <Notice tone="waiting">
      <div className="row">
        <span className="grow">
          {plural(unsettled, "call")} started and left no result. Select each one, and say whether it happened.
        </span>
        <Button onClick={() => setFilter({ kinds: ["tool"] })}>Show tool calls</Button>
      </div>
    </Notice>
  );
}

function Run({ present }: { present: RunView }): ReactElement {
  const { run_id, source, plan } = present.started;
  const upTo = useRun((store) => store.upTo);
  const wholeIndex = useRun((store) => store.index);
  const selection = useRun((store) => store.selection);
  const summary = useRuns(({ runs }) => runs.find((run) => run.run_id === run_id));
  const steerable = useApp(({ state }) => state?.steerable.includes(run_id) ?? false) && !present.finished;
  const view = useQuery("runView", upTo === null ? null : { run_id, up_to: upTo }).value ?? present;
  const index = useMemo(
    () => (upTo === null ? wholeIndex : wholeIndex.filter((seq) => seq <= upTo)),
    [wholeIndex, upTo],
  );
  // The summary counts each reply as it lands. The view's figures are those of the last reading of the controls.
  const usage = (upTo === null && !present.finished && summary?.usage) || view.usage;
  const setBreakpoint = (node_id: string, on: boolean): unknown =>
    call("steerRun", { run_id, command: { type: on ? "add_breakpoint" : "remove_breakpoint", node_id } });
  const tree = (
    <PlanTree
      plan={plan}
      view={view}
      progress={upTo === null ? summary?.batch : undefined}
      selected={selection && "node" in selection ? selection.node : null}
      onSelect={(node) => select({ node })}
      onBreakpoint={steerable ? setBreakpoint : undefined}
    />
  );
  const treePane = (
    <div className="fill">
      <div className="bar">
        <h3>Plan</h3>
      </div>
      {tree}
    </div>
  );
  // A plan of one task needs no pane. It heads the steps, which get the room.
  const alone = plan.nodes.length + plan.dropped.length === 1;
  const heading = alone ? <div className="only-task">{tree}</div> : undefined;
  const panes = [
    ...(alone ? [] : [{ id: "plan", size: "19%", min: 140, content: treePane }]),
    {
      id: "steps",
      size: alone ? "58%" : "45%",
      min: 210,
      content: <StepLog view={view} index={index} takesNotes={steerable} heading={heading} />,
    },
    { id: "inspector", min: 240, content: <Inspector view={view} lastRow={index.at(-1)} steerable={steerable} /> },
  ];
  return (
    <div className="fill">
      <RunHeader view={{ ...present, usage }} summary={summary} steerable={steerable} />
      {present.controls && statusOf(present) === "running" && source !== "hook" && source !== "proxy" ? (
        <TickingGauges gauges={gaugesOf(present)} readAt={present.controls.at} />
      ) : (
        <Gauges gauges={headline(gaugesOf(view))} />
      )}
      <RunRecap view={present} />
      <RunTabs view={present} steps={<Panes name={alone ? "task" : "run"} panes={panes} />} />
      <Dock view={present} unsettled={summary?.unsettled_calls ?? 0} />
      <FollowUpBox view={present} continued={Boolean(summary?.continued_by)} />
      <Timeline view={present} lastRow={index.at(-1)} />
    </div>
  );
}

export function RunPane(): ReactElement | null {
  const view = useRun((store) => store.view);
  return view && <Run key={view.started.run_id} present={view} />;
}

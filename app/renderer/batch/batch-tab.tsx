import "./batch.css";
import { Download, RotateCw } from "lucide-react";
import { type ReactElement, useState } from "react";
import { goalAt } from "../../../engine/goal/subtree.ts";
import type { BatchProgress, ItemState } from "../../../engine/ledger/folds/batch.ts";
import { batchesOf, batchWords } from "../../../engine/ledger/folds/batch-view.ts";
import type { RunView } from "../../../engine/ledger/folds/run-view.ts";
import { call } from "../bridge.ts";
import { Button, Select } from "../kit/controls.tsx";
import { useDebounced } from "../kit/time.ts";
import { NoteBox } from "../run/note-box.tsx";
import { chooseItem, goToRun, useRun } from "../run/run-store.ts";
import { useRuns } from "../runs/runs-store.ts";
import { toast, useApp, useStopped } from "../shell/app-store.ts";
import { ItemPane } from "./item-pane.tsx";
import { ItemTable } from "./item-table.tsx";

const FILTERS = {
  All: undefined,
  Failed: ["failed"],
  "Need you": ["waiting", "parked"],
  Running: ["running"],
  Done: ["done"],
  "Not done yet": ["queued", "unfinished"],
  Skipped: ["skipped"],
} satisfies Record<string, ItemState[] | undefined>;
type Filter = keyof typeof FILTERS;

function ProgressBar({ progress }: { progress: BatchProgress }): ReactElement {
  const total = progress.total - progress.skipped;
  return (
    <div
      className="batch-progress"
      role="progressbar"
      aria-label="Items that have ended"
      aria-valuemax={total}
      aria-valuenow={progress.done + progress.failed}
    >
      {(["done", "failed", "waiting"] as const).map((part) => (
        <span key={part} data-part={part} style={{ width: `${(progress[part] / Math.max(1, total)) * 100}%` }} />
      ))}
    </div>
  );
}

/** Continues the run on its plan as it ran. */
function RetryButton({ view }: { view: RunView }): ReactElement {
  const { run_id, plan } = view.started;
  const retry = async (): Promise<void> => {
    const { document } = (await call("planOfRun", { run_id })) ?? {};
    // A plan with gaps has run only because a person accepted them.
    const choices = { model_id: null, accept_gaps: plan.dropped.length > 0, step_mode: false, continues: run_id };
    goToRun(document && (await call("startRun", { document, ...choices }))?.run_id);
  };
  return (
    <Button
      icon={RotateCw}
      title="Continues the run with every item that is not done. No completed call is made again."
      whyNot={useStopped() && "The kill switch has stopped this window."}
      onClick={retry}
    >
      Retry failed
    </Button>
  );
}

export function BatchTab({ view }: { view: RunView }): ReactElement {
  const { run_id, plan } = view.started;
  const summary = useRuns(({ runs }) => runs.find((run) => run.run_id === run_id));
  const steerable = useApp(({ state }) => state?.steerable.includes(run_id) ?? false) && !view.finished;
  const item = useRun((store) => store.item);
  const batches = batchesOf(view);
  const [picked, setPicked] = useState<string>();
  const node_id = item?.node_id ?? picked ?? batches.at(-1) ?? "root";
  const [filter, setFilter] = useState<Filter>("All");
  const [typed, setTyped] = useState("");
  const text = useDebounced(typed.trim(), 250);
  const progress = summary?.batch?.node_id === node_id ? summary.batch : undefined;
  const ended = view.finished?.status;
  const canRetry =
    Boolean(progress?.failed) && !summary?.continued_by && (ended === "blocked" || ended === "interrupted");
  const save = async (): Promise<void> => {
    const file = await call("exportRun", { run_id, format: "csv" });
    if (file) toast("ok", `Saved ${file}`);
  };
  return (
    <div className="fill">
      <div className="bar batch-bar">
        {batches.length > 1 && (
          <Select
            aria-label="Batch"
            value={node_id}
            options={batches.map((id) => [id, goalAt(plan.spec, id).slice(0, 60)] as const)}
            onChange={(id) => {
              setPicked(id);
              chooseItem(null);
            }}
          />
        )}
        <strong className="grow clip numeric">{batchWords(view, node_id, progress)}</strong>
        {canRetry && <RetryButton view={view} />}
        <input
          type="search"
          className="input"
          aria-label="Search items"
          placeholder="Search items"
          maxLength={500}
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
        />
        <Select
          aria-label="State of item"
          value={filter}
          options={(Object.keys(FILTERS) as Filter[]).map((name) => [name, name] as const)}
          onChange={setFilter}
        />
        <Button look="quiet" icon={Download} aria-label="Export as CSV…" onClick={save} />
      </div>
      {progress && <ProgressBar progress={progress} />}
      <div className="batch-body">
        <ItemTable
          key={`${node_id} ${filter} ${text}`}
          view={view}
          query={{ node_id, states: FILTERS[filter], text }}
        />
        {item && <ItemPane key={item.batch_item} view={view} chosen={item} />}
      </div>
      {steerable && !view.nodes[node_id]?.finished && <NoteBox run_id={run_id} />}
    </div>
  );
}

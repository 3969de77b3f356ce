import { Clapperboard, Ellipsis, OctagonX, Pause, Play, RotateCw, StepForward } from "lucide-react";
import { DropdownMenu } from "radix-ui";
import { type ReactElement, useState } from "react";
import { troubleWords } from "../../../engine/ledger/folds/calls.ts";
import { isRejected, isScripted, type RunView, statusOf } from "../../../engine/ledger/folds/run-view.ts";
import { isOurProcess, isParked, reachWords, statusWords, usageWords } from "../../../engine/ledger/folds/wording.ts";
import type { RunSummary } from "../../../engine/ledger/ledger.ts";
import { call } from "../bridge.ts";
import { Button } from "../kit/controls.tsx";
import { Dialog } from "../kit/dialog.tsx";
import { lookOfStatus, Pill } from "../kit/marks.tsx";
import { Revealed } from "../kit/text.tsx";
import { openPlanOf } from "../plans/plan-store.ts";
import { toast, useStopped } from "../shell/app-store.ts";
import { COMMANDS, verify } from "../shell/commands.ts";
import { goToRun } from "./run-store.ts";

function MoreMenu({ view }: { view: RunView }): ReactElement {
  const { run_id, source } = view.started;
  const [deleting, setDeleting] = useState(false);
  const save = async (format: "jsonl" | "html"): Promise<void> => {
    const file = await call("exportRun", { run_id, format });
    if (file) toast("ok", `Saved ${file}`);
  };
  const remove = async (): Promise<unknown> => {
    const deleted = await call("deleteRuns", { run_ids: [run_id] });
    if (deleted?.length === 0) toast("failed", "A later run continues this one. Delete that one first.");
    return deleted;
  };
  const items: [label: string, act: () => unknown, enabled?: boolean][] = [
    ["Open its plan", () => openPlanOf(run_id, null), source === "plan"],
    ["Export as an HTML report…", () => save("html")],
    ["Export as JSON Lines…", () => save("jsonl")],
    ["Verify its hash chain", () => verify(run_id)],
    ["Copy its id", () => call("copyText", { text: run_id })],
    ["Delete…", () => setDeleting(true), view.finished !== null],
  ];
  return (
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger asChild>
        <Button look="quiet" icon={Ellipsis} aria-label="More actions" />
      </DropdownMenu.Trigger>
      <DropdownMenu.Portal>
        <DropdownMenu.Content className="menu" align="end">
          {items.map(([label, act, enabled = true]) => (
            <DropdownMenu.Item key={label} className="menu-item" disabled={!enabled} onSelect={act}>
              {label}
            </DropdownMenu.Item>
          ))}
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
      {deleting && (
        <Dialog title="Delete this run?" action="Delete" danger onSubmit={remove} onClose={() => setDeleting(false)}>
          <p>Its record is removed for good. Its usage still counts towards ceilings.</p>
        </Dialog>
      )}
    </DropdownMenu.Root>
  );
}

function Steering({ view }: { view: RunView }): ReactElement {
  const { run_id, source } = view.started;
  const paused = view.mode === "step";
  return (
    <>
      <Button
        icon={paused ? Play : Pause}
        title={paused ? "F5" : "F6"}
        onClick={COMMANDS[paused ? "resume" : "pause"].perform}
      >
        {paused ? "Resume" : "Pause"}
      </Button>
      <Button
        icon={StepForward}
        title="F10"
        disabled={!view.requests.some(({ kind }) => kind === "step")}
        onClick={COMMANDS.step.perform}
      >
        Step
      </Button>
      <Button
        look="danger"
        icon={OctagonX}
        title="This cannot be undone"
        style={{ marginLeft: 8 }}
        onClick={() => call("killRun", { run_id })}
      >
        {isOurProcess(source) ? "Kill run" : "Block further calls"}
      </Button>
    </>
  );
}

export function RunHeader({
  view,
  summary,
  steerable,
}: {
  view: RunView;
  summary: RunSummary | undefined;
  steerable: boolean;
}): ReactElement {
  const { run_id, title, source, host, model, continues } = view.started;
  const status = statusOf(view);
  const trouble = summary ? troubleWords(summary.calls) : "";
  const parked = summary !== undefined && isParked(summary);
  const stopped = useStopped();
  const rejected = isRejected(view);
  const continuable =
    source === "plan" &&
    !summary?.continued_by &&
    (status === "blocked" || status === "interrupted" || (status === "draft" && rejected));
  const where =
    host === "app" || source !== "plan"
      ? ""
      : { cli: "from the command line", mcp: "over MCP", library: "from the library" }[host];
  return (
    <header className="run-header">
      <div className="row">
        <h1 className="clip" title={title}>
          <Revealed text={title} />
        </h1>
        <Pill {...lookOfStatus(status, trouble !== "", summary)}>
          {view.mode === "step" && status === "running" ? "Pausing" : statusWords(status, source, summary)}
        </Pill>
        {trouble && (
          <span className="toned tone-refused small clip trouble" title={`Of this run's tool calls: ${trouble}`}>
            {trouble}
          </span>
        )}
        <span className="grow" />
        {steerable && <Steering view={view} />}
        {parked && (
          <Button
            look="danger"
            icon={OctagonX}
            title="This cannot be undone"
            onClick={() => call("killRun", { run_id })}
          >
            Kill run
          </Button>
        )}
        {continuable && (
          <Button
            look={parked ? undefined : "primary"}
            icon={RotateCw}
            disabled={stopped}
            onClick={() => openPlanOf(run_id, run_id)}
          >
            Continue…
          </Button>
        )}
        <MoreMenu view={view} />
      </div>
      <div className="row wrap muted small" style={{ rowGap: 2 }}>
        {isScripted(view) && (
          <Pill tone="neutral" icon={Clapperboard}>
            {model?.scripted ? "Scripted replies" : "Keeps scripted answers"}
          </Pill>
        )}
        <span>{[!model?.scripted && model?.name, where, usageWords(view.usage)].filter(Boolean).join(" · ")}</span>
        {continues && (
          <button type="button" className="link" onClick={() => goToRun(continues)}>
            {view.started.follow_up ? "Follows up an earlier run" : "Continues an earlier run"}
          </button>
        )}
        {summary?.continued_by && (
          <button type="button" className="link" onClick={() => goToRun(summary.continued_by)}>
            Continued in a later run
          </button>
        )}
      </div>
      <p className="muted small reach" data-source={source}>
        {reachWords(view.started)}
      </p>
    </header>
  );
}

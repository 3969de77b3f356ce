import { Play } from "lucide-react";
import { type ReactElement, useState } from "react";
import { plural } from "../../../engine/core/plural.ts";
import { listPriceWords } from "../../../engine/ledger/folds/wording.ts";
import type { PlanPreview } from "../../../engine/run/dry-run/types.ts";
import type { PlanDocument } from "../../shared/ipc.ts";
import { call } from "../bridge.ts";
import { ControlsInForce } from "../inspector/controls-in-force.tsx";
import { Button, Checkbox } from "../kit/controls.tsx";
import { Scroller } from "../kit/layout.tsx";
import { Notice } from "../kit/marks.tsx";
import { numbered, Revealed } from "../kit/text.tsx";
import { PlanTree } from "../run/plan-tree.tsx";
import { goToRun } from "../run/run-store.ts";
import { MakePythonEnv } from "../settings/python-env-status.tsx";
import { useStopped } from "../shell/app-store.ts";
import { ModelChoice, OtherModelChoice } from "./model-choice.tsx";
import { chosenModel, usePlan } from "./plan-store.ts";

const SEVERITIES = {
  stops: ["failed", "Will stop the run"],
  warns: ["waiting", "Warning"],
  notes: ["neutral", "Note"],
} as const;

export function DryRun({ preview, refresh }: { preview: PlanPreview; refresh(): void }): ReactElement {
  const [node, setNode] = useState<string | null>(null);
  const { findings, approvals, held_tools, leaves } = preview.preflight;
  const rows = preview.plan.nodes.length + preview.plan.dropped.length;
  return (
    <>
      <div className="fill dry-run-tree" style={{ height: Math.min(rows, 9) * 28 + 1 }}>
        <PlanTree plan={preview.plan} selected={node} onSelect={setNode} />
      </div>
      <Scroller label="Preflight">
        <div className="padded stack">
          {preview.forecast ? (
            <p>{plural(leaves - preview.forecast.kept, "task")} to do. Approvals are asked for again.</p>
          ) : (
            <p>
              {plural(leaves, "task")}. Expect {plural(approvals, "approval")}
              {held_tools.length > 0 && `, and one for each call of ${held_tools.join(", ")} that no rule passes`}.
            </p>
          )}
          {findings.every(({ severity }) => severity === "notes") && (
            <Notice tone="ok">Nothing was found that would stop this run.</Notice>
          )}
          {numbered(findings).map(([key, { severity, node_id, code, message, suggested_action }]) => (
            <Notice key={key} tone={SEVERITIES[severity][0]}>
              <p className="prose">
                <strong>
                  {SEVERITIES[severity][1]}
                  {node_id && ` at ${node_id}`}:
                </strong>{" "}
                <Revealed text={message} />
              </p>
              {code === "G6_E_PYTHON_ENV" ? (
                <MakePythonEnv onMade={refresh} />
              ) : (
                <p className="muted">{suggested_action}</p>
              )}
            </Notice>
          ))}
          {node && <ControlsInForce plan={preview.plan} nodeId={node} />}
        </div>
      </Scroller>
    </>
  );
}

/** `preview` is undefined while the plan cannot be read, or has changed since its dry run. */
export function StartBar({
  document,
  preview,
  earlierModel,
}: {
  document: PlanDocument;
  preview: PlanPreview | undefined;
  earlierModel: string | null | undefined;
}): ReactElement {
  const [step_mode, setStepMode] = useState(false);
  const [accepted, setAccepted] = useState("");
  const [starting, setStarting] = useState(false);
  const stopped = useStopped();
  const continues = usePlan((store) => store.continues);
  // An acceptance holds for the gaps that were on screen, and for no others.
  const gaps = preview?.plan.dropped.length ? JSON.stringify(preview.plan.dropped) : "";
  const accept_gaps = gaps !== "" && accepted === gaps;
  const wasPaused = continues !== null && preview?.forecast?.paused === true;
  const start = async (): Promise<void> => {
    const { drop } = usePlan.getState();
    const model_id = chosenModel(usePlan.getState());
    setStarting(true);
    const started = await call("startRun", {
      document,
      model_id,
      accept_gaps,
      step_mode: step_mode && !wasPaused,
      continues,
      drop,
    });
    setStarting(false);
    if (started) usePlan.setState({ continues: null });
    goToRun(started?.run_id);
  };
  return (
    <div className="start-bar stack">
      <div className="row wrap" style={{ columnGap: 16 }}>
        {!wasPaused && <Checkbox label="Start paused" checked={step_mode} onChange={setStepMode} />}
        {gaps && (
          <Checkbox
            label="Accept the gaps, and run the rest"
            checked={accept_gaps}
            onChange={(yes) => setAccepted(yes ? gaps : "")}
          />
        )}
      </div>
      {preview?.preflight.list_price && <p className="muted small">{listPriceWords(preview.preflight.list_price)}.</p>}
      <div className="row answer-form">
        {continues ? <OtherModelChoice earlier={earlierModel} /> : <ModelChoice />}
        <Button
          look="primary"
          icon={Play}
          disabled={stopped || starting || !preview?.can_start || (gaps !== "" && !accept_gaps)}
          onClick={start}
        >
          {continues ? "Continue run" : "Start run"}
        </Button>
      </div>
    </div>
  );
}

import { Play, Plug } from "lucide-react";
import { type ReactElement, useEffect, useRef, useState } from "react";
import { listPriceWords } from "../../../engine/ledger/folds/wording.ts";
import { NOT_CHECKED, type PlanPreview } from "../../../engine/run/dry-run/types.ts";
import { allClearWords, expectWords, likelyWords } from "../../../engine/run/dry-run/words.ts";
import type { PlanDocument } from "../../shared/ipc.ts";
import { call } from "../bridge.ts";
import { ControlsInForce } from "../inspector/controls-in-force.tsx";
import { Button, Checkbox } from "../kit/controls.tsx";
import { Scroller } from "../kit/layout.tsx";
import { Notice } from "../kit/marks.tsx";
import { numbered, Revealed } from "../kit/text.tsx";
import { PlanTree } from "../run/plan-tree.tsx";
import { goToRun } from "../run/run-store.ts";
import { useRuns } from "../runs/runs-store.ts";
import { MakePythonEnv } from "../settings/python-env-status.tsx";
import { useStopped } from "../shell/app-store.ts";
import { EarlierPrice } from "./earlier-price.tsx";
import { ModelChoice, OtherModelChoice } from "./model-choice.tsx";
import { chosenModel, usePlan } from "./plan-store.ts";

const SEVERITIES = {
  stops: ["failed", "Will stop the run"],
  warns: ["waiting", "Warning"],
  notes: ["neutral", "Note"],
} as const;

/** The kill switch and other runs' spending change what a dry run finds, with no edit to the plan. */
function useRefreshOnChange(refresh: () => void): void {
  const lastEnd = useRuns(({ runs }) => runs.reduce((last, { finished_at }) => Math.max(last, finished_at ?? 0), 0));
  const now = `${useStopped()} ${lastEnd}`;
  const seen = useRef(now);
  useEffect(() => {
    if (seen.current !== now) refresh();
    seen.current = now;
  }, [now, refresh]);
}

/** A dry run starts no server by itself, since it is made again at each pause in typing. */
function CheckServers({ servers, refresh }: { servers: string[]; refresh(): void }): ReactElement {
  const check = async (): Promise<void> => {
    const { document } = usePlan.getState();
    if (document) await call("checkServers", { document });
    refresh();
  };
  return (
    <div className="row">
      <Button icon={Plug} onClick={check}>
        Check the servers
      </Button>
      <span className="muted small">Starts {servers.join(", ")} to list the tools, and calls none.</span>
    </div>
  );
}

export function DryRun({ preview, refresh }: { preview: PlanPreview; refresh(): void }): ReactElement {
  const [node, setNode] = useState<string | null>(null);
  const { preflight } = preview;
  const { findings, servers, unpriced_models } = preflight;
  const rows = preview.plan.nodes.length + preview.plan.dropped.length;
  useRefreshOnChange(refresh);
  return (
    <>
      <div className="fill dry-run-tree" style={{ height: Math.min(rows, 9) * 28 + 1 }}>
        <PlanTree plan={preview.plan} selected={node} onSelect={setNode} />
      </div>
      <Scroller label="Preflight">
        <div className="padded stack">
          <p className="prose">
            <Revealed text={`${expectWords(preflight)} ${likelyWords(preflight)}`.trim()} />
          </p>
          {preflight.all_clear && <Notice tone="ok">{allClearWords(preflight)}</Notice>}
          {numbered(findings).map(([key, { severity, node_id, code, message, suggested_action }]) => {
            const [tone, words] = code === NOT_CHECKED ? (["neutral", "Not checked"] as const) : SEVERITIES[severity];
            return (
              <Notice key={key} tone={tone}>
                <p className="prose">
                  <strong>
                    {words}
                    {node_id && ` at ${node_id}`}:
                  </strong>{" "}
                  <Revealed text={message} />
                </p>
                {code === "G6_E_PYTHON_ENV" ? (
                  <MakePythonEnv onMade={refresh} />
                ) : key === 0 && unpriced_models.length > 0 ? (
                  unpriced_models.map((model) => <EarlierPrice key={model} model={model} onSaved={refresh} />)
                ) : (
                  <p className="muted prose">
                    <Revealed text={suggested_action} />
                  </p>
                )}
              </Notice>
            );
          })}
          {servers.length > 0 && <CheckServers servers={servers} refresh={refresh} />}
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
  const stopped = useStopped();
  const continues = usePlan((store) => store.continues);
  // An acceptance holds for the gaps that were on screen, and for no others.
  const gaps = preview?.plan.dropped.length ? JSON.stringify(preview.plan.dropped) : "";
  const accept_gaps = gaps !== "" && accepted === gaps;
  const wasPaused = continues !== null && preview?.forecast?.paused === true;
  const start = async (): Promise<void> => {
    const { drop } = usePlan.getState();
    const model_id = chosenModel(usePlan.getState());
    const started = await call("startRun", {
      document,
      model_id,
      accept_gaps,
      step_mode: step_mode && !wasPaused,
      continues,
      drop,
    });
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
          disabled={!preview}
          whyNot={
            (stopped && "The kill switch is engaged.") ||
            (preview?.can_start === false && "First mend what the dry run says will stop it.") ||
            (gaps !== "" && !accept_gaps && "First mend the plan, or accept its gaps.")
          }
          onClick={start}
        >
          {continues ? "Continue run" : "Start run"}
        </Button>
      </div>
    </div>
  );
}

import "./plans.css";
import "../approvals/approvals.css";
import "../run/run.css";
import { ArrowLeft, RefreshCw, Save } from "lucide-react";
import { type ReactElement, useMemo, useState } from "react";
import type { Problem } from "../../../engine/core/document/problem.ts";
import type { PlanDocument } from "../../shared/ipc.ts";
import { useQuery } from "../bridge.ts";
import { Code, type EditorProps } from "../editor/code.tsx";
import { Button } from "../kit/controls.tsx";
import { Dialog } from "../kit/dialog.tsx";
import { Scroller } from "../kit/layout.tsx";
import { Explained, Notice, Pill } from "../kit/marks.tsx";
import { Panes } from "../kit/panes.tsx";
import { numbered, Revealed } from "../kit/text.tsx";
import { useDebounced } from "../kit/time.ts";
import { Continuing, FileDiffers } from "./continuing.tsx";
import { CopyCronLine } from "./cron-line.tsx";
import { DryRun, StartBar } from "./dry-run.tsx";
import { PlanOutline } from "./outline.tsx";
import { PlanLibrary } from "./plan-library.tsx";
import { ChangedOnDisk, Drafted } from "./plan-notices.tsx";
import {
  chosenModel,
  closePlan,
  discardEdits,
  isUnsaved,
  type PlanView,
  savePlan,
  showView,
  usePlan,
} from "./plan-store.ts";

const VIEWS: [PlanView, string][] = [
  ["outline", "Outline"],
  ["text", "Text"],
];

const EDIT_IS_OPEN = "Apply or cancel your edit before you start the run.";

const fileName = (path: string): string => path.split(/[\\/]/).at(-1) ?? path;

function Problems({
  problems,
  onReveal,
}: {
  problems: Problem[];
  onReveal(place: EditorProps["reveal"]): void;
}): ReactElement[] {
  return numbered(problems).map(([key, { file, line, column, message }]) => (
    <Notice key={key} tone="failed">
      <button
        type="button"
        className="link"
        title={file}
        onClick={() => onReveal({ line: line ?? 1, column: column ?? 1 })}
      >
        {fileName(file)}
        {line !== null && `, line ${line}`}
      </button>
      <p className="prose">
        <Revealed text={message} />
      </p>
    </Notice>
  ));
}

function PlanEditor({ document }: { document: PlanDocument }): ReactElement {
  const { continues, recorded, drop, view, form, draftedIn } = usePlan();
  const model_id = usePlan(chosenModel);
  const unsaved = usePlan(isUnsaved);
  const [reveal, setReveal] = useState<EditorProps["reveal"]>();
  const settled = useDebounced(document, 250);
  const {
    value: preview,
    failure,
    current,
    refresh,
  } = useQuery("previewPlan", { document: settled, model_id, continues, drop });
  const spans = useMemo(
    () =>
      (failure?.problems ?? []).flatMap(({ file, line, column, message }) =>
        line !== null && file === (settled.path ?? "plan") ? [{ line, column: column ?? 1, message }] : [],
      ),
    [failure, settled.path],
  );
  const editor = (
    <div className="fill">
      <div className="bar plan-bar">
        <Button look="quiet" icon={ArrowLeft} aria-label="Close this plan" onClick={closePlan} />
        {/* Right to left, so that it is the folder that is cut, and not the file's name. */}
        <h1 className="clip" dir="rtl" style={{ fontSize: 13 }} title={document.path ?? undefined}>
          <bdi dir="ltr">{document.path?.split(/[\\/]/).slice(-2).join("/") ?? "New plan"}</bdi>
        </h1>
        {unsaved && <Pill tone="neutral">Not saved</Pill>}
        <span className="grow" />
        <div className="plan-views">
          {VIEWS.map(([name, label]) => (
            <button
              key={name}
              type="button"
              className="tab"
              aria-pressed={view === name}
              onClick={() => showView(name)}
            >
              {label}
            </button>
          ))}
        </div>
        <CopyCronLine path={document.path} />
        <Button
          icon={Save}
          whyNot={!unsaved && !recorded && document.path !== null && "Nothing has changed."}
          onClick={() => savePlan(false)}
        >
          Save
        </Button>
      </div>
      {recorded?.fileDiffers && recorded.text === document.text && document.path && (
        <FileDiffers path={document.path} />
      )}
      <ChangedOnDisk document={document} />
      {draftedIn && !form && <Drafted runId={draftedIn} />}
      {view === "outline" ? (
        <PlanOutline document={document} />
      ) : (
        <Code
          label="The plan's text"
          language="yaml"
          text={document.text}
          spans={spans}
          reveal={reveal}
          onChange={(text) => usePlan.setState({ document: { ...document, text } })}
        />
      )}
    </div>
  );
  const dryRun = (
    <div className="fill">
      <div className="bar">
        <h3 className="grow">Dry run</h3>
        <Button look="quiet" icon={RefreshCw} aria-label="Check again" onClick={refresh} />
      </div>
      {continues && <Continuing runId={continues} forecast={(!failure && preview?.forecast) || null} />}
      {preview && !failure ? (
        <DryRun preview={preview} refresh={refresh} />
      ) : (
        <Scroller label="Problems">
          <div className="padded stack" role="alert">
            {failure?.problems ? (
              <Problems
                problems={failure.problems}
                onReveal={(place) => showView("text").then(() => setReveal(place))}
              />
            ) : (
              failure && <Explained why={failure} />
            )}
          </div>
        </Scroller>
      )}
      {form?.touched && <p className="padded muted small">{EDIT_IS_OPEN}</p>}
      <StartBar
        document={document}
        whyNoPreview={form?.touched ? EDIT_IS_OPEN : failure ? "First mend the plan." : "The dry run is not done yet."}
        earlierModel={preview?.forecast?.model}
        preview={current && settled === document && !failure && !form?.touched ? preview : undefined}
      />
    </div>
  );
  return (
    <Panes
      name="plans"
      panes={[
        { id: "editor", min: 320, content: editor },
        { id: "preview", size: "40%", min: 320, content: dryRun },
      ]}
    />
  );
}

export default function PlansScreen(): ReactElement {
  const { document, replacement } = usePlan();
  const discard = async (): Promise<null> => {
    if (replacement) discardEdits(replacement);
    return null;
  };
  return (
    <>
      {document ? <PlanEditor key={document.path} document={document} /> : <PlanLibrary />}
      {replacement && (
        <Dialog
          title="Discard your changes?"
          action="Discard"
          danger
          onSubmit={discard}
          onClose={() => usePlan.setState({ replacement: null })}
        >
          <p>The plan in the editor has changes that are not saved.</p>
        </Dialog>
      )}
    </>
  );
}

import "./plans.css";
import { File, FilePlus, Folder, FolderOpen, Play, Save, Sparkles } from "lucide-react";
import type { KeyboardEvent, ReactElement } from "react";
import { type Agent, can, folderOf, kindOf, withFolder } from "../../../engine/plan/agent-choices.ts";
import { call } from "../bridge.ts";
import { Button } from "../kit/controls.tsx";
import { DialogFrame } from "../kit/dialog.tsx";
import { useDraft } from "../kit/drafts.ts";
import { Form } from "../kit/form.tsx";
import { NumberField } from "../kit/number-field.tsx";
import { readNumber } from "../kit/numbers.ts";
import { goToRun } from "../run/run-store.ts";
import { openDialog, toast, useWhyStopped } from "../shell/app-store.ts";
import { AgentKindChoice, folderFault, ToolChoices } from "./agent-fields.tsx";
import { DraftingStatus, draftPlan, useDrafting } from "./drafting.tsx";
import { LinesField, PathRow } from "./fields.tsx";
import { ModelChoice } from "./model-choice.tsx";
import { editDocument, usePlan } from "./plan-store.ts";
import { addToTask, BLANK_TASK, isDocument, TASK_DRAFT, type TaskDraft } from "./task-draft.ts";

const BUDGET = { kind: "money" } as const;

/** Why the chosen agent could not use what it is given. */
function mismatch({ agent, files, folders }: TaskDraft): string | undefined {
  if (kindOf(agent) === "code" && files.some(isDocument))
    return "Python in the sandbox reads only text files. Choose another agent.";
  if (folders.length > 0 && kindOf(agent) !== "full" && !can(agent, "shell"))
    return "A second folder is read by commands, or by Python with packages.";
  return folderFault(agent);
}

function Paths({ draft, onChange }: { draft: TaskDraft; onChange(change: Partial<TaskDraft>): void }): ReactElement {
  const { agent, files, folders } = draft;
  const workspace = folderOf(agent);
  const pick = async (kind: "files" | "folder"): Promise<void> =>
    addToTask(await call("pickPaths", { kind, beside: null }));
  const [nextFolder = null, ...others] = folders;
  return (
    <fieldset className="field">
      <legend>Files and folders</legend>
      <div className="drop-zone">
        {workspace && (
          <PathRow
            icon={FolderOpen}
            path={workspace}
            note="works here"
            onRemove={() => onChange({ agent: withFolder(agent, nextFolder), folders: others })}
          />
        )}
        {(["folders", "files"] as const).map((kind) =>
          draft[kind].map((path) => (
            <PathRow
              key={path}
              icon={kind === "files" ? File : Folder}
              path={path}
              note="only read"
              onRemove={() => onChange({ [kind]: draft[kind].filter((each) => each !== path) })}
            />
          )),
        )}
        <div className="row wrap">
          <Button icon={FilePlus} onClick={() => pick("files")}>
            Add files…
          </Button>
          <Button icon={FolderOpen} onClick={() => pick("folder")}>
            {workspace ? "Add a folder…" : "Work in a folder…"}
          </Button>
          <span className="muted small">or drop them here</span>
        </div>
      </div>
      {(workspace || files.length > 0) && (
        <span className="muted small">
          You are asked once at the start.
          {(can(agent, "write_files") || can(agent, "shell")) && " At the end you accept the changes, or undo them."}
        </span>
      )}
    </fieldset>
  );
}

export function QuickTask(): ReactElement {
  const [draft, setDraft, discard] = useDraft(TASK_DRAFT, BLANK_TASK);
  const drafting = useDrafting((store) => store.busy);
  const stopped = useWhyStopped();
  const change = (part: Partial<TaskDraft>): void => setDraft({ ...draft, ...part });
  const agentProps = { agent: draft.agent, onChange: (agent: Agent) => change({ agent }) };
  const budget = readNumber(draft.budget, BUDGET);
  const choices = { ...draft, budget: budget.value ?? null };
  const unready =
    (draft.task.trim() === "" && "Say what is to be done.") ||
    (budget.fault && "Mend the budget.") ||
    folderFault(draft.agent);
  const cannotSave = unready || mismatch(draft);
  const cannotStart = stopped || cannotSave || (drafting && "A plan is being drafted.");
  const clear = (): void => {
    discard();
    useDrafting.setState({ failure: null });
  };
  const start = async (): Promise<void> => {
    const started = !cannotStart && (await call("startQuickTask", { choices, model_id: usePlan.getState().modelId }));
    if (!started) return;
    clear();
    goToRun(started.run_id);
  };
  const save = async (): Promise<void> => {
    const saved = await call("saveQuickTask", choices);
    if (saved) clear();
    editDocument(saved);
    // The editor may first ask about the plan that it has open.
    if (saved) toast("ok", `Saved ${saved.path}`);
  };
  const startOnEnter = (event: KeyboardEvent<HTMLTextAreaElement>): void => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    event.currentTarget.form?.requestSubmit();
  };
  return (
    <DialogFrame title="Quick task" large onClose={() => openDialog(null)}>
      <Form className="fill" onSubmit={start}>
        <div className="scroll quick-task">
          <div className="stack">
            <LinesField
              label="Task"
              value={draft.task}
              onChange={(task) => change({ task })}
              onKeyDown={startOnEnter}
              maxLength={100_000}
              placeholder={
                folderOf(draft.agent) ? "Make the failing tests pass" : "How many Fridays fall on the 13th in 2027?"
              }
            />
            <Paths draft={draft} onChange={change} />
          </div>
          <div className="stack">
            <AgentKindChoice {...agentProps} />
            <ToolChoices {...agentProps} />
            <NumberField
              label="Budget, in dollars"
              rule={BUDGET}
              value={draft.budget}
              placeholder="Only your ceilings in Settings"
              onChange={(typed) => change({ budget: typed })}
            />
            <ModelChoice />
          </div>
        </div>
        <DraftingStatus />
        <div className="row form-bar">
          <Button
            icon={Sparkles}
            title="Your model writes a plan of several tasks. You read it before anything runs."
            busy={drafting}
            whyNot={stopped || unready}
            onClick={() => draftPlan(choices)}
          >
            Draft a plan
          </Button>
          <Button icon={Save} whyNot={cannotSave} onClick={save}>
            Save as plan…
          </Button>
          <span className="grow muted small">{cannotStart}</span>
          <Button look="quiet" onClick={clear}>
            Clear
          </Button>
          <Button onClick={() => openDialog(null)}>Close</Button>
          <Button type="submit" look="primary" icon={Play} whyNot={cannotStart}>
            Start run
          </Button>
        </div>
      </Form>
    </DialogFrame>
  );
}

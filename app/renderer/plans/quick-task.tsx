import { FolderOpen, X } from "lucide-react";
import { type ReactElement, useState } from "react";
import { call } from "../bridge.ts";
import { Button, Field, Select, TextField } from "../kit/controls.tsx";
import { Dialog } from "../kit/dialog.tsx";
import { Revealed } from "../kit/text.tsx";
import { goToRun } from "../run/run-store.ts";
import { openDialog } from "../shell/app-store.ts";
import { ModelChoice } from "./model-choice.tsx";
import { usePlan } from "./plan-store.ts";

type AgentType = "code" | "toolcalling";

const AGENTS: Record<"alone" | "inFolder", [AgentType, string][]> = {
  alone: [
    ["code", "Writes Python, in the sandbox"],
    ["toolcalling", "Writes text only"],
  ],
  inFolder: [
    ["toolcalling", "Edits, and runs commands"],
    ["code", "Python, with packages"],
  ],
};

export function QuickTask(): ReactElement {
  const [task, setTask] = useState("");
  const [agent_type, setAgentType] = useState<AgentType>("code");
  const [folder, setFolder] = useState<string>();
  const start = async (): Promise<unknown> => {
    const started = await call("startQuickTask", { task, agent_type, folder, model_id: usePlan.getState().modelId });
    goToRun(started?.run_id);
    return started;
  };
  const pick = async (): Promise<void> => {
    const picked = await call("pickWorkspace", undefined);
    if (!picked) return;
    if (folder === undefined) setAgentType("toolcalling");
    setFolder(picked);
  };
  return (
    <Dialog
      title="Quick task"
      action="Start run"
      disabled={task.trim() === ""}
      onSubmit={start}
      onClose={() => openDialog(null)}
    >
      <TextField
        label="Task"
        value={task}
        onChange={setTask}
        placeholder={folder ? "Make the failing tests pass" : "How many Fridays fall on the 13th in 2027?"}
      />
      <div className="row">
        <Button icon={FolderOpen} onClick={pick}>
          Work in a folder…
        </Button>
        {folder && (
          <>
            <span className="grow prose">
              <Revealed text={folder} />
            </span>
            <Button icon={X} onClick={() => setFolder(undefined)}>
              No folder
            </Button>
          </>
        )}
      </div>
      {folder && (
        <p className="muted small">You are asked once at the start. At the end you accept the changes, or undo them.</p>
      )}
      <div className="fields">
        <Field label="Agent">
          {(id) => (
            <Select
              id={id}
              value={agent_type}
              onChange={setAgentType}
              options={AGENTS[folder ? "inFolder" : "alone"]}
            />
          )}
        </Field>
        <ModelChoice />
      </div>
    </Dialog>
  );
}

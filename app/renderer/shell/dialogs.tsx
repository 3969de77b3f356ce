import { Command } from "cmdk";
import { type ReactElement, useState } from "react";
import { plural } from "../../../engine/core/plural.ts";
import { REARM_PHRASE } from "../../../engine/policy/stop/state.ts";
import type { Screen } from "../../shared/ipc.ts";
import { call } from "../bridge.ts";
import { TextField } from "../kit/controls.tsx";
import { Dialog, DialogFrame } from "../kit/dialog.tsx";
import { useDraft } from "../kit/drafts.ts";
import { NumberField } from "../kit/number-field.tsx";
import { type NumberRule, readNumber } from "../kit/numbers.ts";
import { QuickTask } from "../plans/quick-task.tsx";
import { goToRun } from "../run/run-store.ts";
import { useRuns } from "../runs/runs-store.ts";
import { type DialogName, openDialog, show, toast } from "./app-store.ts";
import { COMMANDS, keysInWords, type Command as Offered, verify } from "./commands.ts";
import { SCREENS } from "./top-bar.tsx";

const DAY_MS = 86_400_000;
const DAYS: NumberRule = { kind: "whole", required: true };
const close = (): void => openDialog(null);

function Palette(): ReactElement {
  const runs = useRuns((store) => store.runs);
  const { command_palette: _itself, ...fromMenu } = COMMANDS;
  // The kill switch is left out on purpose: a fuzzy match and Enter is too easy a way to hit it.
  const commands: (Offered & { id?: string })[] = [
    ...Object.values(fromMenu),
    ...(Object.keys(SCREENS) as Screen[]).map((screen, index) => ({
      label: `Go to ${SCREENS[screen]}`,
      keys: `Mod+${index + 1}`,
      perform: () => show(screen),
    })),
    { label: "Verify the ledger", perform: () => verify() },
    { label: "Delete old runs…", perform: () => openDialog("delete_old") },
    ...runs
      .slice(0, 20)
      .map(({ run_id, title }) => ({ id: run_id, label: `Run: ${title}`, perform: () => goToRun(run_id) })),
  ];
  const choose = ({ perform }: Offered): void => {
    close();
    void perform();
  };
  return (
    <DialogFrame title="Commands" onClose={close} bare>
      <Command label="Commands" className="stack">
        <Command.Input className="input" placeholder="Type a command, or a run's title" />
        <Command.List style={{ maxHeight: 340, overflow: "auto" }}>
          <Command.Empty className="padded muted">Nothing matches.</Command.Empty>
          {commands.map((command) => (
            <Command.Item
              key={command.id ?? command.label}
              value={`${command.label} ${command.id ?? ""}`}
              className="menu-item"
              onSelect={() => choose(command)}
            >
              <span className="clip">{command.label}</span>
              <kbd className="muted">{keysInWords(command.keys ?? "")}</kbd>
            </Command.Item>
          ))}
        </Command.List>
      </Command>
    </DialogFrame>
  );
}

function Rearm(): ReactElement {
  const [confirmation, setConfirmation] = useState("");
  return (
    <Dialog
      title="Re-arm for new runs"
      action="Re-arm"
      whyNot={confirmation.trim().toLowerCase() !== REARM_PHRASE && `Type ${REARM_PHRASE} first.`}
      onSubmit={() => call("rearm", { confirmation })}
      onClose={close}
    >
      <p>Killed runs stay dead. The ledger records that you did this.</p>
      <TextField label={`Type ${REARM_PHRASE} to confirm`} value={confirmation} onChange={setConfirmation} />
    </Dialog>
  );
}

function DeleteOld(): ReactElement {
  const [typed, setTyped, discard] = useDraft("delete old runs", "30");
  const { value: days, fault } = readNumber(typed, DAYS);
  const remove = async (): Promise<unknown> => {
    if (typeof days !== "number") return undefined;
    const deleted = await call("deleteRuns", { before: Math.max(0, Date.now() - days * DAY_MS) });
    if (deleted) toast("ok", `${plural(deleted.length, "run")} deleted.`);
    return deleted;
  };
  return (
    <Dialog
      title="Delete old runs"
      action="Delete"
      danger
      whyNot={fault && "Give a number of days first."}
      discard={discard}
      onSubmit={remove}
      onClose={close}
    >
      <NumberField label="Runs that ended more than this many days ago" rule={DAYS} value={typed} onChange={setTyped} />
      <p className="muted">
        This cannot be undone. Their usage still counts towards ceilings, and a run that a kept run continues is kept
        too.
      </p>
    </Dialog>
  );
}

const DIALOGS: Record<DialogName, () => ReactElement> = {
  palette: Palette,
  quick_task: QuickTask,
  rearm: Rearm,
  delete_old: DeleteOld,
};

export default function Dialogs({ name }: { name: DialogName }): ReactElement {
  const Shown = DIALOGS[name];
  return <Shown />;
}

import type { ReactElement } from "react";
import type { Settings } from "../../../engine/settings/schema.ts";
import { useQuery } from "../bridge.ts";
import { Button, Checkbox, CopyButton } from "../kit/controls.tsx";
import { Explained, Notice } from "../kit/marks.tsx";
import { openDialog, useApp } from "../shell/app-store.ts";
import { keysInWords, verify } from "../shell/commands.ts";
import { type Editor, Group } from "./fields.tsx";

export function ThisMachine({ value: settings, onChange }: Editor<Settings>): ReactElement {
  const facts = useQuery("sandboxInfo", undefined).value;
  const confinement = useQuery("confinementProblem", undefined);
  const { data_folder = "", kill_shortcut, version } = useApp((store) => store.state) ?? {};
  return (
    <Group title="This machine" about={`Holdpoint ${version}`}>
      {facts?.problem && (
        <Notice tone="failed">
          {facts.problem} Code agents cannot run. Install Python, or set HOLDPOINT_PYTHON to its path.
        </Notice>
      )}
      {facts?.problem === null && (
        <Notice tone={facts.os_sandbox ? "ok" : "waiting"}>
          <p>
            {facts.os_sandbox ? `Code is confined by ${facts.isolation.backend}` : "Code is not confined here"}:{" "}
            {facts.isolation.why}.
          </p>
          <p className="muted prose">
            Python {facts.python?.version} at {facts.python?.executable}
          </p>
        </Notice>
      )}
      {confinement.value === null && <Notice tone="ok">Commands and full Python can be confined here.</Notice>}
      {confinement.value && (
        <>
          <Explained why={confinement.value} tone="waiting" />
          <div className="row">
            <Button busy={confinement.fetching} onClick={confinement.refresh}>
              Check again
            </Button>
            <span className="muted">Until this is mended, no plan with commands or full Python starts.</span>
          </div>
        </>
      )}
      <Checkbox
        label="Where the system confines nothing, run code all the same, with my account's rights"
        checked={settings.allow_unconfined_code}
        onChange={(allow_unconfined_code) => onChange({ ...settings, allow_unconfined_code })}
      />
      <Checkbox
        label="Let the terminal that hosts a run approve its requests"
        checked={settings.terminal_approvals}
        onChange={(terminal_approvals) => onChange({ ...settings, terminal_approvals })}
      />
      <p>
        The kill switch's shortcut is <kbd>{keysInWords(kill_shortcut?.keys ?? "")}</kbd>.{" "}
        {kill_shortcut?.global
          ? "The desktop accepted it for use in any program."
          : "The desktop refused it, so it works only in this window."}
      </p>
      <div className="row wrap">
        <span className="prose">
          Data folder: <code>{data_folder}</code>
        </span>
        <CopyButton text={data_folder} what="the path" />
        <span className="grow" />
        <Button onClick={() => verify()}>Verify the ledger</Button>
        <Button onClick={() => openDialog("delete_old")}>Delete old runs…</Button>
      </div>
    </Group>
  );
}

import { AlarmClock } from "lucide-react";
import { type ReactElement, useEffect, useState } from "react";
import { call, useQuery } from "../bridge.ts";
import { Button } from "../kit/controls.tsx";
import { DialogFrame } from "../kit/dialog.tsx";
import { Explained, Notice } from "../kit/marks.tsx";
import { numbered, TextBlock } from "../kit/text.tsx";
import { useApp } from "../shell/app-store.ts";
import { isUnsaved, usePlan } from "./plan-store.ts";

function CronDialog({ path, onClose }: { path: string; onClose(): void }): ReactElement {
  const model_id = usePlan((store) => store.modelId);
  const { value, failure } = useQuery("cronLine", { path, model_id });
  const [copied, setCopied] = useState(false);
  const line = value?.line;
  useEffect(() => {
    // Cron ignores a last line that has no end.
    if (line) void call("copyText", { text: `${line}\n` }).then((reply) => setCopied(reply === null));
  }, [line]);
  return (
    <DialogFrame title="Run this plan from cron" onClose={onClose}>
      <div className="stack cron-line">
        {failure && <Explained why={failure} />}
        {!failure && !value && <Notice tone="busy">Trying the command in an empty environment, as a dry run…</Notice>}
        {value && (
          <>
            <p role="status">
              {copied && "Copied. "}Paste it into <code>crontab -e</code>. It runs at 2:00 each night, and parks when it
              needs you.
            </p>
            <TextBlock text={value.line} />
            {value.problems.length === 0 ? (
              <Notice tone="ok">A dry run in an empty environment found nothing missing.</Notice>
            ) : (
              <p>In an empty environment, as cron's is, the run would not start:</p>
            )}
            {numbered(value.problems).map(([key, why]) => (
              <Explained key={key} why={why} tone="waiting" />
            ))}
            <p className="muted">
              Cron cannot reach a key or a sign-in that is only in the app's keychain, or your shell's variables. Set
              each variable in the crontab, above this line.
            </p>
          </>
        )}
      </div>
      <div className="row" style={{ justifyContent: "end" }}>
        <Button onClick={onClose}>Close</Button>
      </div>
    </DialogFrame>
  );
}

export function CopyCronLine({ path }: { path: string | null }): ReactElement | null {
  const [open, setOpen] = useState(false);
  const unsaved = usePlan(isUnsaved) || path === null;
  if (useApp((store) => store.state?.platform) === "win32") return null;
  return (
    <>
      <Button
        look="quiet"
        icon={AlarmClock}
        whyNot={unsaved && "Cron runs the file, so save the plan first."}
        onClick={() => setOpen(true)}
      >
        Copy cron line
      </Button>
      {open && path !== null && <CronDialog path={path} onClose={() => setOpen(false)} />}
    </>
  );
}

import { Play, Square } from "lucide-react";
import { type KeyboardEvent, type ReactElement, useEffect, useRef, useState } from "react";
import { plural } from "../../../engine/core/plural.ts";
import type { RefusalDetail } from "../../../engine/ledger/ledger.ts";
import type { ScratchResult } from "../../../engine/run/scratch/scratch.ts";
import { allowedImports } from "../../../engine/sandbox/rules.ts";
import type { Reply } from "../../shared/ipc.ts";
import { request } from "../bridge.ts";
import { Code, Violations } from "../editor/code.tsx";
import { Button, Checkbox } from "../kit/controls.tsx";
import { useDraft } from "../kit/drafts.ts";
import { Scroller } from "../kit/layout.tsx";
import { Explained, Notice } from "../kit/marks.tsx";
import { Panes } from "../kit/panes.tsx";
import { Revealed, Section, TextSection } from "../kit/text.tsx";
import { useStopped } from "../shell/app-store.ts";

const SAMPLE = 'import os\nimport statistics\n\nprint(statistics.mean([3, 5, 10]))\nprint(open("notes.txt").read())\n';

/** The refused step in whose place the code is run. */
export type Tried = Pick<RefusalDetail, "run_id" | "seq" | "title" | "code">;

function settingWords({ syntax, inputs, tools, replayed, result }: ScratchResult): string {
  return [
    `The ${syntax} syntax`,
    inputs.length > 0 && `inputs: ${inputs.join(", ")}`,
    replayed > 0 && `${plural(replayed, "earlier step")} replayed`,
    tools.length > 0 && `recorded results only for ${tools.join(", ")}`,
    result.isolation.backend ? `confined by ${result.isolation.backend}` : "not confined",
  ]
    .filter(Boolean)
    .join(" · ");
}

function Outcome({ tried }: { tried: ScratchResult }): ReactElement {
  const { status, ran, violations, stdout, error, answer } = tried.result;
  return (
    <>
      {status === "ok" && <Notice tone="ok">It ran, and nothing was refused.</Notice>}
      {status === "refused" && (
        <Notice tone="refused">{ran ? "Refused as it ran." : "Refused before any of it ran."}</Notice>
      )}
      {status === "error" && <Notice tone="failed">It failed, and no rule refused it.</Notice>}
      {status === "timeout" && <Notice tone="failed">It ran out of time.</Notice>}
      {violations.length > 0 && <Violations violations={violations} />}
      {tried.differences.map((words) => (
        <Notice key={words} tone="waiting">
          <Revealed text={words} />
        </Notice>
      ))}
      <TextSection title="Error" text={status === "refused" ? null : error} />
      <TextSection title="Printed" text={stdout} />
      <TextSection title="Answer" text={answer} />
      <Section title="How it was run">
        <p className="muted prose">
          <Revealed text={settingWords(tried)} />
        </p>
      </Section>
      <Section title="Allowed imports">
        <p className="muted">{allowedImports(tried.syntax).join(", ")}</p>
      </Section>
    </>
  );
}

export function Scratch({ step, onLeaveStep }: { step: Tried | null; onLeaveStep(): void }): ReactElement {
  const original = step?.code ?? SAMPLE;
  const [code, setCode, restore] = useDraft(step ? `scratch ${step.run_id} ${step.seq}` : "scratch", original);
  const [extended, setExtended] = useState(false);
  const setting = step
    ? { run_id: step.run_id, seq: step.seq }
    : ({ syntax: extended ? "extended" : "default" } as const);
  const asked = JSON.stringify([code, setting]);
  const [last, setLast] = useState<{ asked: string; reply: Reply<ScratchResult | null> } | null>(null);
  const [running, setRunning] = useState(false);
  const tries = useRef(0);
  const stopped = useStopped();
  const run = async (): Promise<void> => {
    const own = ++tries.current;
    setRunning(true);
    const reply = await request("tryCode", { code, setting });
    if (own !== tries.current) return;
    setRunning(false);
    setLast({ asked, reply });
  };
  // biome-ignore lint/correctness/useExhaustiveDependencies: once, on opening. Half-typed code is not run.
  useEffect(() => {
    void run();
    return () => void request("stopTrying", undefined);
  }, []);
  const runOnKeys = (event: KeyboardEvent): void => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    event.stopPropagation();
    void run();
  };
  const reply = last?.asked === asked ? last.reply : null;
  const tried = reply?.ok ? reply.value : null;
  const editor = (
    <div className="fill" onKeyDownCapture={runOnKeys}>
      <div className="bar">
        {step ? (
          <>
            <span className="grow clip" title={step.title}>
              <span className="muted">As in </span>
              <Revealed text={step.title} />
            </span>
            {code !== original && (
              <Button look="quiet" onClick={restore}>
                Undo my edits
              </Button>
            )}
            <Button look="quiet" onClick={onLeaveStep}>
              Leave the task
            </Button>
          </>
        ) : (
          <div className="grow">
            <Checkbox label="Extended syntax" checked={extended} onChange={setExtended} />
          </div>
        )}
        {running && (
          <Button icon={Square} onClick={() => request("stopTrying", undefined)}>
            Stop
          </Button>
        )}
        <Button
          look="primary"
          icon={Play}
          busy={running}
          whyNot={stopped && "The kill switch is engaged."}
          onClick={run}
        >
          Run
        </Button>
      </div>
      <Code label="Scratch Python" language="python" text={code} onChange={setCode} spans={tried?.result.violations} />
    </div>
  );
  const verdict = (
    <div className="fill">
      <Scroller label="What came of it">
        <div className="padded stack loose" aria-live="polite">
          {running ? (
            <Notice tone="busy">Running…</Notice>
          ) : tried ? (
            <Outcome tried={tried} />
          ) : reply && !reply.ok ? (
            <Explained why={reply.failure} />
          ) : (
            <Notice tone="neutral">
              {reply ? "You stopped it." : "This code has not been run."} Press Run, or Ctrl+Enter. It runs confined,
              and calls no tool.
            </Notice>
          )}
        </div>
      </Scroller>
    </div>
  );
  return (
    <Panes
      name="scratch"
      panes={[
        { id: "editor", min: 300, content: editor },
        { id: "verdict", size: "38%", min: 240, content: verdict },
      ]}
    />
  );
}

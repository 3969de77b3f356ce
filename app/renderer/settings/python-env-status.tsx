import "./python-env.css";
import { type ReactElement, type ReactNode, useEffect, useRef, useState } from "react";
import type { EnvChange } from "../../../engine/python-env/change.ts";
import type { Progress } from "../../../engine/python-env/keeper.ts";
import type { CallResults, Failure } from "../../shared/ipc.ts";
import { call, request, useQuery } from "../bridge.ts";
import { Button } from "../kit/controls.tsx";
import { Explained, Notice } from "../kit/marks.tsx";
import { Revealed, TextBlock } from "../kit/text.tsx";

const BUSY_POLL_MS = 300;
/** A terminal, or the person's own pip, may change it at any time. */
const IDLE_POLL_MS = 2000;

export interface PythonEnv {
  state: CallResults["pythonEnv"] | undefined;
  busy: boolean;
  /** Why the state could not be read, or the last change did not begin. */
  refusal: Failure | undefined;
  change(change: EnvChange): Promise<void>;
}

const underWay = (progress: Progress | null | undefined): boolean =>
  progress?.status === "working" || progress?.status === "undoing";

/** The main process holds the progress, so leaving the screen loses nothing. */
export function usePythonEnv(): PythonEnv {
  const { value: state, failure, refresh } = useQuery("pythonEnv", undefined);
  const [refusal, setRefusal] = useState<Failure>();
  const busy = state?.status === "changing" || underWay(state?.progress);
  useEffect(() => {
    const timer = setInterval(refresh, busy ? BUSY_POLL_MS : IDLE_POLL_MS);
    return () => clearInterval(timer);
  }, [busy, refresh]);
  // A double click's second half is refused, which is no news once the first is seen to be at work.
  useEffect(() => {
    if (busy && refusal) setRefusal(undefined);
  }, [busy, refusal]);
  const change = async (wanted: EnvChange): Promise<void> => {
    const reply = await request("changePythonEnv", wanted);
    setRefusal(reply.ok ? undefined : reply.failure);
    refresh();
  };
  return { state, busy, refusal: failure ?? refusal, change };
}

function Working({ progress: { change, status, lines } }: { progress: Progress }): ReactElement {
  const doing =
    change.action === "make"
      ? "Making the environment"
      : `${change.action === "add" ? "Adding" : "Removing"} ${change.names.join(", ")}`;
  return (
    <div className="card row">
      <div className="stack grow">
        <span role="status">{status === "undoing" ? "Putting back what was there" : doing}…</span>
        <progress className="env-progress" aria-label={doing} />
        <code className="clip muted small">
          <Revealed text={lines.at(-1)?.trim() ?? "Starting"} />
        </code>
      </div>
      <Button
        whyNot={status === "undoing" && "It is being cancelled."}
        onClick={() => call("cancelPythonEnvChange", undefined)}
      >
        Cancel
      </Button>
    </div>
  );
}

function Outcome({ progress: { status, failure, lines } }: { progress: Progress }): ReactNode {
  if (status === "cancelled") return <p role="status">Cancelled. Nothing was changed.</p>;
  if (!failure) return null;
  return (
    <div role="alert" className="stack">
      <Explained why={failure} />
      {lines.length > 0 && (
        <details>
          <summary className="muted">The installer's output</summary>
          <TextBlock text={lines.join("\n")} />
        </details>
      )}
    </div>
  );
}

/** What stands between the person and a whole environment, with the one click that ends it. */
export function EnvStatus({ env: { state, busy, refusal, change } }: { env: PythonEnv }): ReactNode {
  if (!state) return refusal && <Explained why={refusal} />;
  const { own, status, problem, progress } = state;
  if (progress && underWay(progress)) return <Working progress={progress} />;
  if (busy) return <Notice tone="busy">Another Holdpoint is changing the environment.</Notice>;
  return (
    <>
      {problem && <Explained why={problem} />}
      {own && status !== "ready" && (
        <div className="row wrap">
          <Button look="primary" onClick={() => change({ action: "make" })}>
            {status === "absent" ? "Make the environment" : "Mend the environment"}
          </Button>
          {status === "absent" && (
            <span className="muted">Not made yet. This downloads pandas, matplotlib, openpyxl and pytest.</span>
          )}
        </div>
      )}
      {refusal ? <Explained why={refusal} /> : own && progress && <Outcome progress={progress} />}
    </>
  );
}

/** For a plan that needs full Python. It shows nothing once the environment is ready, and calls `onMade` then. */
export function MakePythonEnv({ onMade }: { onMade(): void }): ReactNode {
  const env = usePythonEnv();
  const ready = env.state?.status === "ready" && !env.busy;
  const told = useRef(false);
  useEffect(() => {
    if (ready && !told.current) onMade();
    told.current = ready;
  }, [ready, onMade]);
  return ready ? null : (
    <div className="stack">
      <EnvStatus env={env} />
    </div>
  );
}

import { OctagonX } from "lucide-react";
import type { ReactElement, ReactNode } from "react";
import { plural } from "../../../engine/ledger/folds/wording.ts";
import type { StopState } from "../../../engine/policy/stop/state.ts";
import { Button } from "../kit/controls.tsx";
import { Explained, Notice } from "../kit/marks.tsx";
import { Revealed } from "../kit/text.tsx";
import { when } from "../kit/time.ts";
import { openDialog, useApp } from "./app-store.ts";

function Stopped({ stop: { reason, at, can_rearm, receipts } }: { stop: StopState }): ReactElement {
  const children = receipts.flatMap((receipt) => receipt.children);
  const seen = children.filter(({ ended_by }) => ended_by !== null).length;
  const inFlight = receipts.flatMap((receipt) => receipt.in_flight).length;
  const facts = [
    ...(receipts.length > 0 ? [`${plural(receipts.length, "run")} ended.`] : []),
    ...(children.length > 0 ? [`Child processes seen to exit: ${seen} of ${children.length}.`] : []),
    ...(inFlight > 0 ? [`${plural(inFlight, "call")} in flight may have finished.`] : []),
    can_rearm ? "Nothing starts until you re-arm." : "Nothing can start. To re-arm, restart Holdpoint.",
  ];
  return (
    <div className="stopped" role="alert">
      <OctagonX />
      <div className="grow">
        <strong>
          Stopped{at !== null && ` at ${when(at)}`}: <Revealed text={reason} />
        </strong>
        <div>{facts.join(" ")}</div>
      </div>
      {can_rearm && <Button onClick={() => openDialog("rearm")}>Re-arm…</Button>}
    </div>
  );
}

export function Banners(): ReactNode {
  const state = useApp((store) => store.state);
  if (!state) return null;
  return (
    <>
      {state.stop.engaged && <Stopped stop={state.stop} />}
      {state.ledger_problem && (
        <div role="alert">
          <Explained why={state.ledger_problem} />
        </div>
      )}
      {state.socket_problem && (
        <Notice tone="waiting">
          Outside agents and the command line cannot reach this window: {state.socket_problem}
        </Notice>
      )}
    </>
  );
}

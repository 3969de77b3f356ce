import { OctagonX } from "lucide-react";
import type { ReactElement } from "react";
import { plural } from "../../../engine/core/plural.ts";
import type { StopReceipt, StopState } from "../../../engine/policy/stop/state.ts";
import { useQuery } from "../bridge.ts";
import { Button } from "../kit/controls.tsx";
import { numbered, Revealed } from "../kit/text.tsx";
import { when } from "../kit/time.ts";
import { goToRun } from "../run/run-store.ts";
import { useRuns } from "../runs/runs-store.ts";
import { openDialog } from "./app-store.ts";

const MOST_LINES = 4;

function figures({ runs }: StopReceipt): string[] {
  const children = runs.flatMap((run) => run.children);
  const seen = children.filter(({ ended_by }) => ended_by !== null).length;
  const inFlight = runs.flatMap((run) => run.in_flight).length;
  return [
    ...(runs.length > 0 ? [`${plural(runs.length, "run")} ended.`] : []),
    ...(children.length > 0 ? [`Child processes seen to exit: ${seen} of ${children.length}.`] : []),
    ...(inFlight > 0 ? [`${plural(inFlight, "call")} in flight may have finished.`] : []),
  ];
}

/** What the person has to look into. A model call in flight changed nothing, so it is only counted. */
function looseEnds({ runs, unanswered }: StopReceipt): { run_id: string; title: string; words: string }[] {
  return [
    ...unanswered.map((run) => ({
      ...run,
      words: "has not confirmed its end. If its process is suspended, it ends as it wakes.",
    })),
    ...runs.flatMap(({ run_id, title, in_flight, children }) =>
      [
        ...in_flight.filter(({ kind }) => kind === "tool").map(({ summary }) => `had this in flight: ${summary}`),
        ...children
          .filter(({ ended_by }) => ended_by === null)
          .map(({ what, pid }) => `has a process that was not seen to exit: ${what} (pid ${pid})`),
      ].map((words) => ({ run_id, title, words })),
    ),
  ];
}

function whatNext({ can_rearm, rearmed, standing }: StopState): string {
  if (can_rearm) return "Nothing starts until you re-arm.";
  if (standing) return "Nothing can start. To re-arm, restart Holdpoint.";
  const since = rearmed ? `${rearmed.by} re-armed at ${when(rearmed.at)}, so other` : "Other";
  return `${since} processes can run, and the kill switch stops them. This window starts nothing until you restart it.`;
}

export function StopBanner({ stop }: { stop: StopState }): ReactElement {
  const version = useRuns(({ endingsVersion }) => `${endingsVersion} ${stop.at} ${stop.standing}`);
  const receipt = useQuery("stopReceipt", undefined, version).value ?? { runs: [], unanswered: [] };
  const lines = looseEnds(receipt);
  return (
    <div className="stopped" data-standing={stop.standing} role="alert">
      <OctagonX />
      <div className="grow">
        <strong>
          {stop.standing ? "Stopped" : "This window was stopped"}
          {stop.at !== null && ` at ${when(stop.at)}`}: <Revealed text={stop.reason} />
        </strong>
        <div>{[...figures(receipt), whatNext(stop)].join(" ")}</div>
        {numbered(lines.slice(0, MOST_LINES)).map(([key, { run_id, title, words }]) => (
          <div key={key} className="clip" title={words}>
            <button type="button" className="link clip" title={title} onClick={() => goToRun(run_id)}>
              <Revealed text={title} />
            </button>{" "}
            <Revealed text={words} />
          </div>
        ))}
        {lines.length > MOST_LINES && <div>And {lines.length - MOST_LINES} more, in each run's kill receipt.</div>}
      </div>
      {stop.can_rearm && <Button onClick={() => openDialog("rearm")}>Re-arm…</Button>}
    </div>
  );
}

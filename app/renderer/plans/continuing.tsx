import type { ReactElement } from "react";
import { plural } from "../../../engine/core/plural.ts";
import type { Carried, Forecast } from "../../../engine/run/continuing/forecast.ts";
import { Checkbox } from "../kit/controls.tsx";
import { Notice } from "../kit/marks.tsx";
import { openPlan, usePlan } from "./plan-store.ts";

function carriedBy({ paused, breakpoints, notes }: Forecast): [Carried, string][] {
  const all: [Carried, number, string][] = [
    ["pause", Number(paused), "Stay paused"],
    ["breakpoints", breakpoints, `Keep ${plural(breakpoints, "added breakpoint")}`],
    ["notes", notes, `Pass on ${plural(notes, "note")}`],
  ];
  return all.filter(([, count]) => count > 0).map(([what, , label]) => [what, label]);
}

/** What the run that is being continued hands on. The dry run below it names each task that is done again. */
export function Continuing({ runId, forecast }: { runId: string; forecast: Forecast | null }): ReactElement {
  const drop = usePlan((store) => store.drop);
  const carried = forecast ? carriedBy(forecast) : [];
  return (
    <Notice tone="busy">
      <p>
        This continues run {runId.slice(0, 8)}, and what it spent still counts.{" "}
        {forecast &&
          `It keeps ${plural(forecast.kept, "answer")}${forecast.scripted ? " from scripted replies" : ""} and redoes ${forecast.redone.length || "none"}. `}
        <button type="button" className="link" onClick={() => usePlan.setState({ continues: null })}>
          Start afresh instead
        </button>
      </p>
      {carried.length > 0 && (
        <div className="row wrap" style={{ columnGap: 16, marginTop: 6 }}>
          {carried.map(([what, label]) => (
            <Checkbox
              key={what}
              label={label}
              checked={!drop.includes(what)}
              onChange={(keep) =>
                usePlan.setState({ drop: keep ? drop.filter((each) => each !== what) : [...drop, what] })
              }
            />
          ))}
        </div>
      )}
    </Notice>
  );
}

export function FileDiffers({ path }: { path: string }): ReactElement {
  return (
    <Notice tone="neutral">
      This is the plan as it ran. Its file says something else.{" "}
      <button type="button" className="link" onClick={() => openPlan(path, usePlan.getState().continues)}>
        Use the file instead
      </button>
    </Notice>
  );
}

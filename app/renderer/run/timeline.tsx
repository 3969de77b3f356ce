import { ChevronDown, ChevronRight } from "lucide-react";
import { type MouseEvent, type ReactElement, useState } from "react";
import type { RunView } from "../../../engine/ledger/folds/run-view.ts";
import { duration, figure } from "../../../engine/ledger/folds/wording.ts";
import type { Timeline as Data } from "../../../engine/ledger/ledger.ts";
import { useQuery } from "../bridge.ts";
import { Button, Select } from "../kit/controls.tsx";
import { stopwatch, useThrottled } from "../kit/time.ts";
import { gaugeKey } from "./gauges.tsx";
import { goToRun, useRun } from "./run-store.ts";

const LANES = { model: "Model", code: "Code", tool: "Tools", waiting: "Waiting" } as const;
const KINDS = Object.keys(LANES) as (keyof typeof LANES)[];
const WIDTH = 1000;
const LANE_HEIGHT = 17;
const CHART_HEIGHT = 68;

interface Drawing {
  data: Data;
  x(at: number): number;
  cursor: ReactElement | null;
}

function Lanes({ data, x, cursor }: Drawing): ReactElement {
  const pick = ({ currentTarget, clientX, clientY }: MouseEvent): void => {
    const box = currentTarget.getBoundingClientRect();
    const at = ((clientX - box.left) / box.width) * WIDTH;
    const kind = KINDS[Math.floor((clientY - box.top) / LANE_HEIGHT)];
    const span = data.spans.findLast((each) => each.kind === kind && x(each.start) <= at + 3);
    if (span) goToRun(useRun.getState().runId, span.seq);
  };
  const bars = (kind: string, lane: number): string =>
    data.spans
      .filter((span) => span.kind === kind)
      .map(
        ({ start, end }) =>
          `M${Math.min(WIDTH - 3, x(start))} ${lane * LANE_HEIGHT + 3}h${Math.max(3, x(end) - x(start))}v11h-${Math.max(3, x(end) - x(start))}z`,
      )
      .join("");
  return (
    <div className="lanes">
      <dl className="small">
        {KINDS.map((kind) => (
          <div key={kind} className="row">
            <dt className="grow">{LANES[kind]}</dt>
            <dd className="muted numeric">{duration(data.total_ms[kind])}</dd>
          </div>
        ))}
      </dl>
      {/* biome-ignore lint/a11y/useKeyWithClickEvents: the step log reaches the same rows by keyboard. */}
      <svg
        role="img"
        aria-label="Model, code, tool and waiting time"
        viewBox={`0 0 ${WIDTH} ${CHART_HEIGHT}`}
        preserveAspectRatio="none"
        onClick={pick}
      >
        {KINDS.map((kind, lane) => (
          <path key={kind} className={`span-${kind}`} d={bars(kind, lane)} />
        ))}
        {cursor}
      </svg>
    </div>
  );
}

function UsageChart({ data, x, cursor }: Drawing): ReactElement | null {
  const [chosen, setChosen] = useState("");
  const gauges = new Map(data.readings.flatMap((reading) => reading.gauges).map((gauge) => [gaugeKey(gauge), gauge]));
  const gauge = gauges.get(chosen) ?? [...gauges.values()][0];
  if (!gauge) return null;
  const points = data.readings.flatMap(({ at, gauges: read }) =>
    read
      .filter((each) => gaugeKey(each) === gaugeKey(gauge) && each.spent !== null)
      .map(({ spent }) => ({ at, spent: spent ?? 0 })),
  );
  const top = Math.max(gauge.limit, ...points.map(({ spent }) => spent)) || 1;
  const y = (value: number): number => CHART_HEIGHT - 2 - (value / top) * (CHART_HEIGHT - 8);
  const line = `M0 ${y(0)}${points.map(({ at, spent }) => `H${x(at)}V${y(spent)}`).join("")}H${WIDTH}`;
  const words = `${figure(gauge.spent, gauge.unit)} of ${figure(gauge.limit, gauge.unit)}`;
  return (
    <div className="lanes">
      <div className="stack small" style={{ gap: 2 }}>
        <Select
          aria-label="Ceiling to chart"
          value={gaugeKey(gauge)}
          onChange={setChosen}
          options={[...gauges].map(([key, { label }]) => [key, label])}
        />
        <span className="muted numeric">{words}</span>
        <span className="muted">┄ the ceiling</span>
      </div>
      <svg
        role="img"
        aria-label={`${gauge.label} over time: ${words}`}
        viewBox={`0 0 ${WIDTH} ${CHART_HEIGHT}`}
        preserveAspectRatio="none"
      >
        <path className="usage-area" d={`${line}V${y(0)}z`} />
        <path className="usage-line" d={line} />
        <path className="ceiling-line" d={`M0 ${y(gauge.limit)}H${WIDTH}`} />
        {cursor}
      </svg>
    </div>
  );
}

function Charts({ view, at }: { view: RunView; at: number | undefined }): ReactElement | null {
  const { run_id, at: start } = view.started;
  const data = useQuery("timeline", { run_id }, useThrottled(view.seq, 1000)).value;
  if (!data) return null;
  const end =
    view.finished?.at ?? Math.max(start, ...data.spans.map((span) => span.end), data.readings.at(-1)?.at ?? 0);
  const x = (time: number): number => Math.max(0, Math.min(WIDTH, ((time - start) / Math.max(1, end - start)) * WIDTH));
  const drawing = {
    data,
    x,
    cursor: at === undefined ? null : <path className="cursor-line" d={`M${x(at)} 0V${CHART_HEIGHT}`} />,
  };
  return (
    <div className="charts">
      <Lanes {...drawing} />
      <UsageChart {...drawing} />
    </div>
  );
}

/** `view` is the run as it is now, wherever the scrubber stands. `lastRow` is the last one that the scrubber lets through. */
export function Timeline({ view, lastRow }: { view: RunView; lastRow: number | undefined }): ReactElement {
  const [open, setOpen] = useState(localStorage.getItem("timeline") === "open");
  const upTo = useRun((store) => store.upTo);
  const at = useRun(({ rows }) =>
    upTo === null ? undefined : rows.get(lastRow ?? 0)?.findLast(({ seq }) => seq <= upTo)?.at,
  );
  const toggle = (): void => {
    localStorage.setItem("timeline", open ? "closed" : "open");
    setOpen(!open);
  };
  const scrub = (seq: number): void => useRun.setState({ upTo: seq >= view.seq ? null : seq, selection: null });
  return (
    <section className="timeline" aria-label="Timeline">
      <div className="row" style={{ height: 34, padding: "0 12px 0 6px" }}>
        <Button look="quiet" icon={open ? ChevronDown : ChevronRight} aria-expanded={open} onClick={toggle}>
          Timeline
        </Button>
        {view.finished && (
          <>
            <input
              type="range"
              className="grow"
              aria-label="Scrub through the run"
              min={1}
              max={view.seq}
              value={upTo ?? view.seq}
              onChange={(event) => scrub(Number(event.target.value))}
            />
            <span className="muted small numeric scrub-words">
              {upTo === null ? "At the end" : `As it was at ${stopwatch((at ?? view.started.at) - view.started.at)}`}
            </span>
          </>
        )}
      </div>
      {open && <Charts view={view} at={at} />}
    </section>
  );
}

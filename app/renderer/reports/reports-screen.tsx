import "./reports.css";
import { Download } from "lucide-react";
import { type ReactElement, useEffect, useRef, useState } from "react";
import { revealHidden } from "../../../engine/core/hidden-characters.ts";
import type { ReportFilter } from "../../../engine/ledger/reports/filter.ts";
import { call, useQuery } from "../bridge.ts";
import { Button, Select } from "../kit/controls.tsx";
import { Scroller } from "../kit/layout.tsx";
import { Notice } from "../kit/marks.tsx";
import { useDebounced, useThrottled } from "../kit/time.ts";
import { toast } from "../shell/app-store.ts";
import { choose, filterOf, SPANS, useChoices } from "./choices.ts";
import { Decisions } from "./decisions.tsx";
import { Spend } from "./spend.tsx";

const REFRESH_MS = 3000;
const TITLE_CHARS = 70;
const TABLES = [
  ["spend", "Spend"],
  ["decisions", "Decisions"],
] as const;

/** Changes as the ledger grows, but not so often that a busy run keeps the screen asking. */
function useLedgerVersion(): number {
  const [version, setVersion] = useState(0);
  useEffect(
    () => window.holdpoint.onPush((push) => push.type === "events" && setVersion(Math.floor(Date.now() / 250))),
    [],
  );
  return useThrottled(version, REFRESH_MS);
}

function PlanChoice({ plan, version }: { plan: ReportFilter["plan"]; version: number }): ReactElement {
  const { value: plans = [] } = useQuery("reportedPlans", undefined, version);
  const listed = plans.map(({ plan: key, title }): [string, string] => {
    const isShared = plans.some((other) => other.title === title && other.plan !== key);
    return [JSON.stringify(key), revealHidden(isShared ? key.slice(-TITLE_CHARS) : title.slice(0, TITLE_CHARS))];
  });
  const value = JSON.stringify(plan) ?? "";
  if (value && !listed.some(([key]) => key === value))
    listed.unshift([value, revealHidden(plan?.slice(-TITLE_CHARS) ?? "Deleted runs")]);
  return (
    <Select
      aria-label="Plan"
      value={value}
      options={[["", "All plans"], ...listed]}
      onChange={(key) => choose({ plan: key ? JSON.parse(key) : undefined })}
    />
  );
}

function DayChoice({ which, label }: { which: "since" | "until"; label: string }): ReactElement {
  // Not controlled: a day that is half typed has no value, and setting that would clear the field.
  const day = useChoices((choices) => choices[which]);
  const field = useRef<HTMLInputElement>(null);
  useEffect(() => {
    if (day && field.current && field.current.value !== day) field.current.value = day;
  }, [day]);
  return (
    <input
      ref={field}
      type="date"
      className="input"
      aria-label={label}
      max="9999-12-31"
      onChange={({ target }) => choose({ [which]: target.value >= "1" ? target.value : undefined })}
    />
  );
}

export default function ReportsScreen(): ReactElement {
  const choices = useChoices();
  const { table, span } = choices;
  const filter = filterOf({ ...choices, text: useDebounced(choices.text, 250) });
  const version = useLedgerVersion();
  const save = async (): Promise<void> => {
    const file = await call("exportReport", { filter, table });
    if (file) toast("ok", `Saved ${file}`);
  };
  const isBackwards = filter.since && filter.until && filter.since > filter.until;
  return (
    <div className="fill reports">
      <div className="bar">
        <h1 className="offscreen">Reports</h1>
        {TABLES.map(([name, label]) => (
          <button
            key={name}
            type="button"
            className="tab"
            aria-pressed={name === table}
            onClick={() => choose({ table: name })}
          >
            {label}
          </button>
        ))}
        <span className="grow" />
        <Select
          aria-label="Days"
          value={span}
          options={SPANS}
          onChange={(chosen) => choose({ span: chosen, since: filter.since, until: filter.until })}
        />
        {span === "chosen" && (
          <>
            <DayChoice which="since" label="First day" />
            <DayChoice which="until" label="Last day" />
          </>
        )}
        <PlanChoice plan={filter.plan} version={version} />
        <Button icon={Download} onClick={save}>
          Export CSV…
        </Button>
      </div>
      <Scroller key={table} label={table === "spend" ? "Spend" : "Decisions"}>
        <div className="report stack">
          {isBackwards ? (
            <Notice tone="waiting">The first day is after the last.</Notice>
          ) : table === "spend" ? (
            <Spend filter={filter} version={version} />
          ) : (
            <Decisions filter={filter} version={version} />
          )}
        </div>
      </Scroller>
    </div>
  );
}

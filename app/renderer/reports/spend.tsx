import { ChartColumn, X } from "lucide-react";
import { type ReactElement, useState } from "react";
import { revealHidden } from "../../../engine/core/hidden-characters.ts";
import { plural } from "../../../engine/core/plural.ts";
import type { ReportFilter } from "../../../engine/ledger/reports/filter.ts";
import {
  caveatsOf,
  dayOf,
  type SpendTotal,
  startOfDay,
  totalCostWords,
  totalTokenWords,
} from "../../../engine/ledger/reports/report.ts";
import { useQuery } from "../bridge.ts";
import { Button } from "../kit/controls.tsx";
import { Empty, Explained, Pill } from "../kit/marks.tsx";
import { Revealed } from "../kit/text.tsx";
import { Chart } from "./chart.tsx";
import { choose } from "./choices.ts";
import { FULL_DAY } from "./dates.ts";

const FIRST_ROWS = 7;

interface TotalsProps {
  by: "Plan" | "Model" | "Day";
  totals: SpendTotal[];
  /** How many there are, where `totals` has only the first. */
  count?: number;
  onChoose(key: string | null): void;
}

function Totals({ by, totals, count = totals.length, onChoose }: TotalsProps): ReactElement {
  const [all, setAll] = useState(false);
  const shown = all ? totals : totals.slice(0, FIRST_ROWS);
  return (
    <div className="stack">
      <table className="table totals" aria-label={`Spend by ${by.toLowerCase()}`}>
        <thead>
          <tr>
            <th>{by}</th>
            <th>Calls</th>
            <th>Tokens</th>
            <th>Cost</th>
          </tr>
        </thead>
        <tbody>
          {shown.map((total) => (
            <tr key={JSON.stringify(total.key)}>
              <td>
                <div className="row">
                  <button
                    type="button"
                    className="link clip"
                    title={total.key ?? undefined}
                    onClick={() => onChoose(total.key)}
                  >
                    <Revealed text={total.label.slice(0, 200)} />
                  </button>
                  {total.scripted_calls > 0 && (
                    <Pill tone="neutral">{total.scripted_calls.toLocaleString("en-US")} scripted</Pill>
                  )}
                </div>
              </td>
              <td>{total.calls.toLocaleString("en-US")}</td>
              <td>{totalTokenWords(total)}</td>
              <td>{totalCostWords(total)}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {shown.length < totals.length && (
        <button type="button" className="link" onClick={() => setAll(true)}>
          Show {plural(totals.length - shown.length, `more ${by.toLowerCase()}`)}
        </button>
      )}
      {all && count > totals.length && <p className="muted">The CSV has the other {count - totals.length}.</p>}
    </div>
  );
}

export function Reading(): ReactElement {
  return (
    <div className="reading" role="status">
      <Empty icon={ChartColumn} title="Reading the ledger…">
        <p>A large one takes a while, the first time.</p>
      </Empty>
    </div>
  );
}

export function Spend({ filter, version }: { filter: ReportFilter; version: number }): ReactElement {
  const { value, failure, current } = useQuery("spendTotals", filter, version);
  if (failure) return <Explained why={failure} />;
  if (!value) return <Reading />;
  const { total, days, plans, plan_count, models } = value;
  const first = days[0]?.key;
  const model = filter.model !== undefined && (
    <Button icon={X} title="Show every model" onClick={() => choose({ model: undefined })}>
      Only {revealHidden(filter.model.slice(0, 60))}
    </Button>
  );
  if (!first)
    return (
      <Empty icon={ChartColumn} title="No model calls here">
        <p>Try more days or another plan. An agent behind the hook or the proxy shows no tokens or cost.</p>
        {model}
      </Empty>
    );
  const named = days.toReversed().map((day) => ({ ...day, label: FULL_DAY.format(startOfDay(day.label)) }));
  return (
    <div className="stack loose" aria-busy={!current}>
      <div className="row top figures">
        <dl className="row">
          {Object.entries({
            Cost: totalCostWords(total),
            Tokens: totalTokenWords(total),
            "Model calls": total.calls.toLocaleString("en-US"),
          }).map(([name, amount]) => (
            <div key={name}>
              <dt className="muted small">{name}</dt>
              <dd className="numeric">{amount}</dd>
            </div>
          ))}
        </dl>
        <ul className="grow muted small" aria-label="About these totals">
          {caveatsOf(total).map((caveat) => (
            <li key={caveat}>{caveat}</li>
          ))}
        </ul>
        {model}
      </div>
      <Chart days={days} first={filter.since ?? first} last={filter.until ?? dayOf(Date.now())} />
      <div className="breakdowns">
        <Totals by="Plan" totals={plans} count={plan_count} onChoose={(plan) => choose({ plan })} />
        <Totals by="Model" totals={models} onChoose={(key) => choose({ model: key ?? undefined })} />
        <Totals by="Day" totals={named} onChoose={(day) => day && choose({ span: "chosen", since: day, until: day })} />
      </div>
    </div>
  );
}

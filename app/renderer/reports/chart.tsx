import { type KeyboardEvent, type ReactElement, useState } from "react";
import { plural } from "../../../engine/core/plural.ts";
import { figure } from "../../../engine/ledger/folds/wording.ts";
import {
  type Amounts,
  addAmounts,
  NO_SPEND,
  type SpendTotal,
  tokensOf,
  totalCostWords,
  totalTokenWords,
} from "../../../engine/ledger/reports/report.ts";
import { Select } from "../kit/controls.tsx";
import { periodsOf } from "./dates.ts";

const MOST_LABELS = 7;
const MEASURES = [
  ["usd", "Cost"],
  ["tokens", "Tokens"],
] as const;

/** A round figure, half of which is round too. */
function topOfScale(highest: number): number {
  const power = 10 ** Math.floor(Math.log10(highest));
  return [1, 2, 3, 4, 6, 8].map((step) => step * power).find((top) => top >= highest) ?? 10 * power;
}

const inWords = (bar: Amounts & { label: string }): string =>
  bar.calls === 0
    ? `${bar.label}: nothing spent`
    : `${bar.label}: ${totalCostWords(bar)}, ${totalTokenWords(bar)} tokens, ${plural(bar.calls, "call")}`;

/** One tab stop. The arrow keys go from bar to bar, and each is read out. */
export function Chart({ days, first, last }: { days: SpendTotal[]; first: string; last: string }): ReactElement {
  const [chosen, setChosen] = useState<"usd" | "tokens">();
  const [pointed, setPointed] = useState<string>();
  const measure = chosen ?? (days.some(({ known_cost_usd }) => known_cost_usd > 0) ? "usd" : "tokens");
  const { unit, periods } = periodsOf(first, last);
  const bars = periods.map((period) => {
    const sum = { ...NO_SPEND, ...period };
    for (const day of days) if (day.key?.startsWith(period.key)) addAmounts(sum, day);
    const isCost = measure === "usd";
    const [height, estimated] = isCost ? [sum.known_cost_usd, sum.estimated_cost_usd] : [tokensOf(sum), 0];
    const mark = isCost ? sum.unpriced_calls > 0 && "?" : sum.estimated_calls > 0 && "≈";
    return { ...sum, height, estimated, mark };
  });
  const top = topOfScale(Math.max(...bars.map(({ height }) => height)) || (measure === "usd" ? 1 : 10));
  const every = Math.ceil(bars.length / MOST_LABELS);
  const at = bars.findIndex(({ key }) => key === pointed);
  const shown = bars[at];
  const move = (event: KeyboardEvent): void => {
    const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: bars.length - 1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    setPointed(bars[to]?.key ?? pointed);
  };
  const title = `${measure === "usd" ? "Cost" : "Tokens"} by ${unit}`;
  return (
    <section className="card stack" aria-label="Chart">
      <div className="row">
        <h2>{title}</h2>
        <span className="grow clip muted numeric">{shown && inWords(shown)}</span>
        {bars.some(({ estimated }) => estimated > 0) && (
          <span className="row tight muted small">
            <span className="swatch estimated" /> Estimated
          </span>
        )}
        {bars.some(({ mark }) => mark) && (
          <span className="muted small">
            <b className="chart-mark">{measure === "usd" ? "?" : "≈"}</b>{" "}
            {measure === "usd" ? "Some cost unknown" : "Partly estimated"}
          </span>
        )}
        <Select aria-label="What the chart shows" value={measure} options={MEASURES} onChange={setChosen} />
      </div>
      <div className="chart">
        <div className="chart-scale muted small numeric" aria-hidden>
          {[1, 0.5, 0].map((share) => (
            <span key={share}>{figure(top * share, measure)}</span>
          ))}
        </div>
        <div
          className="chart-bars"
          role="listbox"
          aria-label={title}
          aria-orientation="horizontal"
          aria-activedescendant={shown && `bar-${shown.key}`}
          tabIndex={0}
          onKeyDown={move}
          onFocus={() => setPointed(shown?.key ?? bars.at(-1)?.key)}
          onBlur={() => setPointed(undefined)}
          onPointerLeave={() => setPointed(undefined)}
        >
          {bars.map((bar, index) => (
            // biome-ignore lint/a11y/useFocusableInteractive: the list has the focus, and names its active bar.
            <div
              key={bar.key}
              id={`bar-${bar.key}`}
              role="option"
              aria-label={inWords(bar)}
              aria-selected={index === at}
              onPointerEnter={() => setPointed(bar.key)}
            >
              {bar.mark && <b className="chart-mark">{bar.mark}</b>}
              {bar.height > 0 && (
                <div className="chart-bar" style={{ height: `${(bar.height / top) * 100}%` }}>
                  <div className="estimated" style={{ height: `${(bar.estimated / bar.height) * 100}%` }} />
                </div>
              )}
              {(bars.length - 1 - index) % every === 0 && <span className="chart-label muted small">{bar.label}</span>}
            </div>
          ))}
        </div>
      </div>
    </section>
  );
}

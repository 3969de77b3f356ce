import { TriangleAlert } from "lucide-react";
import type { ReactElement } from "react";
import { declarer, figure } from "../../../engine/ledger/folds/wording.ts";
import { type Gauge, WARNING_FRACTION } from "../../../engine/policy/budget/gauge.ts";
import { useNow } from "../kit/time.ts";

export const gaugeKey = ({ name, declared_by }: Gauge): string => `${declared_by} ${name}`;

function Meter({ gauge, detailed }: { gauge: Gauge; detailed: boolean }): ReactElement {
  const { label, unit, limit, spent, reserved, declared_by } = gauge;
  const basis = gauge.list_price ? `${gauge.basis}, list price` : gauge.basis;
  const share = (value: number): string => `${limit > 0 ? Math.min(100, (value / limit) * 100) : 100}%`;
  const nearLimit = spent !== null && spent >= limit * WARNING_FRACTION;
  const left = spent === null ? null : Math.max(0, limit - spent - reserved);
  const held = reserved > 0 ? `${figure(reserved, unit)} reserved` : "";
  const words = [
    `${figure(spent, unit)} spent of ${figure(limit, unit)}`,
    held,
    `${figure(left, unit)} left`,
    basis,
    `set by ${declarer(declared_by)}`,
  ]
    .filter(Boolean)
    .join(", ");
  return (
    // biome-ignore lint/a11y/useSemanticElements: <meter> cannot show the reserved part.
    <div
      className="gauge"
      role="meter"
      aria-label={label}
      aria-valuemin={0}
      aria-valuemax={limit}
      aria-valuenow={Math.min(limit, spent ?? 0)}
      aria-valuetext={words}
      title={words}
      data-near={nearLimit}
    >
      <div className="row small" style={{ gap: 4 }}>
        {nearLimit && <TriangleAlert />}
        <span className="grow numeric">{label}</span>
        <span className="muted gauge-note">{detailed ? `${basis}, set by ${declarer(declared_by)}` : basis}</span>
      </div>
      <div className="track">
        <span className="spent" style={{ width: share(spent ?? 0) }} />
        <span className="reserved" style={{ width: reserved > 0 ? share(reserved) : 0 }} />
      </div>
      <div className="clip gauge-note numeric">
        {figure(spent, unit)} of {figure(limit, unit)}{" "}
        <span className="muted">· {[held, `${figure(left, unit)} left`].filter(Boolean).join(" · ")}</span>
      </div>
    </div>
  );
}

const IN_A_ROW = 5;

/** A crowded header leaves out the policy's limits on one task until they are half used. The inspector has them all. */
export function headline(gauges: readonly Gauge[]): readonly Gauge[] {
  const isDistant = ({ name, spent, limit }: Gauge): boolean =>
    (name === "max_files_changed" || name === "max_working_seconds") && spent !== null && spent < limit / 2;
  return gauges.length > IN_A_ROW ? gauges.filter((gauge) => !isDistant(gauge)) : gauges;
}

/** Gauges are read before each action. Time goes on during one, so it is carried forward from `readAt`. */
export function TickingGauges({ gauges, readAt }: { gauges: readonly Gauge[]; readAt: number }): ReactElement {
  const since = Math.max(0, useNow() - readAt) / 1000;
  const ticked = (gauge: Gauge): Gauge =>
    gauge.unit === "seconds" && gauge.spent !== null
      ? { ...gauge, spent: Math.min(gauge.limit, gauge.spent + since) }
      : gauge;
  return <Gauges gauges={headline(gauges.map(ticked))} />;
}

export function Gauges({ gauges, detailed = false }: { gauges: readonly Gauge[]; detailed?: boolean }): ReactElement {
  return (
    <div className={detailed ? "stack" : "gauges"}>
      {gauges.map((gauge) => (
        <Meter key={gaugeKey(gauge)} gauge={gauge} detailed={detailed} />
      ))}
    </div>
  );
}

import { Pencil, Trash2 } from "lucide-react";
import type { ReactElement } from "react";
import { plural } from "../../../engine/core/plural.ts";
import { WARNING_FRACTION } from "../../../engine/policy/budget/gauge.ts";
import type { Rule } from "../../../engine/policy/gate/rule.ts";
import { ruleName } from "../../../engine/policy/gate/rule-words.ts";
import type { ListedRule } from "../../shared/rules.ts";
import { Button } from "../kit/controls.tsx";
import { numbered } from "../kit/text.tsx";
import { when } from "../kit/time.ts";
import { editRule, removeRule } from "./editing.ts";
import { RuleSentence } from "./rule-sentence.tsx";

const figure = (value: number): string => value.toLocaleString("en-US", { maximumFractionDigits: 6 });

function LimitMeter({
  limit: { max, per },
  spent,
}: {
  limit: NonNullable<Rule["limit"]>;
  spent: number;
}): ReactElement {
  const left = `${figure(Math.max(0, max - spent))} of ${figure(max)} left`;
  const used = `${figure(spent)} used in ${per === "day" ? "the last 24 hours" : "its latest run"}`;
  return (
    // biome-ignore lint/a11y/useSemanticElements: it looks like the gauges of a run, which <meter> cannot.
    <div
      className="gauge limit-meter"
      role="meter"
      aria-label="Limit"
      aria-valuemin={0}
      aria-valuemax={max}
      aria-valuenow={Math.min(max, spent)}
      aria-valuetext={`${left}, ${used}`}
      data-near={spent >= max * WARNING_FRACTION}
    >
      <div className="track">
        <span className="spent" style={{ width: `${max > 0 ? Math.min(100, (spent / max) * 100) : 100}%` }} />
      </div>
      <span className="small">
        {left} <span className="muted">· {used}</span>
      </span>
    </div>
  );
}

function firedWords({ use }: ListedRule): string | undefined {
  if (!use) return undefined;
  return use.last_at === null ? "Has not fired" : `Fired ${plural(use.fired, "time")}, last at ${when(use.last_at)}`;
}

export function RuleList({ rules }: { rules: ListedRule[] }): ReactElement {
  return (
    <ul className="rule-list" aria-label="Rules">
      {numbered(rules).map(([key, listed]) => {
        const { rule, use } = listed;
        return (
          <li key={key} className="row top" aria-label={ruleName(rule)}>
            <div className="grow">
              <RuleSentence rule={rule} note={firedWords(listed)} />
              {rule.limit && typeof use?.spent === "number" && <LimitMeter limit={rule.limit} spent={use.spent} />}
            </div>
            <Button
              id={`edit-rule-${key}`}
              look="quiet"
              icon={Pencil}
              aria-label="Edit…"
              onClick={() => editRule(listed)}
            />
            <Button
              id={`remove-rule-${listed.digest}-${key}`}
              look="quiet"
              icon={Trash2}
              aria-label="Remove…"
              onClick={() => removeRule(listed)}
            />
          </li>
        );
      })}
    </ul>
  );
}

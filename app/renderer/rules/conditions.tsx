import { Plus, X } from "lucide-react";
import type { ReactElement } from "react";
import { COMPARISONS, type Comparison } from "../../../engine/policy/gate/rule-words.ts";
import { Button, Fault, Select } from "../kit/controls.tsx";
import { numbered } from "../kit/text.tsx";
import { type ConditionRow, conditionOf, type RuleDraft, rowsOf } from "./draft.ts";

const WAYS = Object.entries(COMPARISONS) as [Comparison["is"], string][];

interface Props {
  draft: RuleDraft;
  fault: string | undefined;
  set(change: Partial<RuleDraft>): void;
}

function Rows({ rows, set }: Pick<Props, "set"> & { rows: ConditionRow[] }): ReactElement[] {
  return numbered(rows).map(([index, row]) => {
    const update = (change: Partial<ConditionRow>): void => set({ rows: rows.with(index, { ...row, ...change }) });
    const name = `Condition ${index + 1}`;
    return (
      <div key={index} className="row">
        <input
          className="input grow"
          aria-label={`${name}: argument`}
          placeholder="Argument"
          title="An argument's name, or else tool, effect or source"
          value={row.subject}
          onChange={({ target }) => update({ subject: target.value })}
        />
        <Select aria-label={`${name}: comparison`} value={row.is} options={WAYS} onChange={(is) => update({ is })} />
        <input
          className="input grow"
          aria-label={`${name}: value`}
          placeholder="Value"
          title="Put a number in quotes to compare it as text"
          value={row.value}
          onChange={({ target }) => update({ value: target.value })}
        />
        <Button
          look="quiet"
          icon={X}
          aria-label={`Remove condition ${index + 1}`}
          onClick={() => set({ rows: rows.toSpliced(index, 1) })}
        />
      </div>
    );
  });
}

/** A rule's `when`: rows that must all hold, or the expression itself where rows cannot say it. */
export function Conditions({ draft, fault, set }: Props): ReactElement {
  const { rows, when } = draft;
  const asRows = rows ? null : rowsOf(when);
  return (
    <fieldset className="field" style={{ gap: 6 }}>
      <legend>Only when</legend>
      {rows ? (
        <Rows rows={rows} set={set} />
      ) : (
        <textarea
          className="input mono"
          aria-label="Expression"
          aria-invalid={fault !== undefined}
          rows={2}
          spellCheck={false}
          value={when}
          onChange={({ target }) => set({ when: target.value })}
        />
      )}
      <Fault>{fault}</Fault>
      {rows ? (
        <div className="row small">
          <button
            type="button"
            className="link row tight"
            onClick={() => set({ rows: [...rows, { subject: "", is: "==", value: "" }] })}
          >
            <Plus />
            Add a condition
          </button>
          <span className="grow" />
          <button type="button" className="link" onClick={() => set({ rows: null, when: conditionOf(draft) })}>
            Write an expression
          </button>
        </div>
      ) : (
        <div className="row small">
          <span className="grow muted">CEL, over args, tool, effect, source and undoable.</span>
          {asRows && (
            <button type="button" className="link" onClick={() => set({ rows: asRows })}>
              Show as rows
            </button>
          )}
        </div>
      )}
    </fieldset>
  );
}

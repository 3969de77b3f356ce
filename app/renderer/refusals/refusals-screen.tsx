import { ShieldCheck } from "lucide-react";
import { type ReactElement, useState } from "react";
import type { RefusalCount } from "../../../engine/ledger/ledger.ts";
import { ruleById } from "../../../engine/sandbox/rules.ts";
import { useQuery } from "../bridge.ts";
import { Button, Select } from "../kit/controls.tsx";
import { Empty, Mark } from "../kit/marks.tsx";
import { Panes } from "../kit/panes.tsx";
import { TwoLines } from "../kit/text.tsx";
import { useThrottled, when } from "../kit/time.ts";
import { VirtualList } from "../kit/virtual-list.tsx";
import { useRuns } from "../runs/runs-store.ts";
import { FATES, RefusalDetail } from "./refusal-detail.tsx";
import { Scratch, type Tried } from "./scratch.tsx";

const MOST_LISTED = 2000;

function Counts({ counts }: { counts: RefusalCount[] }): ReactElement {
  return (
    <div className="padded" style={{ paddingTop: 4 }}>
      <table className="table small">
        <thead>
          <tr>
            <th>Rule</th>
            <th>Refused</th>
            <th>Recovered</th>
            <th>Out of turns</th>
            <th>Cut short</th>
          </tr>
        </thead>
        <tbody>
          {counts.map(({ rule, total, recovered, ended_run, cut_short }) => (
            <tr key={rule}>
              <td>{ruleById(rule).title}</td>
              <td>{total}</td>
              <td>{recovered}</td>
              <td>{ended_run}</td>
              <td>{cut_short}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function Refused({ onTry }: { onTry(step?: Tried): void }): ReactElement | null {
  const [rule, setRule] = useState("");
  const [runId, setRunId] = useState("");
  const [chosen, setChosen] = useState("");
  const runs = useRuns((store) => store.runs).filter(({ usage }) => usage.refused_steps > 0);
  const version = useThrottled(
    useRuns((store) => store.refusalsVersion),
    500,
  );
  const listed = useQuery(
    "listRefusals",
    { rule: rule || undefined, run_id: runId || undefined, limit: MOST_LISTED },
    version,
  ).value;
  if (!listed) return null;
  const { refusals, counts } = listed;
  if (counts.length === 0 && !runId && !rule) {
    return (
      <Empty icon={ShieldCheck} title="No code has been refused">
        <p>
          When the screen refuses a step, it shows here with the rule, what the model was told and what it tried next.
        </p>
        <Button onClick={() => onTry()}>Try the screen yourself</Button>
      </Empty>
    );
  }
  // A choice that is missing from its list would show as "All", and filter all the same.
  const rules = [...new Set([...counts.map((count) => count.rule), ...(rule ? [rule] : [])])];
  const isUnlisted = runId !== "" && !runs.some(({ run_id }) => run_id === runId);
  const keys = refusals.map(({ run_id, seq }) => `${run_id} ${seq}`);
  const selected = Math.max(0, keys.indexOf(chosen));
  const row = (index: number) => {
    const refusal = refusals[index];
    return {
      content: refusal && (
        <>
          <Mark tone={FATES[refusal.fate].tone} />
          <TwoLines
            first={refusal.message}
            second={`${FATES[refusal.fate].words} · ${when(refusal.at)} · ${refusal.title}`}
          />
        </>
      ),
    };
  };
  const list = (
    <div className="fill">
      <div className="bar" style={{ height: 46 }}>
        <Select
          aria-label="Rule"
          style={{ flex: 1 }}
          value={rule}
          onChange={setRule}
          options={[["", "All rules"], ...rules.map((id) => [id, ruleById(id).title] as const)]}
        />
        <Select
          aria-label="Run"
          style={{ flex: 1 }}
          value={runId}
          onChange={setRunId}
          options={[
            ["", "All runs"],
            ...runs.map((run) => [run.run_id, `${when(run.started_at)} ${run.title.slice(0, 60)}`] as const),
            ...(isUnlisted ? [[runId, `Run ${runId.slice(0, 8)}`] as const] : []),
          ]}
        />
      </div>
      <Counts counts={counts} />
      {refusals.length > 0 && (
        <VirtualList
          role="listbox"
          label="Refused steps"
          count={refusals.length}
          rowHeight={48}
          selected={selected}
          onSelect={(index) => setChosen(keys[index] ?? "")}
          row={row}
        />
      )}
      {refusals.length === MOST_LISTED && (
        <p className="padded muted small">These are the latest {MOST_LISTED}. Filter to see older ones.</p>
      )}
    </div>
  );
  const refusal = refusals[selected];
  const detail = (
    <div className="fill">
      {refusal ? (
        <RefusalDetail refusal={refusal} version={version} onTry={onTry} />
      ) : (
        <Empty icon={ShieldCheck} title="No refusal matches" />
      )}
    </div>
  );
  return (
    <Panes
      name="refusals"
      panes={[
        { id: "list", size: "40%", min: 320, content: list },
        { id: "detail", min: 360, content: detail },
      ]}
    />
  );
}

export default function RefusalsScreen(): ReactElement {
  const [inScratch, setInScratch] = useState(false);
  const [step, setStep] = useState<Tried | null>(null);
  const tryOut = (refused?: Tried): void => {
    setStep(refused ?? null);
    setInScratch(true);
  };
  return (
    <div className="fill">
      <div className="bar" style={{ alignItems: "stretch", gap: 0, paddingLeft: 2 }}>
        <h1 className="offscreen">Refusals</h1>
        <button type="button" className="tab" aria-pressed={!inScratch} onClick={() => setInScratch(false)}>
          Refused steps
        </button>
        <button type="button" className="tab" aria-pressed={inScratch} onClick={() => setInScratch(true)}>
          Scratch
        </button>
      </div>
      {inScratch ? (
        <Scratch key={`${step?.run_id} ${step?.seq}`} step={step} onLeaveStep={() => setStep(null)} />
      ) : (
        <Refused onTry={tryOut} />
      )}
    </div>
  );
}

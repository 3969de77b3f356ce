import { ChevronLeft, ChevronRight, ListChecks } from "lucide-react";
import { type ReactElement, useState } from "react";
import type { Tone } from "../../../engine/ledger/folds/describe.ts";
import type { ReportFilter } from "../../../engine/ledger/reports/filter.ts";
import {
  DECIDER_WORDS,
  DECIDERS,
  type DecisionRow,
  deciderWords,
  OUTCOME_WORDS,
  OUTCOMES,
  type Outcome,
} from "../../../engine/ledger/reports/report.ts";
import { useQuery } from "../bridge.ts";
import { Button, Checkbox, Select } from "../kit/controls.tsx";
import { Empty, Explained, Mark } from "../kit/marks.tsx";
import { Revealed } from "../kit/text.tsx";
import { goToRun } from "../run/run-store.ts";
import { asksForRoutine, choose, useChoices } from "./choices.ts";
import { dated } from "./dates.ts";
import { Reading } from "./spend.tsx";
import { Suggestions } from "./suggestions.tsx";

const PAGE = 50;
const TONES: Partial<Record<Outcome, Tone>> = {
  approved: "ok",
  granted: "ok",
  passed: "ok",
  rejected: "failed",
  stopped: "failed",
  refused: "refused",
  revoked: "refused",
  held: "waiting",
  parked: "waiting",
};

function Row({ row }: { row: DecisionRow }): ReactElement {
  const { at, outcome, action, subject, rule, reason, run_id, seq, title, item, scripted, decided_by } = row;
  // Why a call was held is the same on row after row. What a person said is not.
  const isRoutine = outcome === "passed" || (outcome === "approved" && row.code !== null);
  const detail = [item, scripted && "scripted"].filter(Boolean).join(" · ");
  return (
    <tr>
      <td className="muted numeric" title={new Date(at).toLocaleString()}>
        {dated(at)}
      </td>
      <td>
        <span className="row top">
          <Mark tone={TONES[outcome] ?? "neutral"} />
          {OUTCOME_WORDS[outcome]}
        </span>
      </td>
      <td>
        <div className="two-lines" title={subject}>
          <span className="muted">
            <Revealed text={action.slice(0, 200)} />
          </span>{" "}
          <code>
            <Revealed text={subject.slice(0, 400)} />
          </code>
        </div>
        {!isRoutine && (
          <div className="clip muted small" title={reason}>
            <Revealed text={reason.slice(0, 400)} />
          </div>
        )}
      </td>
      <td>
        <div className="clip">
          <Revealed text={deciderWords(row)} />
        </div>
        {rule && (
          <div className="clip muted small" title={rule}>
            <Revealed text={decided_by === "person" || decided_by === "nobody" ? `Held by ${rule}` : rule} />
          </div>
        )}
      </td>
      <td>
        {title !== null && (
          <button type="button" className="link clip" title={title} onClick={() => goToRun(run_id, seq)}>
            <Revealed text={title.slice(0, 200)} />
          </button>
        )}
        <div className="clip muted small">
          <Revealed text={detail} />
        </div>
      </td>
    </tr>
  );
}

function Pages({ filter, version }: { filter: ReportFilter; version: number }): ReactElement {
  const key = JSON.stringify(filter);
  // Where each page after the first starts, for this filter.
  const [turned, setTurned] = useState({ key, starts: [] as number[] });
  const starts = turned.key === key ? turned.starts : [];
  const { value, failure, current } = useQuery("decisionPage", { filter, limit: PAGE, before: starts.at(-1) }, version);
  const { value: count } = useQuery("countDecisions", filter, version);
  if (failure) return <Explained why={failure} />;
  if (!value) return <Reading />;
  const { decisions, next } = value;
  if (decisions.length === 0 && starts.length === 0)
    return (
      <Empty icon={ListChecks} title="No decisions here">
        <p>Try more days, or fewer filters.</p>
      </Empty>
    );
  const [first, last] = [1, decisions.length].map((place) => (starts.length * PAGE + place).toLocaleString("en-US"));
  return (
    <>
      <table className="table decisions" aria-label="Decisions" aria-busy={!current}>
        <thead>
          <tr>
            <th>When</th>
            <th>Decision</th>
            <th>On</th>
            <th>By</th>
            <th>Run</th>
          </tr>
        </thead>
        <tbody>
          {decisions.map((row) => (
            <Row key={row.id} row={row} />
          ))}
        </tbody>
      </table>
      <div className="row pager">
        <span role="status" className="grow muted numeric">
          {first} to {last}
          {count !== undefined && ` of ${count.toLocaleString("en-US")}`}
        </span>
        <Button
          repeats
          icon={ChevronLeft}
          whyNot={starts.length === 0 && "These are the newest."}
          onClick={() => setTurned({ key, starts: starts.slice(0, -1) })}
        >
          Newer
        </Button>
        <Button
          repeats
          icon={ChevronRight}
          whyNot={next === null && "These are the oldest."}
          onClick={({ currentTarget }) => {
            if (current && next !== null) setTurned({ key, starts: [...starts, next] });
            currentTarget.closest(".scroll")?.scrollTo({ top: 0 });
          }}
        >
          Older
        </Button>
      </div>
    </>
  );
}

export function Decisions({ filter, version }: { filter: ReportFilter; version: number }): ReactElement {
  const { text = "", decided_by, outcome } = useChoices();
  return (
    <>
      <Suggestions version={version} />
      <div className="row">
        <input
          type="search"
          className="input grow"
          aria-label="Filter decisions"
          placeholder="Tool, path, command, person or rule"
          maxLength={500}
          value={text}
          onChange={(event) => choose({ text: event.target.value })}
        />
        <Select
          aria-label="Decided by"
          value={decided_by ?? ""}
          options={[["", "By anyone"], ...DECIDERS.map((each) => [each, DECIDER_WORDS[each]] as const)]}
          onChange={(chosen) => choose({ decided_by: chosen || undefined })}
        />
        <Select
          aria-label="Outcome"
          value={outcome ?? ""}
          options={[["", "Any outcome"], ...OUTCOMES.map((each) => [each, OUTCOME_WORDS[each]] as const)]}
          onChange={(chosen) => choose({ outcome: chosen || undefined })}
        />
        {!asksForRoutine(filter) && (
          <Checkbox
            label="With routine passes"
            checked={Boolean(filter.routine)}
            onChange={(checked) => choose({ routine: checked })}
          />
        )}
      </div>
      <Pages filter={filter} version={version} />
    </>
  );
}

import { Plus } from "lucide-react";
import { type ReactElement, useCallback, useMemo, useState } from "react";
import { progressWords } from "../../../engine/ledger/folds/batch.ts";
import { troubleWords } from "../../../engine/ledger/folds/calls.ts";
import { inGroups, needsSettling } from "../../../engine/ledger/folds/run-groups.ts";
import { statusWords } from "../../../engine/ledger/folds/wording.ts";
import { Button } from "../kit/controls.tsx";
import { lookOfStatus, Mark } from "../kit/marks.tsx";
import { TwoLines } from "../kit/text.tsx";
import { useDebounced, when } from "../kit/time.ts";
import { VirtualList } from "../kit/virtual-list.tsx";
import { goToRun, useRun } from "../run/run-store.ts";
import { Hits } from "../search/hits.tsx";
import { show } from "../shell/app-store.ts";
import { loadRuns, useRuns } from "./runs-store.ts";

const HEADING = {
  role: "presentation",
  className: "run-group",
  "aria-selected": undefined,
  "aria-setsize": undefined,
  "aria-posinset": undefined,
  onClick: undefined,
};

function AllRuns(): ReactElement {
  const runs = useRuns((store) => store.runs);
  const lines = useMemo(() => inGroups(runs), [runs]);
  const heightAt = useCallback((index: number) => (typeof lines[index] === "string" ? 30 : 48), [lines]);
  const runId = useRun((store) => store.runId);
  const loadMore = useCallback((_first: number, last: number) => {
    const { runs: loaded, more } = useRuns.getState();
    if (more && last > loaded.length - 20) void loadRuns();
  }, []);
  const row = (index: number) => {
    const run = lines[index];
    if (typeof run === "string")
      return { attributes: { ...HEADING, "data-needed": run === "Needs you" }, content: <h3>{run}</h3> };
    const trouble = run ? troubleWords(run.calls) : "";
    // The list is narrow. "Draft ready" must not push what went wrong out of sight, nor that push out "Waiting for you".
    const warning = run && ((run.status === "draft" && !run.draft_rejected) || needsSettling(run)) ? trouble : "";
    const facts = run && [
      // The mark shows the status too, and nothing else shows this.
      ...(run.batch ? [progressWords(run.batch)] : []),
      statusWords(run.status, run.source, run),
      ...(trouble && !warning ? [trouble] : []),
      when(run.started_at),
      ...(run.scripted ? ["scripted"] : []),
    ];
    return {
      content: run && (
        <>
          <Mark {...lookOfStatus(run.status, trouble !== "", run)} />
          <TwoLines first={run.title} warning={warning} second={facts?.join(" · ") ?? ""} />
        </>
      ),
    };
  };
  const selected = lines.findIndex((line) => typeof line !== "string" && line.run_id === runId);
  // The arrow keys step over a heading.
  const select = (index: number): void => {
    const run = [index, index < selected ? index - 1 : index + 1, index + 1]
      .map((each) => lines[each])
      .find((line) => typeof line === "object");
    goToRun(run?.run_id);
  };
  return (
    <VirtualList
      role="listbox"
      label="Runs"
      count={lines.length}
      rowHeight={48}
      heightAt={heightAt}
      selected={selected}
      onSelect={select}
      onRange={loadMore}
      row={row}
    />
  );
}

export function RunList(): ReactElement {
  const [typed, setTyped] = useState("");
  const text = useDebounced(typed.trim(), 250);
  return (
    <div className="fill" style={{ background: "var(--panel)" }}>
      <div className="bar" style={{ height: 46, paddingLeft: 8 }}>
        <input
          id="run-search"
          type="search"
          className="input grow"
          aria-label="Search runs"
          placeholder="Search runs"
          maxLength={500}
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
        />
        <Button look="quiet" icon={Plus} aria-label="New run" onClick={() => show("plans")} />
      </div>
      {text ? <Hits key={text} text={text} /> : <AllRuns />}
    </div>
  );
}

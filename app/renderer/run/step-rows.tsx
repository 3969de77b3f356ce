import "./story.css";
import { type KeyboardEvent, type ReactElement, useCallback, useLayoutEffect, useMemo, useRef, useState } from "react";
import type { RunView } from "../../../engine/ledger/folds/run-view.ts";
import { type Line, linesOf } from "../../../engine/ledger/folds/story.ts";
import { stopwatch } from "../kit/time.ts";
import { VirtualList } from "../kit/virtual-list.tsx";
import { heightOf, ReadsLine, RowLine } from "./log-line.tsx";
import { eventsOfRow, needRows, select, useRun } from "./run-store.ts";

interface Props {
  view: RunView;
  index: number[];
  following?: boolean;
  onFollowingChange?(following: boolean): void;
}

export function StepRows({ view, index, following, onFollowingChange }: Props): ReactElement {
  const store = useRun();
  const { selection, parts, partsRevision, everyStep, filter } = store;
  const [opened, setOpened] = useState<ReadonlySet<number>>(new Set());
  const box = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(400);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => setWidth(box.current?.clientWidth ?? 0));
    if (box.current) observer.observe(box.current);
    return () => observer.disconnect();
  }, []);

  const chosen = selection && "row" in selection ? selection : null;
  const wanted = chosen?.stretch ? undefined : chosen?.row;
  const folded = !everyStep && !filter.kinds;
  // biome-ignore lint/correctness/useExhaustiveDependencies: `partsRevision` stands for what `parts` holds.
  const lines = useMemo(
    () => linesOf(index, parts, { folded, opened, wanted }),
    [index, parts, partsRevision, folded, opened, wanted],
  );
  const selected = chosen ? lines.findIndex(({ seq, reads }) => seq === chosen.row && !reads === !chosen.stretch) : -1;
  const onRange = useCallback(
    (first: number, last: number) => void needRows(lines.slice(first, last + 1).map(({ seq }) => seq)),
    [lines],
  );
  const heightAt = useCallback((at: number) => (lines[at] ? heightOf(lines[at], width) : 0), [lines, width]);

  const choose = (line: Line | undefined): void => line && select({ row: line.seq, stretch: Boolean(line.reads) });
  const unfold = (line: Line, open: boolean): void => {
    choose(line);
    onFollowingChange?.(false);
    setOpened(new Set(open ? [...opened, line.seq] : [...opened].filter((seq) => seq !== line.seq)));
  };
  const onKeyDown = ({ key }: KeyboardEvent): void => {
    const line = lines[selected];
    const open = { ArrowRight: true, ArrowLeft: false, Enter: !line?.open }[key];
    if (line?.reads && open !== undefined) unfold(line, open);
  };
  const row = (position: number) => {
    const line = lines[position];
    const events = line && eventsOfRow(store, line.seq);
    const opener = events?.[0];
    if (!line || !events || !opener) return { content: null };
    const { part, reads, open = false } = line;
    const time = <span className="muted small numeric">{stopwatch(opener.at - view.started.at)}</span>;
    if (reads)
      return {
        attributes: { className: "log-row reads-row", onClick: () => unfold(line, !open) },
        content: (
          <>
            <ReadsLine reads={reads} open={open} />
            {time}
          </>
        ),
      };
    const streamed = store.streams.get(opener.item ?? -1);
    return {
      attributes: { className: `log-row ${opener.kind === "node_started" ? "task-row" : `${part.is}-row`}` },
      content: (
        <>
          {open && <span className="row-indent" />}
          <RowLine {...{ events, part, width, streamed }} spec={view.started.plan.spec} />
          {time}
        </>
      ),
    };
  };
  return (
    <div ref={box} className="fill" style={{ height: "auto" }}>
      <VirtualList
        role="log"
        label="Steps"
        count={lines.length}
        rowHeight={26}
        heightAt={heightAt}
        selected={selected}
        onSelect={(position) => choose(lines[position])}
        onKeyDown={onKeyDown}
        following={following}
        onFollowingChange={onFollowingChange}
        onRange={onRange}
        row={row}
      />
    </div>
  );
}

import "./search.css";
import { ChevronDown, Search, SearchX } from "lucide-react";
import { type ReactElement, useState } from "react";
import { plural } from "../../../engine/core/plural.ts";
import type { SearchHit } from "../../../engine/ledger/search/search.ts";
import { Button } from "../kit/controls.tsx";
import { Empty, Explained } from "../kit/marks.tsx";
import { Revealed } from "../kit/text.tsx";
import { VirtualList } from "../kit/virtual-list.tsx";
import { datedByDay } from "../reports/dates.ts";
import { goToRun } from "../run/run-store.ts";
import { useSearch } from "./use-search.ts";

function Hit({ hit: { excerpt, at, title } }: { hit: SearchHit }): ReactElement {
  const [before, match, after] = excerpt;
  return (
    <div className="grow">
      <div className="clip" title={excerpt.join("")}>
        <Revealed text={before} />
        <mark className="found">
          <Revealed text={match} />
        </mark>
        <Revealed text={after} />
      </div>
      <div className="clip muted small" title={`${new Date(at).toLocaleString()} · ${title}`}>
        <Revealed text={`${datedByDay(at)} · ${title}`} />
      </div>
    </div>
  );
}

/** Give it its text as its key. */
export function Hits({ text }: { text: string }): ReactElement {
  const { page, failure, more } = useSearch(text);
  const [selected, setSelected] = useState(-1);
  if (failure) return <Explained why={failure} />;
  if (!page) return <Empty icon={Search} title="Searching…" />;
  const { hits, next, indexed } = page;
  const rows = hits.flatMap((hit) => [{ hit, isMore: false }, ...(hit.more ? [{ hit, isMore: true }] : [])]);
  const expand = (index: number): unknown => rows[index]?.isMore && more(rows[index].hit);
  const select = (index: number): void => {
    setSelected(index);
    if (!rows[index]?.isMore) goToRun(rows[index]?.hit.run_id, rows[index]?.hit.seq);
  };
  const row = (index: number) => {
    const { hit, isMore } = rows[index] ?? {};
    if (!isMore) return { content: hit && <Hit hit={hit} /> };
    const content = (
      <span className="row link">
        <ChevronDown /> More in this run
      </span>
    );
    // A click opens it. The arrow keys pass over it, so that the next run is a few presses away.
    return { attributes: { onClick: () => expand(index) }, content };
  };
  const runs = new Set(hits.map(({ run_id }) => run_id)).size;
  const hasMore = next !== null || rows.length > hits.length;
  return (
    <>
      {hits.length === 0 ? (
        <Empty icon={SearchX} title={next || indexed < 1 ? "Nothing so far" : "No run mentions that"} />
      ) : (
        <VirtualList
          role="listbox"
          label="Search results"
          count={rows.length}
          rowHeight={48}
          selected={selected}
          onSelect={select}
          onKeyDown={({ key }) => key === "Enter" && expand(selected)}
          row={row}
        />
      )}
      {(hits.length > 0 || next || indexed < 1) && (
        <div className="search-foot stack">
          <span role="status" className="muted small">
            {hits.length > 0 &&
              `${plural(hits.length, "result")} in ${plural(runs, "run")}${hasMore ? ", and there are more" : ""}. `}
            {indexed < 1 && `The index has read ${Math.floor(indexed * 100)}% of the ledger, without the latest runs.`}
          </span>
          {next && <Button onClick={() => more()}>Search earlier runs</Button>}
        </div>
      )}
    </>
  );
}

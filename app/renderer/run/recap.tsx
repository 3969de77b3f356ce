import "./story.css";
import { ChevronDown, ChevronUp } from "lucide-react";
import { type ReactElement, useState } from "react";
import { currentBatch } from "../../../engine/ledger/folds/batch-view.ts";
import type { Entry } from "../../../engine/ledger/folds/recap.ts";
import { type RecapLine, recapLines } from "../../../engine/ledger/folds/recap-words.ts";
import { lineOf } from "../../../engine/ledger/folds/row.ts";
import type { RunView } from "../../../engine/ledger/folds/run-view.ts";
import { useQuery } from "../bridge.ts";
import { Button } from "../kit/controls.tsx";
import { Mark } from "../kit/marks.tsx";
import { numbered, Revealed } from "../kit/text.tsx";
import { useThrottled } from "../kit/time.ts";
import { RowWords } from "./log-line.tsx";
import { goToRun, useRun } from "./run-store.ts";

const IN_A_LINE = 6;

/** The line's title says what kind of thing it is, so the tool's name is often of no use. */
function briefly(part: RecapLine["part"], entry: Entry): string {
  const { label, target, detail } = entry;
  if (part === "changed") return label;
  if (part === "paid" || part === "sent") return target || label;
  if (part === "decided") return `${entry.tone === "refused" ? "✕" : "✓"} ${target || label}`;
  return `${part === "ran" && target ? target : `${label} ${target}`.trim()}${detail && ` → ${detail}`}`;
}

function Brief({ line: { part, entries } }: { line: RecapLine }): ReactElement {
  // A run's last command is the one that says how things stand.
  const shown = entries.slice(part === "ran" ? -1 : -IN_A_LINE).reverse();
  return (
    <span className="recap-brief clip">
      {part === "ran" && entries.length > 1 && "last: "}
      {numbered(shown).map(([key, entry]) => (
        // biome-ignore lint/a11y/noStaticElementInteractions lint/a11y/useKeyWithClickEvents: unfolded, each is a button.
        <span key={key} className="recap-link" title={lineOf(entry)} onClick={() => goToRun(entry.run_id, entry.seq)}>
          <Revealed text={briefly(part, entry)} />
        </span>
      ))}
    </span>
  );
}

function Entries({ line, onFollow }: { line: RecapLine; onFollow(): void }): ReactElement {
  const follow = ({ run_id, seq }: Entry): void => {
    goToRun(run_id, seq);
    onFollow();
  };
  return (
    <ul>
      {line.unlisted > 0 && <li className="muted">{line.unlisted.toLocaleString("en-US")} before these</li>}
      {numbered(line.entries).map(([key, entry]) => (
        <li key={key}>
          <button type="button" className="recap-entry" onClick={() => follow(entry)}>
            <Mark tone={entry.tone} />
            <RowWords {...entry} />
            {entry.item && (
              <span className="muted clip recap-item">
                <Revealed text={entry.item} />
              </span>
            )}
          </button>
        </li>
      ))}
    </ul>
  );
}

/** What the run has done, folded from its record. It follows the run, and the scrubber. */
export function RunRecap({ view }: { view: RunView }): ReactElement | null {
  const up_to = useRun((store) => store.upTo) ?? undefined;
  const [open, setOpen] = useState(false);
  const version = useThrottled(view.seq, currentBatch(view) && !view.finished ? 2000 : 500);
  const recaps = useQuery("recap", { run_id: view.started.run_id, up_to }, version).value;
  const lines = recaps ? recapLines(recaps) : [];
  if (lines.length === 0) return null;
  return (
    <section className="recap" aria-label="Recap" data-open={open}>
      <dl>
        {lines.map((line) => (
          <div key={line.part} data-part={line.part}>
            <dt>{line.title}</dt>
            <dd>
              <span className="recap-headline clip" title={line.headline}>
                <Revealed text={line.headline} />
              </span>
              {open ? <Entries line={line} onFollow={() => setOpen(false)} /> : <Brief line={line} />}
            </dd>
          </div>
        ))}
      </dl>
      <Button
        look="quiet"
        icon={open ? ChevronUp : ChevronDown}
        aria-label={open ? "Fold the recap" : "Unfold the recap"}
        aria-expanded={open}
        onClick={() => setOpen(!open)}
      />
    </section>
  );
}

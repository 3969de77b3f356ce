import {
  ChevronDown,
  ChevronRight,
  CornerDownRight,
  MessageSquare,
  TriangleAlert,
  User,
  UserCheck,
} from "lucide-react";
import type { ReactElement } from "react";
import { revealInProse } from "../../../engine/core/hidden-characters.ts";
import type { GoalSpec } from "../../../engine/goal/spec.ts";
import type { RunEvent } from "../../../engine/ledger/events.ts";
import { describeRow, type Row } from "../../../engine/ledger/folds/describe.ts";
import { lineOf } from "../../../engine/ledger/folds/row.ts";
import { type Line, type Part, PROSE_LINES, proseOf, readsWords } from "../../../engine/ledger/folds/story.ts";
import { Mark } from "../kit/marks.tsx";
import { Revealed } from "../kit/text.tsx";

const LINE = 18;
const PADDING = 8;
/** On the wide side, so that words which fit are seldom cut. */
const CHARACTER = 6.6;
/** The mark, the time and the gaps. */
const MARGINS = 88;

const proseLines = (widths: number[], width: number): number =>
  Math.min(
    PROSE_LINES,
    widths.reduce((sum, characters) => sum + Math.ceil((characters * CHARACTER) / Math.max(100, width - MARGINS)), 0),
  );

/** Known without the row's events, so that a long log need not be read to be scrolled. */
export function heightOf({ part, reads }: Line, width: number): number {
  if (part.is === "words") return PADDING + LINE * proseLines(part.widths, width);
  if ("widths" in part) return PADDING + LINE * (1 + proseLines(part.widths, width));
  return PADDING + LINE * (part.is === "trouble" && !reads ? 2 : 1);
}

/** What was done, to what, and how it went. Where room is short the target gives way first. */
export function RowWords({ label, target, detail }: Pick<Row, "label" | "target" | "detail">): ReactElement {
  const [, added, removed, rest] = /^(\+\d+) (−\d+)(.*)/.exec(detail) ?? [];
  return (
    <span className="row-words" title={lineOf({ label, target, detail })}>
      <span className="row-label">
        <Revealed text={label} />
      </span>{" "}
      {target && (
        <code className="row-target">
          <Revealed text={target} />
        </code>
      )}{" "}
      {added ? (
        <span className="row-detail whole">
          <span className="toned tone-ok">{added}</span> <span className="toned tone-failed">{removed}</span>
          <Revealed text={rest ?? ""} />
        </span>
      ) : (
        detail && (
          <span className={detail.length < 20 ? "row-detail whole" : "row-detail"}>
            <Revealed text={detail} />
          </span>
        )
      )}
    </span>
  );
}

export function ReadsLine({ reads, open }: { reads: Part[]; open: boolean }): ReactElement {
  return (
    <>
      <Mark tone="neutral" icon={open ? ChevronDown : ChevronRight} />
      <RowWords {...readsWords(reads)} {...(open && { target: "" })} detail="" />
      <span className="offscreen">{open ? ", unfolded" : ", folded"}</span>
    </>
  );
}

interface Props {
  events: RunEvent[];
  part: Part;
  spec: GoalSpec;
  width: number;
  /** Text that is still arriving. */
  streamed: string | undefined;
}

export function RowLine({ events, part, spec, width, streamed }: Props): ReactElement {
  const [opener] = events;
  const words = describeRow(events, spec);
  const { tone, label, detail } = words;
  const lines = "widths" in part ? proseOf(events) : [];
  if (lines.length > 0 && "widths" in part) {
    return (
      <>
        <Mark
          tone={tone}
          icon={
            part.is === "words"
              ? MessageSquare
              : part.is === "message"
                ? User
                : tone === "waiting"
                  ? TriangleAlert
                  : undefined
          }
        />
        <div className="grow">
          <div className={part.is === "words" ? "offscreen" : "row-label"}>{label} </div>
          <div className="row-prose" style={{ WebkitLineClamp: proseLines(part.widths, width) }}>
            {revealInProse(lines.join("\n"))}
          </div>
        </div>
      </>
    );
  }
  if (opener?.kind === "node_started" && label === "Task")
    return (
      <>
        <Mark tone={tone} icon={CornerDownRight} />
        <RowWords label={detail} target="" detail={`Task ${opener.node_id}`} />
      </>
    );
  if (part.is === "trouble")
    return (
      <>
        <Mark tone={tone} />
        <div className="grow">
          <RowWords {...words} detail="" />
          <div className={`clip small toned tone-${tone}`} title={detail}>
            <Revealed text={detail} />
          </div>
        </div>
      </>
    );
  // It stands under the call that it is about.
  if (opener?.kind === "request_opened" && opener.request.kind === "tool_call" && tone === "ok")
    return (
      <>
        <span className="row-indent" />
        <Mark tone="neutral" icon={UserCheck} />
        <RowWords label="" target="" detail={detail} />
      </>
    );
  const live = streamed?.slice(-60).replace(/\s+/g, " ").trim();
  const waits = opener?.kind === "model_called" ? "waiting for the model…" : "running…";
  return (
    <>
      <Mark tone={tone} />
      <RowWords {...words} detail={tone === "busy" ? live || detail || waits : detail} />
    </>
  );
}

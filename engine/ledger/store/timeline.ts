import type { EventKind, EventOf } from "../events.ts";
import type { Timeline } from "../ledger.ts";
import type { Db } from "./database.ts";

const MOST_SPANS = 1500;
const MOST_READINGS = 300;

type Span = Timeline["spans"][number];
type Row = { seq: number; kind: EventKind; node_id: string | null; item: number; at: number };

const STARTS: Partial<Record<EventKind, Span["kind"]>> = {
  model_called: "model",
  code_started: "code",
  tool_started: "tool",
  request_opened: "waiting",
};
const ENDS: EventKind[] = [
  "model_replied",
  "model_failed",
  "code_finished",
  "code_cancelled",
  "tool_finished",
  "request_closed",
];

/** Joins the spans of one kind that lie closer together than a view could tell apart. */
function merged(spans: Span[]): Span[] {
  if (spans.length <= MOST_SPANS) return spans;
  const gap = (((spans.at(-1)?.end ?? 0) - (spans[0]?.start ?? 0)) * 4) / MOST_SPANS;
  const last: Partial<Record<Span["kind"], Span>> = {};
  return spans.filter((span) => {
    const before = last[span.kind];
    if (before && span.start - before.end <= gap) before.end = Math.max(before.end, span.end);
    else last[span.kind] = span;
    return last[span.kind] === span;
  });
}

const inOrder = (spans: Span[]): Span[] => merged(spans.sort((a, b) => a.start - b.start || a.seq - b.seq));

/** One run's timeline. It reads each event once, and keeps little more than a view can draw. */
export class TimelineFold {
  readonly runId: string;
  readonly #open = new Map<number, Span>();
  /** A tool call's row is that of its `tool_called`. */
  readonly #rowOf = new Map<number, number>();
  readonly #endedMs = { model: 0, code: 0, tool: 0, waiting: 0 };
  #ended: Span[] = [];
  /** Every `stride`th reading, and the last. */
  readonly #readings = { sample: [] as number[], stride: 1, count: 0, last: 0 };
  #seq = 0;

  constructor(runId: string) {
    this.runId = runId;
  }

  read(db: Db): Timeline {
    const rows = db.each<Row>(
      "SELECT seq, kind, node_id, item, at FROM events WHERE run_id = ? AND seq > ? ORDER BY seq",
      this.runId,
      this.#seq,
    );
    for (const row of rows) this.#add(row);
    const open = [...this.#open.values()].map((span) => ({ ...span, end: Math.max(span.start, Date.now()) }));
    const total_ms = { ...this.#endedMs };
    for (const { kind, start, end } of open) total_ms[kind] += end - start;
    return {
      spans: inOrder([...structuredClone(this.#ended), ...open]),
      total_ms,
      readings: db
        .events<EventOf<"controls_read">>(
          "WHERE run_id = ? AND seq IN (SELECT value FROM json_each(?)) ORDER BY seq",
          this.runId,
          JSON.stringify([...this.#readings.sample, this.#readings.last]),
        )
        .map(({ seq, at, gauges, usage }) => ({ seq, at, gauges, usage })),
    };
  }

  #add({ seq, kind, node_id, item, at }: Row): void {
    this.#seq = seq;
    const starts = STARTS[kind];
    if (kind === "controls_read") this.#addReading(seq);
    else if (kind === "tool_called") this.#rowOf.set(item, seq);
    else if (starts)
      this.#open.set(item, { kind: starts, seq: this.#rowOf.get(item) ?? seq, node_id, start: at, end: at });
    else if (ENDS.includes(kind)) this.#end(item, at);
  }

  #end(item: number, at: number): void {
    const span = this.#open.get(item);
    this.#open.delete(item);
    this.#rowOf.delete(item);
    if (!span) return;
    span.end = Math.max(span.start, at);
    this.#endedMs[span.kind] += span.end - span.start;
    if (this.#ended.push(span) > 2 * MOST_SPANS) this.#ended = inOrder(this.#ended);
  }

  #addReading(seq: number): void {
    const readings = this.#readings;
    readings.last = seq;
    if (readings.count++ % readings.stride === 0) readings.sample.push(seq);
    if (readings.sample.length < MOST_READINGS) return;
    readings.sample = readings.sample.filter((_, index) => index % 2 === 0);
    readings.stride *= 2;
  }
}

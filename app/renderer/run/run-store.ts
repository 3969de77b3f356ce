import { create } from "zustand";
import { isWithin } from "../../../engine/goal/subtree.ts";
import type { RunEvent, StreamChunk } from "../../../engine/ledger/events.ts";
import type { BatchItem } from "../../../engine/ledger/folds/batch.ts";
import { batchesOf } from "../../../engine/ledger/folds/batch-view.ts";
import { type LogFilter, opensRow } from "../../../engine/ledger/folds/log.ts";
import { foldRun, type RunView } from "../../../engine/ledger/folds/run-view.ts";
import { type Part, partOf } from "../../../engine/ledger/folds/story.ts";
import { call } from "../bridge.ts";
import { show } from "../shell/app-store.ts";

const KEPT_ROWS = 1500;
/** The rows whose parts are asked for at once. */
const PARTS_PAGE = 300;
const LATEST_ROWS = 30;
const KEPT_STREAM_CHARS = 100_000;
/** Twice the items that can be at work at once. */
const KEPT_STREAMS = 128;

/** `stretch`: the folded reads that begin at that row, and not the row itself. */
export type Selection = { node: string } | { row: number; stretch?: boolean } | null;
export type RunTab = "batch" | "steps" | "changes" | "result";
export type ChosenItem = Pick<BatchItem, "node_id" | "batch_item" | "label">;

/** The run on screen, as a projection of the ledger. Only the rows near the viewport are held. */
interface RunStore {
  runId: string | null;
  view: RunView | null;
  filter: Omit<LogFilter, "batch_item">;
  /** The item of a batch whose steps the log shows. */
  item: ChosenItem | null;
  /** The `seq` of every row that passes the filter. */
  index: number[];
  /** Changed in place, with `revision` raised, since a copy for every frame would cost more than the frame. */
  rows: Map<number, RunEvent[]>;
  revision: number;
  /** What each row is to the story. Changed in place too, with `partsRevision` raised. */
  parts: Map<number, Part>;
  partsRevision: number;
  /** Whether the log shows bookkeeping, and folds no reads. */
  everyStep: boolean;
  /** Text that is still arriving, by the `item` of its row. Changed in place, as `rows` is. */
  streams: Map<number, string>;
  selection: Selection;
  /** Null until one is chosen. The run's work decides until then. */
  tab: RunTab | null;
  /** The full path of the file that Changes shows. */
  file: string | null;
  /** When scrubbing: the last event that is shown. */
  upTo: number | null;
}

const blank = (runId: string | null): RunStore => ({
  runId,
  view: null,
  filter: {},
  item: null,
  index: [],
  rows: new Map(),
  revision: 0,
  parts: new Map(),
  partsRevision: 0,
  everyStep: false,
  streams: new Map(),
  selection: null,
  tab: null,
  file: null,
  upTo: null,
});

export const useRun = create<RunStore>(() => blank(null));

/** Events that arrive while a snapshot is on its way. They are folded in after it. */
let arriving: RunEvent[] | null = null;
let loads = 0;
const requested = new Set<number>();
const rowOfItem = new Map<number, number>();

/** A batch may have a million steps. The log has them only for a chosen item, or when asked for one kind of step. */
function logFilter(): LogFilter {
  const { filter, item } = useRun.getState();
  return { ...filter, batch_item: item?.batch_item ?? (filter.kinds ? undefined : null) };
}

function keep({ rows, parts }: Pick<RunStore, "rows" | "parts">, events: RunEvent[]): void {
  const [opener] = events;
  if (!opener) return;
  rows.set(opener.seq, events);
  parts.set(opener.seq, partOf(events));
  if (opener.item !== null) rowOfItem.set(opener.item, opener.seq);
  for (const [seq, [oldest]] of rows) {
    if (rows.size <= KEPT_ROWS) break;
    rows.delete(seq);
    rowOfItem.delete(oldest?.item ?? -1);
  }
}

function fold(events: RunEvent[]): void {
  const store = useRun.getState();
  const { view, index, rows, revision, partsRevision } = store;
  const filter = logFilter();
  const added: number[] = [];
  for (const event of events) {
    const row = rows.get(rowOfItem.get(event.item ?? -1) ?? -1);
    if (row && event.seq > (row.at(-1)?.seq ?? 0)) keep(store, [...row, event]);
    if (opensRow(event, event.batch_item === undefined ? {} : filter) && !rows.has(event.seq)) keep(store, [event]);
    if (opensRow(event, filter) && event.seq > (index.at(-1) ?? 0)) added.push(event.seq);
  }
  useRun.setState({
    view: view && foldRun(view, events),
    index: added.length > 0 ? index.concat(added) : index,
    revision: revision + 1,
    partsRevision: partsRevision + 1,
  });
}

/** Asks for the parts of the page of rows that ends at `end`, unless they are known. */
async function loadParts(run_id: string, index: number[], end: number): Promise<boolean> {
  const { parts, rows } = useRun.getState();
  const seqs = index.slice(Math.max(0, end - PARTS_PAGE), end).filter((seq) => !parts.has(seq));
  const page = seqs.length > 0 ? await call("logParts", { run_id, seqs }) : [];
  // A row that is held has heard of every event since.
  for (const [seq, part] of page ?? []) if (!rows.has(seq)) parts.set(seq, part);
  return page !== undefined;
}

/** A long log opens at its end, and learns the parts of its earlier rows while it is read. */
async function loadEarlierParts(run_id: string, index: number[], isCurrent: () => boolean): Promise<void> {
  for (let end = index.length - PARTS_PAGE, pages = 0; end > 0; end -= PARTS_PAGE) {
    if (!isCurrent() || !(await loadParts(run_id, index, end))) return;
    if (pages++ % 20 === 0 || end <= PARTS_PAGE)
      useRun.setState(({ partsRevision }) => ({ partsRevision: partsRevision + 1 }));
  }
}

async function load(run_id: string): Promise<void> {
  const waiting = [...(arriving ?? [])];
  arriving = waiting;
  const mine = ++loads;
  const { view: known } = useRun.getState();
  const [view, index = []] = await Promise.all([
    known ?? call("runView", { run_id }),
    call("logIndex", { run_id, ...logFilter() }),
  ]);
  if (arriving === waiting) await loadParts(run_id, index, index.length);
  if (arriving !== waiting) return;
  arriving = null;
  useRun.setState({ view: view ?? null, index });
  fold(waiting);
  // A row that is still open may be out of the story for now, and only one that is held hears how it ends.
  void needRows(index.slice(-LATEST_ROWS));
  void loadEarlierParts(run_id, index, () => mine === loads && useRun.getState().runId === run_id);
}

export async function selectRun(runId: string | null): Promise<void> {
  if (runId === useRun.getState().runId) return;
  arriving = null;
  requested.clear();
  rowOfItem.clear();
  useRun.setState(blank(runId));
  if (runId) await load(runId);
}

export function setFilter(filter: LogFilter): void {
  const { runId } = useRun.getState();
  useRun.setState({ filter });
  if (runId) void load(runId);
}

export function chooseItem(chosen: ChosenItem | null): void {
  const item = chosen && { node_id: chosen.node_id, batch_item: chosen.batch_item, label: chosen.label };
  // The tab is fixed, so that it stays while the person reads, also when the run goes on to its next task.
  useRun.setState(({ tab }) => ({ item, index: [], selection: null, tab: tab ?? "batch" }));
  setFilter({});
}

export function select(selection: Selection): void {
  useRun.setState({ selection, tab: "steps" });
}

export function showTab(tab: RunTab): void {
  useRun.setState({ tab });
}

export function showFile(file: string): void {
  useRun.setState({ file, tab: "changes" });
}

/** A parked run that was answered goes on as a new one, and whoever was looking at it goes along. */
export function followAnswer(runId: string, reply: { continued_as: string } | null | undefined): void {
  if (reply && useRun.getState().runId === runId) void selectRun(reply.continued_as);
}

/** Selects a row, and undoes whatever would keep it out of sight: the scrubber, a filter, or the choice of an item. */
async function showRow(run_id: string, row: number, opened: Promise<void>): Promise<void> {
  useRun.setState({ upTo: null });
  select({ row });
  const { selection } = useRun.getState();
  const [entries] = await Promise.all([call("logEntries", { run_id, seqs: [row] }), opened]);
  const opener = entries?.[0]?.events[0];
  const { view } = useRun.getState();
  if (!opener || !view || opensRow(opener, logFilter())) return;
  const { batch_item } = opener;
  const node_id = batchesOf(view).find((id) => isWithin(opener.node_id ?? "", id));
  const item = batch_item === undefined || !node_id ? null : await call("batchItem", { run_id, node_id, batch_item });
  if (useRun.getState().selection !== selection) return;
  chooseItem(item ?? null);
  select({ row });
}

export function goToRun(runId: string | null | undefined, row?: number | null): void {
  if (!runId) return;
  show("runs");
  const opened = selectRun(runId);
  if (row) void showRow(runId, row, opened);
}

export async function needRows(seqs: number[]): Promise<void> {
  const { runId, rows } = useRun.getState();
  const missing = seqs.filter((seq) => !rows.has(seq) && !requested.has(seq));
  if (!runId || missing.length === 0) return;
  for (const seq of missing) requested.add(seq);
  const entries = await call("logEntries", { run_id: runId, seqs: missing });
  if (useRun.getState().rows !== rows) return;
  for (const seq of missing) requested.delete(seq);
  for (const { events } of entries ?? []) keep(useRun.getState(), events);
  useRun.setState(({ revision, partsRevision }) => ({ revision: revision + 1, partsRevision: partsRevision + 1 }));
}

export function applyEvents(all: RunEvent[], chunks: StreamChunk[]): void {
  const { runId, streams } = useRun.getState();
  const events = all.filter(({ run_id }) => run_id === runId);
  if (arriving) arriving.push(...events);
  else if (events.length > 0) fold(events);
  const ours = chunks.filter(({ run_id }) => run_id === runId);
  for (const { item, text } of ours) {
    const soFar = streams.get(item) ?? "";
    // Put last again, so that the one that has been silent longest goes first.
    streams.delete(item);
    streams.set(item, (soFar + text).slice(-KEPT_STREAM_CHARS));
  }
  for (const item of [...streams.keys()].slice(0, -KEPT_STREAMS)) streams.delete(item);
  if (ours.length > 0) useRun.setState(({ revision }) => ({ revision: revision + 1 }));
}

/** A row's events as they stood at the scrubber. */
export function eventsOfRow({ rows, upTo }: Pick<RunStore, "rows" | "upTo">, seq: number): RunEvent[] | undefined {
  const events = rows.get(seq);
  return upTo === null ? events : events?.filter((event) => event.seq <= upTo);
}

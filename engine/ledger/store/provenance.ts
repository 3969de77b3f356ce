import {
  type Address,
  addressesIn,
  hostOf,
  type Origin,
  type Provenance,
  patternOf,
} from "../../policy/approvals/addresses.ts";
import type { EventKind, RunEvent } from "../events.ts";
import { describeRow } from "../folds/describe.ts";
import { eventOf, inOneLine } from "../folds/row.ts";
import { EVENTS_OF_ITEM } from "./batches.ts";
import type { Db } from "./database.ts";
import { ofCallOrRequest, rowEndedBy } from "./items.ts";

const MOST_TRACED = 100;
const AROUND_CHARS = 60;
const TYPED: EventKind[] = ["run_started", "note_sent", "prompt_given", "request_closed"];
const READ: EventKind[] = ["model_called", "tool_finished", "code_finished"];
const OF_KINDS = "kind IN (SELECT value FROM json_each(@kinds))";
const INPUT = /<input name="([^"\n]*)">\n([\s\S]*?)\n<\/input>\n\n/gy;

export interface TraceQuery {
  /** The run, after those that it continues. */
  run_ids: readonly string[];
  batch_item?: number;
  arguments: Record<string, unknown>;
  /** Whether an address that is nowhere on record is worth a word. */
  reportsNowhere: boolean;
}

function* eventsWhere(db: Db, where: string, values: object): Generator<RunEvent> {
  const sql = `SELECT seq, body FROM events INDEXED BY events_in_order WHERE ${where} AND seq > @after ORDER BY seq LIMIT 50`;
  // In pages, as the caller makes queries of its own in between.
  for (let after = 0, more = true; more; ) {
    const page = db.all<{ seq: number; body: string }>(sql, { ...values, after });
    for (const { body } of page) yield JSON.parse(body);
    [after, more] = [page.at(-1)?.seq ?? 0, page.length > 0];
  }
}

/** What an agent may have read, oldest first. An item of a batch sees nothing of the other items. */
function* readBy(db: Db, { run_ids, batch_item }: TraceQuery): Generator<RunEvent> {
  const kinds = JSON.stringify(READ);
  const named = "SELECT node_id, name FROM batch_items WHERE run_id = ? AND batch_item = ?";
  const item = db.get<{ node_id: string; name: string }>(named, run_ids.at(-1), batch_item ?? -1);
  for (const run_id of run_ids) {
    const ofBatch = "SELECT seq FROM events WHERE run_id = ? AND kind = 'batch_started' AND node_id = ? LIMIT 1";
    const before = (item && db.get<{ seq: number }>(ofBatch, run_id, item.node_id)?.seq) ?? Number.MAX_SAFE_INTEGER;
    yield* eventsWhere(db, `run_id = @run_id AND ${OF_KINDS} AND seq < @before`, { run_id, kinds, before });
    const same = "SELECT batch_item FROM batch_items WHERE run_id = ? AND node_id = ? AND name = ?";
    const own = item && db.get<{ batch_item: number }>(same, run_id, item.node_id, item.name);
    if (own) yield* eventsWhere(db, `${OF_KINDS} AND ${EVENTS_OF_ITEM}`, { run_id, kinds, ...own });
  }
}

function typedIn(db: Db, event: RunEvent, pattern: RegExp): boolean {
  if (event.kind === "run_started") return pattern.test(`${event.plan.text}\n${event.follow_up?.text ?? ""}`);
  if (event.kind === "note_sent" || event.kind === "prompt_given") return pattern.test(event.text);
  // The reason for a rejection is left out: it is likely to name the very address that the person distrusts.
  const resolution = event.kind === "request_closed" ? event.resolution : null;
  if (resolution?.outcome !== "answered" || resolution.answer.decision !== "edit") return false;
  if (!pattern.test(JSON.stringify(resolution.answer.arguments))) return false;
  // An edit vouches only for what it put in.
  const request = eventOf(ofCallOrRequest(db, event.run_id, event.item ?? 0), "request_opened")?.request;
  return request?.kind === "tool_call" && !pattern.test(JSON.stringify(request.call.arguments));
}

/** The texts that an event gave an agent. Inputs have names, and stand at the start of a task's first message. */
function textsIn(event: RunEvent): { text: string; input?: string }[] {
  if (event.kind === "tool_finished") return [{ text: event.told }, { text: JSON.stringify(event.reply ?? "") }];
  if (event.kind === "code_finished") return [{ text: event.result.stdout }];
  const [opening] = event.kind === "model_called" && event.system !== null && !event.purpose ? event.messages : [];
  return [...(opening?.text.matchAll(INPUT) ?? [])].map(([, input, text = ""]) => ({ text, input }));
}

function originIn(
  db: Db,
  event: RunEvent,
  { text, input }: { text: string; input?: string },
  pattern: RegExp,
): Origin | null {
  const match = pattern.exec(text);
  if (!match) return null;
  if (input !== undefined) return { from: "input", name: input };
  const events = rowEndedBy(db, event);
  const [opener] = events;
  const given = opener?.kind === "code_started" ? opener.code : JSON.stringify(eventOf(events, "tool_called")?.call);
  // A result that repeats its own call, as in "Sent to…", is no source.
  if (!opener || pattern.test(given ?? "")) return null;
  const { label, target } = describeRow(events);
  const around = text.slice(Math.max(0, match.index - AROUND_CHARS), match.index + match[0].length + AROUND_CHARS);
  const what = opener.kind === "code_started" ? "a code step" : inOneLine(`${label} ${target}`, 100);
  return { from: "result", run_id: event.run_id, seq: opener.seq, what, excerpt: inOneLine(around) };
}

/** Where each address in a call's arguments came from. Those that a person wrote are left out. */
export function trace(db: Db, query: TraceQuery): Provenance {
  const all = addressesIn(query.arguments);
  const sought = (address: Pick<Address, "kind" | "value">) => ({
    pattern: patternOf(address),
    origin: null as Origin | "person" | null,
  });
  // A URL that a model builds, to carry data out, stands nowhere as a whole. Its host does.
  const traced = all.slice(0, MOST_TRACED).map((address) => ({
    address,
    whole: sought(address),
    host:
      address.kind === "url" && hostOf(address.value) ? sought({ kind: "url", value: hostOf(address.value) }) : null,
  }));
  const open = () =>
    traced.flatMap(({ whole, host }) => (whole.origin ? [] : host?.origin === null ? [whole, host] : whole));
  for (const run_id of all.length > 0 ? query.run_ids : [])
    for (const event of eventsWhere(db, `run_id = @run_id AND ${OF_KINDS}`, { run_id, kinds: JSON.stringify(TYPED) }))
      for (const each of open()) if (typedIn(db, event, each.pattern)) each.origin = "person";
  for (const event of readBy(db, query)) {
    if (open().length === 0) break;
    for (const text of textsIn(event)) for (const each of open()) each.origin = originIn(db, event, text, each.pattern);
  }
  const addresses = traced.flatMap(({ address, whole, host }): Provenance["addresses"] => {
    const origin = whole.origin ?? host?.origin ?? { from: "nowhere" };
    if (origin === "person" || (origin.from === "nowhere" && !query.reportsNowhere)) return [];
    const byHost = !whole.origin && origin.from === "result";
    return [{ ...address, ...origin, ...(byHost && { host: hostOf(address.value) }) }];
  });
  return { addresses, unchecked: all.length - traced.length };
}

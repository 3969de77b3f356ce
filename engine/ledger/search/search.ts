import type { RunEvent } from "../events.ts";
import type { Db } from "../store/database.ts";
import { rowSeqOf } from "../store/items.ts";
import { progressOf } from "../store/slices.ts";
import { sieveTest } from "./sieve.ts";
import { fold, type Query, queryOf, textOf, unfold, wordsOf } from "./text.ts";
import { RUN_SPAN } from "./text-index.ts";

const PAGE = { runs: 20, hitsOfEach: 3, hitsOfOne: 50 };
const CONTEXT_CHARS = { before: 8, after: 80 };
/** A page ends early once this much has been read, each event counting as 1,000 characters at least. */
const MOST_READ = 3_000_000;

export interface SearchHit extends Pick<RunEvent, "run_id" | "node_id" | "kind" | "at"> {
  title: string;
  /** The log row that holds the match; null when it has none, as when the plan itself matches. */
  seq: number | null;
  excerpt: [before: string, match: string, after: string];
  /** Set on the last hit that is shown of a run which has more. */
  more?: SearchPlace;
}

/** Where a search goes on. */
export interface SearchPlace {
  before: number;
  one_run: boolean;
}

export interface SearchPage {
  hits: SearchHit[];
  /** Null when every run has been searched. */
  next: SearchPlace | null;
  /** The share of the ledger that the index has read. Below 1, the latest events were not searched. */
  indexed: number;
}

function excerptIn(text: string, { words, phrase }: Query): SearchHit["excerpt"] | null {
  const folded = fold(text);
  const found = words.map((word) => word.exec(folded));
  if (!found[0] || found.includes(null)) return null;
  const whole = words.length > 1 ? folded.indexOf(phrase) : -1;
  const [from, length] = whole >= 0 ? [whole, phrase.length] : [found[0].index, found[0][0].length];
  const start = unfold(text, from);
  const end = Math.max(unfold(text, from + length), start + 1);
  const lead = Math.max(0, start - CONTEXT_CHARS.before);
  const part = (first: number, last: number): string => text.slice(first, last).replace(/\s+/g, " ").toWellFormed();
  return [(lead > 0 ? "…" : "") + part(lead, start), part(start, end), part(end, end + CONTEXT_CHARS.after)];
}

type Found = { event: RunEvent; text: string };

/** One answer is on record as the model's reply, and again as the task's, the item's and the run's. */
function repeats({ event: later, text }: Found, { event, text: earlier }: Found): boolean {
  const samePlace = later.run_id === event.run_id && later.batch_item === event.batch_item;
  const isAbove = `${event.node_id}.`.startsWith(`${later.node_id ?? "root"}.`);
  return "output" in later && text === earlier && samePlace && isAbove;
}

/** The runs that have all the words in one event, newest first, with the latest few hits of each. */
export function search(db: Db, typed: string, from?: SearchPlace): SearchPage {
  const { text: done, head } = progressOf(db);
  const page: SearchPage = { hits: [], next: null, indexed: done >= head ? 1 : done / head };
  const query = queryOf(typed);
  if (!query) return page;
  const mayHold = sieveTest(wordsOf(typed));
  const one_run = from?.one_run ?? false;
  const startOfRun = (id: number): number => id - (id % RUN_SPAN);
  const after = from && one_run ? startOfRun(from.before) : 0;
  let [runs, read] = [0, 0];

  /** Reads on until a run has given its share. Returns where to go on, or null at the end of the page. */
  const readOn = (before: number): number | null => {
    const candidates = db.each<{ id: number; sieve: Buffer | null }>(
      `SELECT rowid id, (SELECT sieve FROM event_sieves WHERE id = event_text.rowid) sieve FROM event_text
       WHERE event_text MATCH ? AND rowid > ? AND rowid < ? ORDER BY rowid DESC`,
      query.match,
      BigInt(after),
      BigInt(before),
    );
    let ofRun: SearchHit[] = [];
    let latest: Found | undefined;
    for (const { id, sieve } of candidates) {
      if (sieve && !mayHold(sieve)) continue;
      const here = { before: id + 1, one_run };
      const last = ofRun.at(-1);
      if (read > MOST_READ) {
        if (one_run && last) last.more = here;
        else page.next = here;
        return null;
      }
      const row = db.get<{ title: string; body: string }>(
        `SELECT state ->> '$.summary.title' title, body FROM runs JOIN events USING (run_id)
         WHERE runs.id = ? AND seq = ? AND json_valid(body)`,
        Math.floor(id / RUN_SPAN),
        id % RUN_SPAN,
      );
      if (!row) continue;
      const event: RunEvent = JSON.parse(row.body);
      const text = textOf(event);
      read += Math.max(1000, text.length);
      const excerpt = excerptIn(text, query);
      if (!excerpt) continue;
      if (latest && repeats(latest, { event, text })) continue;
      latest = { event, text };
      const { run_id, node_id, kind, at } = event;
      const seq = rowSeqOf(db, event);
      if (last?.run_id !== run_id) {
        ofRun = [];
        if (++runs > PAGE.runs) {
          page.next = here;
          return null;
        }
      } else if (seq !== null && ofRun.some((hit) => hit.seq === seq)) {
        continue;
      } else if (ofRun.length === (one_run ? PAGE.hitsOfOne : PAGE.hitsOfEach)) {
        last.more = { ...here, one_run: true };
        return startOfRun(id);
      }
      const hit = { run_id, title: row.title, seq, node_id, kind, at, excerpt };
      ofRun.push(hit);
      page.hits.push(hit);
    }
    return null;
  };
  for (let before: number | null = from?.before ?? Number.MAX_SAFE_INTEGER; before !== null; ) before = readOn(before);
  return page;
}

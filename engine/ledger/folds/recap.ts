import { checkText } from "../../goal/check-text.ts";
import type { EventKind, EventOf, RunEvent } from "../events.ts";
import { commandIn, within } from "./call-words.ts";
import { describeRow } from "./describe.ts";
import { eventOf, inOneLine, type Row, row } from "./row.ts";

/** A part lists its latest entries, and counts them all. */
const MOST_LISTED = 50;

export const RECAP_PARTS = ["trouble", "paid", "sent", "changed", "ran", "decided"] as const;
export type RecapPart = (typeof RECAP_PARTS)[number];

/** One thing that happened, and the row of the log that tells of it. */
export type Entry = Omit<Row, "body"> & { run_id: string; seq: number; item?: string };

export interface Tally {
  /** By what they are, in the order in which each first came. */
  counts: Map<string, number>;
  total: number;
  entries: Entry[];
}

/** What a run did, from its record alone. Its size does not grow with the run. */
export interface Recap extends Record<RecapPart, Tally> {
  /** The `amount` of every payment, by its tool and `currency`. Null once a payment has had none. */
  amounts: Map<string, { currency: string; sum: number }> | null;
  /** The record names only the first files of a call, so those that many calls changed cannot be told apart. */
  more_files: boolean;
  /** Whether files of packages or caches changed too, which are not counted. */
  bulk: boolean;
}

/** With the `model_called` of each turn that failed. The other turns, which hold whole prompts, add nothing. */
export const RECAP_KINDS: readonly EventKind[] = [
  "run_started",
  "tool_called",
  "tool_decided",
  "tool_started",
  "tool_finished",
  "call_settled",
  "snapshot_taken",
  "files_changed",
  "undo_finished",
  "code_started",
  "code_finished",
  "code_cancelled",
  "program_started",
  "program_finished",
  "model_failed",
  "request_opened",
  "request_closed",
  "draft_reviewed",
  "node_finished",
  "item_started",
  "item_finished",
  "note_missed",
];

const DECISIONS = { approve: "approved", reject: "rejected", undo: "stopped", edit: "edited", grant: "granted" };

/** Folds the events of a run, or of several runs one after another, into a recap. */
export class RecapFold {
  readonly recap: Recap = {
    ...(Object.fromEntries(
      RECAP_PARTS.map((part): [RecapPart, Tally] => [part, { counts: new Map(), total: 0, entries: [] }]),
    ) as Record<RecapPart, Tally>),
    amounts: new Map(),
    more_files: false,
    bulk: false,
  };
  /** The rows that have not ended, or whose outcome is unknown, by their `item`. */
  readonly #open = new Map<number | null, RunEvent[]>();
  /** The rows of the calls whose changes are still to be recorded. */
  readonly #writing = new Map<number | null, { opener: RunEvent; folder: string }>();
  readonly #items = new Map<number | undefined, string>();
  readonly #files = new Set<string>();
  readonly #reviewed = new Set<string | null>();

  add(event: RunEvent): void {
    const events = this.#open.get(event.item);
    events?.push(event);
    switch (event.kind) {
      case "run_started":
        for (const known of [this.#open, this.#writing, this.#items, this.#reviewed]) known.clear();
        return;
      case "tool_called":
      case "model_called":
      case "code_started":
      case "program_started":
      case "request_opened":
        this.#open.set(event.item, [event]);
        return;
      case "tool_finished":
      case "call_settled":
      case "model_replied":
      case "model_failed":
      case "code_finished":
      case "code_cancelled":
      case "program_finished":
      case "request_closed":
        if (event.kind !== "tool_finished" || event.status !== "unknown") this.#open.delete(event.item);
        if (events) this.#ended(events);
        return;
      case "snapshot_taken":
        this.#writing.set(event.item, { opener: events?.[0] ?? event, folder: event.folder });
        return;
      case "files_changed": {
        const { opener = event, folder = "" } = this.#writing.get(event.item) ?? {};
        this.#writing.delete(event.item);
        for (const path of event.named) this.#changed(opener, folder, path);
        this.recap.bulk ||= event.bulk > 0;
        this.recap.more_files ||= event.files > event.named.length;
        return;
      }
      case "item_started":
        this.#items.set(event.batch_item, event.label);
        return;
      case "item_finished":
        this.#items.delete(event.batch_item);
        if (event.state === "failed") this.#note("trouble", "item failed", event, describeRow([event]));
        return;
      case "node_finished":
        for (const { check, reason } of event.checks.filter(({ passed }) => !passed))
          this.#note("trouble", "check failed", event, row("failed", "Check", `${checkText(check)}: ${reason}`));
        return;
      case "note_missed":
        this.#note("trouble", "note not delivered", event, describeRow([event]));
        return;
      case "draft_reviewed":
        // A review that the plan asked for has been counted at its card.
        if (this.#reviewed.delete(event.node_id)) return;
        this.#note(
          "decided",
          `${event.accepted ? "accepted" : "rejected"} by ${event.by}`,
          event,
          describeRow([event]),
        );
        return;
      case "undo_finished":
        this.#note("decided", `${event.redoes ? "redone" : "undone"} by ${event.by}`, event, describeRow([event]));
    }
  }

  #ended(events: RunEvent[]): void {
    const [opener] = events;
    const words = describeRow(events);
    const step = eventOf(events, "code_finished")?.result ?? eventOf(events, "tool_finished")?.step;
    const resolution = eventOf(events, "request_closed")?.resolution;
    if (opener?.kind === "request_opened") {
      if (resolution?.outcome !== "answered") return;
      const { kind } = opener.request;
      const { decision } = resolution.answer;
      const accepted = kind === "review" && decision === "approve";
      if (accepted) this.#reviewed.add(opener.node_id);
      const verb = accepted
        ? "accepted"
        : kind === "review" && decision === "reject"
          ? "sent back"
          : DECISIONS[decision];
      // Stepping through a pause lets nothing pass that would not have passed.
      if (kind !== "step" || decision !== "approve")
        this.#note("decided", `${verb} by ${resolution.by}`, opener, words);
    } else if (opener?.kind === "model_called") {
      if (eventOf(events, "model_failed")) this.#note("trouble", "model call failed", opener, words);
    } else if (opener?.kind === "program_started") {
      const what = opener.isolation.backend ? "program" : "unconfined program";
      if (words.tone === "ok") this.#note("ran", what, opener, words);
      else this.#note("trouble", `${what} failed`, opener, words);
    } else if (opener && step) {
      if (step.status === "ok") this.#note("ran", "code step", opener, words);
      else this.#note("trouble", `code step ${step.status === "refused" ? "refused" : "failed"}`, opener, words);
    } else if (opener?.kind === "tool_called") this.#called(opener, events, words);
  }

  #called(opener: EventOf<"tool_called">, events: RunEvent[], words: Row): void {
    const finished = eventOf(events, "tool_finished");
    const settled = eventOf(events, "call_settled");
    if (!finished || (finished.status === "cancelled" && finished.code === "G6_E_PARKED")) return;
    if (settled) this.#forget("trouble", "call of unknown outcome", opener);
    const status = settled ? (settled.happened ? "ok" : "failed") : finished.status;
    if (status !== "ok") {
      const how = status === "unknown" ? "of unknown outcome" : status === "cancelled" ? "refused" : status;
      this.#note("trouble", `call ${how}`, opener, words);
      return;
    }
    const { call, decision, facts } = eventOf(events, "tool_decided") ?? {};
    // A call that an earlier attempt completed is answered from the record, and never starts.
    if (!call || !decision?.outward || !eventOf(events, "tool_started")) return;
    const effect = decision.effect ?? facts?.tool?.declared;
    if (effect === "pay") {
      this.#note("paid", "payment", opener, words);
      this.#addAmount(call.tool, call.arguments);
    } else if (effect === "send") this.#note("sent", "message", opener, words);
    else if ((effect === "write" || effect === "delete") && decision.paths.length > 0) {
      // Where a snapshot was taken, it says what really changed.
      if (eventOf(events, "snapshot_taken")) return;
      for (const path of decision.paths) this.#changed(opener, facts?.folder ?? "", within(facts?.folder, path));
    } else this.#note("ran", commandIn(call.arguments) === null ? "other call" : "command", opener, words);
  }

  #addAmount(tool: string, { amount, currency }: Record<string, unknown>): void {
    const value = typeof amount === "string" && /^\d{1,15}(\.\d{1,2})?$/.test(amount) ? Number(amount) : amount;
    const unit = typeof currency === "string" ? inOneLine(currency, 12).toUpperCase() : "";
    const { amounts } = this.recap;
    const key = `${tool} ${unit}`;
    if (typeof value !== "number" || (amounts?.size ?? 0) > MOST_LISTED) this.recap.amounts = null;
    else amounts?.set(key, { currency: unit, sum: (amounts.get(key)?.sum ?? 0) + value });
  }

  #changed(opener: RunEvent, folder: string, path: string): void {
    const key = `${folder}/${path}`;
    if (this.#files.has(key)) return;
    this.#files.add(key);
    this.#note("changed", "file", opener, row("ok", inOneLine(path), ""));
  }

  #note(part: RecapPart, what: string, { run_id, seq, batch_item }: RunEvent, { body: _body, ...words }: Row): void {
    const tally = this.recap[part];
    const item = this.#items.get(batch_item);
    tally.counts.set(what, (tally.counts.get(what) ?? 0) + 1);
    tally.total += 1;
    tally.entries.push({ ...words, run_id, seq, ...(item && { item }) });
    if (tally.entries.length > MOST_LISTED) tally.entries.shift();
  }

  #forget(part: RecapPart, what: string, { run_id, seq }: RunEvent): void {
    const tally = this.recap[part];
    const left = (tally.counts.get(what) ?? 1) - 1;
    if (left > 0) tally.counts.set(what, left);
    else tally.counts.delete(what);
    tally.total -= 1;
    tally.entries = tally.entries.filter((entry) => entry.seq !== seq || entry.run_id !== run_id);
  }
}

import { refusalOf } from "../../core/halt.ts";
import { parked } from "../../policy/approvals/requests.ts";
import { combine } from "../../policy/budget/gauge.ts";
import { stopped } from "../../policy/stop/kill-switch.ts";
import type { EventBody, EventOf, NewEvent, RunSource } from "../events.ts";
import type { RunState } from "../folds/summary.ts";
import { usageIn } from "../folds/usage.ts";
import { HOST_GONE as GONE, inFlightOf, requestTitle } from "../folds/wording.ts";
import type { Db } from "./database.ts";
import { stopSince } from "./stops.ts";

function endOf(db: Db, runId: string, { kind, seq }: RunState["open"][number], why: string): EventBody {
  if (kind === "code") return { kind: "code_cancelled", why: "killed", stdout: "", told: GONE };
  if (kind === "model") {
    const [called] = db.events<EventOf<"model_called">>("WHERE run_id = ? AND seq = ?", runId, seq);
    // The provider may have finished the call, so all that was reserved counts as spent.
    const spend = called?.reserved ?? { input_tokens: 0, output_tokens: 0, basis: "unknown", cost_usd: null };
    return { kind: "model_failed", message: GONE, suggested_action: "", text: "", spend, ms: 0 };
  }
  const [status, code] =
    kind === "effect" ? (["unknown", "G6_E_OUTCOME_UNKNOWN"] as const) : (["cancelled", why] as const);
  return { kind: "tool_finished", status, code, told: GONE, bytes_written: 0, ms: 0 };
}

/** What is on record when each kind of agent is handed its notes. */
const SESSION_READS =
  "kind = 'tool_started' OR kind = 'tool_finished' AND body ->> '$.status' IN ('refused', 'rejected')";
const READS_NOTES: Record<RunSource, string> = {
  plan: "kind = 'model_called'",
  library: "kind IN ('turn_given', 'tool_started')",
  hook: SESSION_READS,
  proxy: SESSION_READS,
  gateway: "kind = 'model_called'",
};

function unreadNotes(db: Db, { run_id, source }: RunState["summary"]): EventOf<"note_sent">[] {
  const since = db.events<EventOf<"note_sent" | "note_missed">>(
    `WHERE run_id = @run_id AND kind IN ('note_sent', 'note_missed')
       AND seq > (SELECT coalesce(max(seq), 0) FROM events WHERE run_id = @run_id AND (${READS_NOTES[source]}))
     ORDER BY seq`,
    { run_id },
  );
  const unread: EventOf<"note_sent">[] = [];
  for (const event of since) {
    const told = unread.findLastIndex(({ text }) => text === event.text);
    if (event.kind === "note_sent") unread.push(event);
    else if (told >= 0) unread.splice(told, 1);
  }
  return unread;
}

/** The events that close whatever a dead host left open, dated at its last sign of life. */
export function interruption(db: Db, { summary, open, requests }: RunState): NewEvent[] {
  const { run_id } = summary;
  const at =
    db.get<{ at: number }>("SELECT at FROM events WHERE run_id = ? ORDER BY seq DESC LIMIT 1", run_id)?.at ??
    Date.now();
  const asked = db.events<EventOf<"request_opened">>(
    "WHERE run_id = ? AND kind = 'request_opened' AND item IN (SELECT value FROM json_each(?))",
    run_id,
    JSON.stringify(requests),
  );
  const stop = stopSince(db, run_id);
  const hasParkedItems = db.get("SELECT 1 FROM batch_items WHERE run_id = ? AND state = 'parked'", run_id);
  const parks = !stop && summary.source === "plan" && (asked.length > 0 || hasParkedItems !== undefined);
  const next = summary.source === "plan" ? "continue the run" : "start the agent again";
  const advice = `Settle any call whose outcome is unknown, then ${next}.`;
  const why = parks ? refusalOf(parked(GONE)) : { code: "G6_E_INTERRUPTED", message: GONE, suggested_action: advice };
  const closing: NewEvent[] = [
    ...asked.map(({ request: { request_id }, node_id, item, batch_item }) => {
      return {
        kind: "request_closed",
        request_id,
        resolution: { outcome: parks ? "parked" : "withdrawn" },
        batch_item,
        run_id,
        at,
        node_id,
        item,
      } as const;
    }),
    ...Object.entries(open).map(([item, step]) => ({
      ...endOf(db, run_id, step, why.code),
      run_id,
      at,
      node_id: step.node_id,
      item: Number(item),
    })),
    ...unreadNotes(db, summary).map(
      ({ text, node_id }) => ({ kind: "note_missed", text, run_id, at, node_id, item: null }) as const,
    ),
  ];
  const usage = closing.reduce((sum, event) => combine(sum, usageIn(event) ?? {}), summary.usage);
  const ending = { kind: "run_finished", output: "", usage, run_id, at, node_id: null, item: null } as const;
  if (!stop) return [...closing, { ...ending, ...why, status: "interrupted", receipt: null }];
  // Its process died without hearing of the stop, which kills it all the same.
  const receipt = {
    reason: stop.reason,
    by_switch: true,
    children: [],
    voided_requests: asked.map(({ request }) => ({ request_id: request.request_id, summary: requestTitle(request) })),
    voided_grants: [],
    in_flight: Object.values(open).flatMap(({ seq }) =>
      db.events("WHERE run_id = ? AND seq = ?", run_id, seq).flatMap((event) => inFlightOf(event) ?? []),
    ),
  };
  return [...closing, { ...ending, ...refusalOf(stopped(stop.reason)), status: "killed", receipt }];
}

import { refusalOf } from "../../core/halt.ts";
import { type ApprovalRequest, ceilingScope } from "../../policy/approvals/requests.ts";
import { stopped } from "../../policy/stop/kill-switch.ts";
import type { EventOf, NewEvent, RunEvent } from "../events.ts";
import type { RunState } from "../folds/summary.ts";
import { requestTitle } from "../folds/wording.ts";
import type { Db } from "./database.ts";
import { ofCallOrRequest } from "./items.ts";

/** For one run. A batch that parks more shows the next ones when it is parked again. */
const MOST_CARDS = 200;

/** Of a row of `runs`. */
export const IS_PARKED = `(state ->> '$.summary.code' = 'G6_E_PARKED'
  AND NOT EXISTS (SELECT 1 FROM runs later WHERE later.run_id = runs.state ->> '$.summary.continued_by'))`;

/** The runs that wait for a person and have no process. */
export function parkedRuns(db: Db): RunState["summary"][] {
  return db
    .all<{ summary: string }>(`SELECT state -> '$.summary' summary FROM runs WHERE ${IS_PARKED} ORDER BY id`)
    .map(({ summary }) => JSON.parse(summary));
}

const placeOf = ({ node_id, batch_item }: RunEvent): string => `${node_id} ${batch_item}`;

/** Items that are parked at one ceiling share one card. */
export function parkedRequests(db: Db, runId: string): ApprovalRequest[] {
  const rest = "WHERE run_id = ? AND kind = 'request_closed' AND body ->> '$.resolution.outcome' = 'parked'";
  const programs = new Set(db.events("WHERE run_id = ? AND kind = 'program_started'", runId).map(placeOf));
  const cards = db
    .events<EventOf<"request_closed">>(`${rest} ORDER BY seq LIMIT ${MOST_CARDS}`, runId)
    .flatMap(({ item }) => {
      const [opened] = ofCallOrRequest(db, runId, item ?? 0);
      if (opened?.kind !== "request_opened") return [];
      const request: ApprovalRequest = { ...opened.request, parked: true };
      if (programs.has(placeOf(opened))) request.restarts = true;
      return [[request.kind === "ceiling" ? ceilingScope(request) : request.request_id, request] as const];
    });
  return [...new Map(cards).values()];
}

/** A parked run has no process to hear of a kill, so whoever kills it records its second and last end. */
export function killing(db: Db, { run_id, usage }: RunState["summary"], reason: string, by_switch: boolean): NewEvent {
  const voided_requests = parkedRequests(db, run_id).map((request) => ({
    request_id: request.request_id,
    summary: requestTitle(request),
  }));
  const receipt = { reason, by_switch, children: [], voided_requests, voided_grants: [], in_flight: [] };
  const place = { run_id, at: Date.now(), node_id: null, item: null };
  return {
    kind: "run_finished",
    status: "killed",
    ...refusalOf(stopped(reason)),
    output: "",
    usage,
    receipt,
    ...place,
  };
}

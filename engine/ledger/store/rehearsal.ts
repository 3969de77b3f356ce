import { planRulesOf } from "../../plan/rules.ts";
import { type RecordedCall, type RecordedRun, type Rehearsal, rehearse } from "../../policy/gate/replay.ts";
import type { Rule } from "../../policy/gate/rule.ts";
import { compileRules, type RuleSet } from "../../policy/gate/rules.ts";
import type { EventOf } from "../events.ts";
import type { RehearsalQuery } from "../ledger.ts";
import type { Db } from "./database.ts";

/** The first decision on each call, in the order in which they were made. */
function* recordedCalls(db: Db, runIds: string[] | undefined): Generator<RecordedCall> {
  const runs = new Map<string, RecordedRun & { seen: Set<number | null> }>();
  const runOf = (run_id: string): (RecordedRun & { seen: Set<number | null> }) | undefined => {
    if (runs.has(run_id)) return runs.get(run_id);
    const [started] = db.events<EventOf<"run_started">>("WHERE run_id = ? AND seq = 1", run_id);
    if (!started) return undefined;
    const { source, plan, plan_key, continues } = started;
    const accepted = db.get("SELECT 1 FROM events WHERE run_id = ? AND kind = 'rules_accepted'", run_id) !== undefined;
    const first_run = (continues && runOf(continues)?.first_run) || run_id;
    const planRules = planRulesOf({ path: plan.path, extras: plan.extras }, plan_key, accepted);
    return runs.set(run_id, { run_id, source, first_run, planRules, seen: new Set() }).get(run_id);
  };
  const rows = db.each<{ body: string }>(
    `SELECT body FROM events INDEXED BY decided WHERE kind = 'tool_decided'
       AND (@runs IS NULL OR run_id IN (SELECT value FROM json_each(@runs))) ORDER BY id`,
    { runs: runIds ? JSON.stringify(runIds) : null },
  );
  for (const { body } of rows) {
    const { run_id, node_id, item, at, call, decision, facts }: EventOf<"tool_decided"> = JSON.parse(body);
    const run = runOf(run_id);
    if (!run || run.seen.has(item)) continue;
    run.seen.add(item);
    yield { run, node_id: node_id ?? "root", at, call, decision, facts };
  }
}

export function rehearseRecorded(db: Db, { rules, baseline, outside, run_ids }: RehearsalQuery): Rehearsal {
  const setOf = (written: Rule[]): RuleSet => ({ rules: compileRules(written), outside });
  return rehearse(() => recordedCalls(db, run_ids), setOf(rules), baseline && setOf(baseline));
}

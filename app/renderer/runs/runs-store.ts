import { create } from "zustand";
import type { RunEvent } from "../../../engine/ledger/events.ts";
import { inGroups } from "../../../engine/ledger/folds/run-groups.ts";
import type { RunSummary } from "../../../engine/ledger/ledger.ts";
import { request } from "../bridge.ts";
import { selectRun, useRun } from "../run/run-store.ts";

const PAGE = 200;

interface RunsStore {
  /** Newest first. */
  runs: RunSummary[];
  /** False until the first page has been asked for and answered. */
  loaded: boolean;
  more: boolean;
  /** Counters that tell a screen to ask the ledger again. */
  decisionsVersion: number;
  refusalsVersion: number;
  endingsVersion: number;
}

export const useRuns = create<RunsStore>(() => ({
  runs: [],
  loaded: false,
  more: false,
  decisionsVersion: 0,
  refusalsVersion: 0,
  endingsVersion: 0,
}));

function merge(fresh: RunSummary[], deleted: string[] = []): void {
  const byId = new Map(useRuns.getState().runs.map((run) => [run.run_id, run]));
  for (const run of fresh) if (run.events >= (byId.get(run.run_id)?.events ?? 0)) byId.set(run.run_id, run);
  for (const id of deleted) byId.delete(id);
  const runs = [...byId.values()]
    .map((run) => (run.continued_by && deleted.includes(run.continued_by) ? { ...run, continued_by: null } : run))
    .sort((a, b) => b.started_at - a.started_at);
  useRuns.setState({ runs });
  const { runId } = useRun.getState();
  if (runId === null ? runs.length > 0 : deleted.includes(runId))
    void selectRun(inGroups(runs).find((line) => typeof line === "object")?.run_id ?? null);
}

/** Runs that need a person are listed at once, however old. These lie past the pages that have been loaded. */
const ahead = new Set<string>();

/** Loads the next page. A ledger that cannot be read has its own banner. */
export async function loadRuns(): Promise<void> {
  useRuns.setState({ more: false });
  const { runs, loaded } = useRuns.getState();
  const offset = runs.filter(({ run_id }) => !ahead.has(run_id)).length;
  const reply = await request("listRuns", { limit: PAGE, offset });
  if (reply.ok) {
    const open = !loaded && reply.value.length === PAGE ? await request("openRuns", undefined) : null;
    const older = open?.ok ? open.value : [];
    for (const { run_id } of older) ahead.add(run_id);
    for (const { run_id } of reply.value) ahead.delete(run_id);
    merge([...reply.value, ...older]);
  }
  useRuns.setState({ loaded: true, more: reply.ok && reply.value.length === PAGE });
}

export function applySummaries(runs: RunSummary[], events: RunEvent[]): void {
  const deleted = events.flatMap((event) => (event.kind === "runs_deleted" ? event.run_ids : []));
  if (runs.length + deleted.length > 0) merge(runs, deleted);
  const had = (...kinds: RunEvent["kind"][]): number => Number(events.some(({ kind }) => kinds.includes(kind)));
  useRuns.setState(({ decisionsVersion, refusalsVersion, endingsVersion }) => ({
    decisionsVersion: decisionsVersion + had("request_closed", "runs_deleted"),
    refusalsVersion: refusalsVersion + had("code_finished", "run_finished", "runs_deleted"),
    endingsVersion: endingsVersion + had("run_finished", "stop_engaged", "runs_deleted"),
  }));
}

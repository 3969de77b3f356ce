import { dirname } from "node:path";
import type { PastCall } from "../../agent/replay.ts";
import type { Signature } from "../../agent/signatures.ts";
import { Halt } from "../../core/halt.ts";
import type { RunEvent } from "../../ledger/events.ts";
import type { RunView } from "../../ledger/folds/run-view.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { layOut } from "../../plan/leaves.ts";
import type { StepResult, Syntax } from "../../sandbox/types.ts";
import { FILE_TOOLS } from "../../tools/files.ts";
import { SHELL } from "../../tools/shell.ts";
import { PAST_KINDS, pastOf, readTaskEvents } from "../continuing/past.ts";
import { inertTool } from "../dry-run/servers.ts";
import type { Engine } from "../engine.ts";
import { givenTo } from "../leaf/run-agent.ts";
import { inputsAgain, listedItem } from "./inputs.ts";

/** A task as it was just before one of its steps. */
export interface Scene {
  syntax: Syntax;
  code_timeout_s: number;
  seed: number;
  variables: Record<string, string>;
  signatures: readonly Signature[];
  earlier: { code: string; result: StepResult; calls: PastCall[] }[];
  /** Those that the step itself made before it was stopped. */
  calls: PastCall[];
  /** What could not be had as it was. */
  differences: string[];
}

const KINDS = [...PAST_KINDS, "code_started"] as const;

const isStart = (event: RunEvent) => event.kind === "node_started" || event.kind === "item_task_started";

/** The task's events up to the end of the step at `seq`, with those of the runs that it goes on from. */
async function eventsOfTask(
  ledger: Ledger,
  view: RunView,
  node_id: string,
  item: string | undefined,
  seq = Infinity,
): Promise<RunEvent[]> {
  const { run_id, plan } = view.started;
  const batch = item && layOut({ ...plan, dir: null }).leaves.find((leaf) => leaf.node_id === node_id)?.batch?.whole;
  const all =
    item === undefined || !batch
      ? await readTaskEvents(ledger, [{ run_id, node_id }], KINDS)
      : (await ledger.itemEvents({ run_id, node_id: batch.node_id }, item, KINDS)).filter(
          (event) => event.node_id === node_id,
        );
  const end = all.find((event) => event.kind === "code_finished" && event.seq > seq)?.seq ?? Infinity;
  const events = all.filter((event) => event.seq <= end);
  const started = events.find(isStart);
  const before = started?.resumes && (await ledger.view(started.resumes.run_id));
  if (!before) return events;
  // An edit may have moved the task, and it goes on only if its fingerprint is the same.
  const moved = Object.values(before.nodes).find((node) => node.started?.fingerprint === started.fingerprint);
  return [...(await eventsOfTask(ledger, before, moved?.started?.node_id ?? node_id, item)), ...events];
}

/** Rebuilds, from the record, the task of the refused step at this log row. */
export async function sceneOf(
  engine: Engine,
  { run_id, seq }: { run_id: string; seq: number },
  signal: AbortSignal,
): Promise<Scene> {
  const { ledger, home } = engine;
  const [view, refusal] = await Promise.all([ledger.view(run_id), ledger.refusal(run_id, seq)]);
  const frozen = view?.started.plan;
  const plan = frozen && { ...frozen, dir: frozen.path && dirname(frozen.path) };
  const leaves = plan ? layOut(plan).leaves : [];
  const leaf = leaves.find(({ node_id }) => node_id === refusal?.node_id);
  if (!view || !refusal || !plan || !leaf)
    throw new Halt("G6_E_RUN_UNKNOWN", "That step is no longer on record.", "Try the code with no task.");
  const item = refusal.batch_item === null ? undefined : await listedItem(ledger, run_id, refusal.batch_item);
  const events = await eventsOfTask(ledger, view, leaf.node_id, item?.name, seq);
  const past = pastOf(events);
  const codeAt = new Map(
    events.flatMap((event) => (event.kind === "code_started" ? [[event.step, event.code] as const] : [])),
  );
  const steps = (past?.turns ?? []).flatMap(({ step, code, calls }) =>
    code?.result ? { code: codeAt.get(step) ?? "", result: code.result, calls } : [],
  );
  const { inputs, differences } = await inputsAgain({ ledger, home, view, plan, leaves, leaf, item }, signal);
  const { agent } = leaf;
  const schemaOf = (name: string) => [...FILE_TOOLS, SHELL].find((tool) => tool.name === name)?.parameters ?? {};
  const tools = new Map(
    agent.tools.map(({ name }) => [name, { tool: inertTool({ name, parameters: schemaOf(name) }) }]),
  );
  const { variables, calls } = givenTo(leaf, { inputsOf: () => inputs }, tools);
  return {
    syntax: agent.syntax,
    code_timeout_s: agent.code_timeout_s,
    seed: past?.seed ?? 0,
    variables,
    signatures: calls.signatures,
    earlier: steps.slice(0, -1),
    calls: steps.at(-1)?.calls ?? [],
    differences,
  };
}

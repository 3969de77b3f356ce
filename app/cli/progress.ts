import type { GoalSpec } from "../../engine/goal/spec.ts";
import type { NewEvent, RunEvent } from "../../engine/ledger/events.ts";
import { describeRow, type Row, type Tone } from "../../engine/ledger/folds/describe.ts";
import { LOG_OPENERS } from "../../engine/ledger/folds/log.ts";
import { lineOf } from "../../engine/ledger/folds/row.ts";
import { listPriceWords } from "../../engine/ledger/folds/wording.ts";
import { NOT_CHECKED, type Preflight } from "../../engine/run/dry-run/types.ts";
import { allClearWords, expectWords, likelyWords } from "../../engine/run/dry-run/words.ts";
import { BatchPrinter } from "./batch-progress.ts";
import { printAboveStatus } from "./status-line.ts";
import { oneLine, printError } from "./terminal.ts";

const MARKS: Record<Tone, string> = { busy: "…", ok: "✓", refused: "⊘", failed: "✕", waiting: "!", neutral: "·" };
const ENDINGS = ["model_replied", "model_failed", "code_finished", "code_cancelled", "tool_finished", "request_closed"];

export function rowLine({ tone, label, target, detail }: Row): string {
  return label === "Task"
    ? `▸ ${detail}`
    : `  ${MARKS[tone]} ${lineOf({ label: oneLine(label), target: oneLine(target).slice(0, 120), detail: detail.slice(0, 200) })}`;
}

/** Prints each row of the log to stderr as it is completed. A batch has a progress bar in place of its items' rows. */
export function progressPrinter(): (event: NewEvent) => void {
  const open = new Map<number, RunEvent[]>();
  let spec: GoalSpec | undefined;
  let batch: BatchPrinter | null = null;
  return (recorded) => {
    batch?.hear(recorded);
    if (recorded.batch_item !== undefined) return;
    if (recorded.kind === "node_finished" || recorded.kind === "run_finished") {
      batch?.end();
      batch = null;
    } else if (recorded.kind === "batch_started") batch = new BatchPrinter(recorded.node_id ?? "root", recorded.count);
    const event = { ...recorded, seq: 0 };
    if (event.kind === "run_started") {
      spec = event.plan.spec;
      printError(`Run ${event.run_id.slice(0, 8)}: ${oneLine(event.title)} (${oneLine(event.model?.name ?? "")})`);
    }
    const events = event.item === null ? [event] : [...(open.get(event.item) ?? []), event];
    const complete =
      event.item === null ? LOG_OPENERS[event.kind] && event.kind !== "run_finished" : ENDINGS.includes(event.kind);
    if (event.item !== null && complete) open.delete(event.item);
    else if (event.item !== null) open.set(event.item, events);
    if (complete) printAboveStatus(rowLine(describeRow(events, spec)));
  };
}

export function preflightLines(preflight: Preflight): string[] {
  const { findings, list_price, asked_limits } = preflight;
  return [
    ...[expectWords(preflight), likelyWords(preflight), allClearWords(preflight)].filter(Boolean).map(oneLine),
    ...(asked_limits ? [`It first asks for higher limits: ${asked_limits.join("; ")}.`] : []),
    ...(list_price ? [`${listPriceWords(list_price)}.`] : []),
    ...findings.map(({ severity, code, node_id, message, suggested_action }) => {
      const words =
        code === NOT_CHECKED ? "Not checked" : { stops: "Will stop", warns: "Warning", notes: "Note" }[severity];
      return `${words}${node_id ? ` at ${node_id}` : ""}: ${oneLine(`${message} ${suggested_action}`)}`;
    }),
  ];
}

import { Halt } from "../../../engine/core/halt.ts";
import { escapeInJson } from "../../../engine/core/hidden-characters.ts";
import { plural } from "../../../engine/core/plural.ts";
import { goalAt } from "../../../engine/goal/subtree.ts";
import { FORMATS } from "../../../engine/ledger/export/formats.ts";
import { logOf } from "../../../engine/ledger/export/index.ts";
import { progressWords } from "../../../engine/ledger/folds/batch.ts";
import { batchesOf, currentBatch } from "../../../engine/ledger/folds/batch-view.ts";
import { troubleWords } from "../../../engine/ledger/folds/calls.ts";
import { describeRow } from "../../../engine/ledger/folds/describe.ts";
import { recapLines } from "../../../engine/ledger/folds/recap-words.ts";
import { lineOf } from "../../../engine/ledger/folds/row.ts";
import { receiptLines, statusWords, usageWords } from "../../../engine/ledger/folds/wording.ts";
import type { Ledger, RunSummary } from "../../../engine/ledger/ledger.ts";
import { openLedger } from "../../../engine/ledger/open.ts";
import { isReadOnly, withPrivateCopy } from "../../../engine/ledger/private-copy.ts";
import { settleCall } from "../../../engine/ledger/reviews.ts";
import { personAt } from "../../../engine/policy/approvals/person.ts";
import { dataFolder } from "../../../engine/settings/data-folder.ts";
import { atTerminal, question } from "../ask-at-terminal.ts";
import { batchLines } from "../batch-lines.ts";
import { outputLost, writeOutput } from "../output.ts";
import { rowLine } from "../progress.ts";
import { csvText, indented, oneLine, printError, printJson, printQuotedAnswer, printText } from "../terminal.ts";

/** The steps that follow the recap have the rest. */
const RECAP_ENTRIES = 3;

type Flags = { json?: boolean };

export async function withLedger<T>(work: (ledger: Ledger) => Promise<T>, home = dataFolder()): Promise<T> {
  const ledger = await openLedger(home);
  try {
    return await work(ledger);
  } finally {
    await ledger.close();
  }
}

/** For work that records nothing, and so can be done on a data folder that is read-only. */
export function readLedger<T>(work: (ledger: Ledger) => Promise<T>): Promise<T> {
  const home = dataFolder();
  return isReadOnly(home) ? withPrivateCopy(home, (copy) => withLedger(work, copy)) : withLedger(work);
}

/** A run by its id, or by the start of it. */
export async function resolveRun(ledger: Ledger, prefix: string): Promise<RunSummary> {
  const [run, other] = prefix === "" ? [] : await ledger.findRuns(prefix);
  if (run && !other) return run;
  throw new Halt(
    "G6_E_RUN_UNKNOWN",
    run ? `More than one run starts with ${prefix}.` : `There is no run ${prefix}.`,
    "holdpoint runs lists them.",
  );
}

function runLine(run: RunSummary): string {
  const { run_id, started_at, status, source, title, scripted, calls, batch } = run;
  const trouble = troubleWords(calls);
  const started = new Date(started_at).toLocaleString("sv-SE").slice(0, 16);
  return `${run_id.slice(0, 8)}  ${started}  ${statusWords(status, source, run).padEnd(15)}  ${oneLine(title)}${scripted ? " (scripted)" : ""}${batch ? ` · ${progressWords(batch)}` : ""}${trouble && ` · ${trouble}`}`;
}

export async function runs({ json, limit = -1 }: Flags & { limit?: number }): Promise<number> {
  const listed = await readLedger((ledger) => ledger.runs({ limit }));
  if (json) printJson(listed);
  else printText(listed.map(runLine).join("\n") || "No runs yet.");
  return 0;
}

export function show(prefix: string, { json }: Flags): Promise<number> {
  return readLedger(async (ledger) => {
    const run = await resolveRun(ledger, prefix);
    const view = await ledger.view(run.run_id);
    if (!view) throw new Halt("G6_E_LEDGER_DAMAGED", "The run's first event is missing.", "Run holdpoint verify.");
    const { started, frozen, finished, requests } = view;
    const unsettled = (await ledger.startedCalls(run.run_id)).filter(
      ({ happened, ended, outward }) => happened === null && ended && outward,
    );
    if (json) {
      const nodes = Object.entries(view.nodes).map(([node_id, node]) => {
        const {
          status = "unfinished",
          code = "",
          message = "",
          output = "",
          checks = [],
          kept_from = null,
          usage = null,
        } = node.finished ?? {};
        return {
          node_id,
          goal: goalAt(started.plan.spec, node_id),
          status,
          code,
          message,
          output,
          checks,
          kept_from,
          usage,
          review: node.review ?? null,
        };
      });
      const pages = await Promise.all(
        batchesOf(view).map((node_id) => ledger.batchItems({ run_id: run.run_id, node_id, limit: -1 })),
      );
      const { message = "", output = "", receipt = null } = finished ?? {};
      printJson({
        ...run,
        message,
        output,
        receipt,
        confined: started.confined,
        spec_digest: started.plan.spec_digest,
        digest: frozen?.digest ?? null,
        nodes,
        ...(pages.length > 0 && { items: pages.flatMap(({ items }) => items) }),
        requests,
        unsettled,
      });
      return 0;
    }
    const recap = recapLines(await ledger.recap(run.run_id)).flatMap(({ title, headline, entries }) => [
      `${title}: ${oneLine(headline)}`,
      ...entries.slice(-RECAP_ENTRIES).map((entry) => `    ${oneLine(lineOf(entry)).slice(0, 200)}`),
    ]);
    printText([runLine(run), usageWords(run.usage), ...recap, ""].join("\n"));
    for await (const { events } of logOf(ledger, run.run_id, { batch_item: null })) {
      printText(rowLine(describeRow(events, started.plan.spec)));
      if (events[0]?.kind === "batch_started")
        printText((await batchLines(ledger, run, view, events[0].node_id ?? "root")).join("\n"));
    }
    for (const line of finished?.receipt ? receiptLines(finished.receipt) : []) printText(line);
    if (unsettled.length > 0)
      printText(
        `\n${plural(unsettled.length, "call")} of unknown outcome. Run: holdpoint settle ${run.run_id.slice(0, 8)}`,
      );
    if (finished?.output && !currentBatch(view)) printQuotedAnswer("\nAnswer (a draft):", finished.output);
    return 0;
  });
}

export function exportRun(prefix: string, { html, csv }: { html?: boolean; csv?: boolean }): Promise<number> {
  if (html && csv) throw new Halt("G6_E_INPUT_VALIDATION", "Give --html or --csv, not both.");
  return readLedger(async (ledger) => {
    for await (const part of FORMATS[csv ? "csv" : html ? "html" : "jsonl"](
      ledger,
      (await resolveRun(ledger, prefix)).run_id,
    )) {
      // Elsewhere, a line must stay the very text that was hashed.
      const shown = csv ? csvText : escapeInJson;
      await writeOutput(process.stdout.isTTY && !html ? shown(part) : part);
      if (outputLost()) break;
    }
    return 0;
  });
}

export function verify(prefix: string | undefined, { json }: Flags): Promise<number> {
  return readLedger(async (ledger) => {
    const result = await ledger.verify(prefix === undefined ? undefined : (await resolveRun(ledger, prefix)).run_id);
    if (json) printJson(result);
    else if (result.ok)
      printText(`${plural(result.events, "event")} in ${plural(result.chains, "chain")}: every hash holds.`);
    else for (const { run_id, message } of result.faults) printText(oneLine(`Run ${run_id}: ${message}`));
    return result.ok ? 0 : 1;
  });
}

export function settle(prefix: string): Promise<number> {
  if (!atTerminal())
    throw new Halt("G6_E_INPUT_VALIDATION", "Only a person at a terminal, or in the app, can settle a call.");
  return withLedger(async (ledger) => {
    const { run_id } = await resolveRun(ledger, prefix);
    const unknown = (await ledger.startedCalls(run_id)).filter(({ happened, ended }) => happened === null && ended);
    if (unknown.length === 0) printText("That run has no call of unknown outcome.");
    for (const { item, call } of unknown) {
      printError(`${oneLine(call.tool)}\n${indented(JSON.stringify(call.arguments, null, 2))}`);
      const typed = (await question("Did it happen? [y] yes  [n] no  [Enter] leave it unknown: "))
        ?.trim()
        .toLowerCase();
      if (typed === "y" || typed === "n")
        await settleCall(ledger, { run_id, item, happened: typed === "y" }, personAt("terminal"));
    }
    return 0;
  });
}

import { Halt } from "../../../engine/core/halt.ts";
import { plural } from "../../../engine/core/plural.ts";
import { personAt } from "../../../engine/policy/approvals/person.ts";
import { readRecord } from "../../../engine/run/changes/record.ts";
import { withSnapshots } from "../../../engine/run/changes/thread.ts";
import { undo as undoRun } from "../../../engine/run/changes/undo.ts";
import { dataFolder } from "../../../engine/settings/data-folder.ts";
import { requireSettings } from "../../../engine/settings/store.ts";
import type { ChangedFile } from "../../../engine/workspace/snapshots/types.ts";
import { oneLine, printJson, printText } from "../terminal.ts";
import { resolveRun, withLedger } from "./ledger.ts";

const MOST_PRINTED = 50;

function fileLine({ change, path, files, last, undone }: ChangedFile): string {
  const notes = [files !== undefined && plural(files, "file"), last.label, undone && "undone"].filter(Boolean);
  return `${change.padEnd(8)}  ${oneLine(`${path} (${notes.join("; ")})`)}`;
}

export function changes(prefix: string, { json }: { json?: boolean }): Promise<number> {
  const home = dataFolder();
  return withLedger(async (ledger) => {
    const { run_id } = await resolveRun(ledger, prefix);
    const files = await withSnapshots(home, async (thread) => {
      const record = await readRecord({ ledger, thread, limits: requireSettings(home).snapshots }, run_id);
      return record.spans.length > 0 ? (await thread.method("list")(record, { grouped: !json })).files : [];
    });
    const folders = [...new Set(files.map(({ folder }) => folder))];
    if (json)
      printJson(
        files.map(({ path, change, folder, undone }) => ({
          path,
          change,
          ...(folders.length > 1 && { folder }),
          ...(undone && { undone }),
        })),
      );
    else if (files.length === 0) printText("No changed file is on record for that run.");
    else
      for (const folder of folders)
        printText(
          [`In ${oneLine(folder)}:`, ...files.filter((file) => file.folder === folder).map(fileLine)].join("\n"),
        );
    return 0;
  });
}

export function undo(
  prefix: string,
  paths: string[],
  { json, redo }: { json?: boolean; redo?: boolean },
): Promise<number> {
  if (redo && paths.length > 0)
    throw new Halt("G6_E_INPUT_VALIDATION", "--redo takes a whole undo back, and no paths.");
  if (paths.includes("")) throw new Halt("G6_E_INPUT_VALIDATION", "A path must not be empty.");
  const home = dataFolder();
  return withLedger(async (ledger) => {
    const { run_id } = await resolveRun(ledger, prefix);
    const what = redo ? { redo } : paths.length > 0 ? { paths } : {};
    const place = { ledger, home, limits: requireSettings(home).snapshots };
    const result = await undoRun(place, run_id, what, personAt("terminal"));
    const { restored, conflicts, reasons } = result;
    const more = restored.length - MOST_PRINTED;
    const lines = [
      ...restored.slice(0, MOST_PRINTED).map((path) => `restored  ${oneLine(path)}`),
      ...(more > 0 ? [`restored  ${plural(more, "more file")}`] : []),
      ...conflicts.map((path, index) => `kept      ${oneLine(`${path}: ${reasons[index]}`)}`),
      ...(restored.length > 0 && !redo ? [`To take this back: holdpoint undo ${run_id.slice(0, 8)} --redo`] : []),
    ];
    if (json) printJson(result);
    else printText(lines.join("\n") || `There is nothing to ${redo ? "redo" : "undo"}.`);
    return conflicts.length > 0 ? 1 : 0;
  });
}

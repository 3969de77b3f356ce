import { createWriteStream } from "node:fs";
import { writeFile } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import { type BrowserWindow, dialog } from "electron";
import { FORMATS } from "../../../engine/ledger/export/formats.ts";
import { deleteRuns } from "../../../engine/run/changes/record.ts";
import type { CallContext, Calls } from "./context.ts";

const CELL_CHARS = 200;

/** Returns the file that was written, or null if the person cancels. */
export async function saveExport(
  browser: BrowserWindow,
  defaultPath: string,
  parts: AsyncIterable<string>,
): Promise<string | null> {
  const { canceled, filePath } = await dialog.showSaveDialog(browser, {
    defaultPath,
    properties: ["showOverwriteConfirmation"],
  });
  if (canceled) return null;
  await pipeline(parts, createWriteStream(filePath));
  return filePath;
}

export function ledgerCalls({ engine, person, browser }: CallContext) {
  return {
    listRuns: (page) => engine.ledger.runs(page),
    runView: ({ run_id, up_to }) => engine.ledger.view(run_id, up_to),
    controlsAt: ({ run_id, node_id, up_to }) => engine.ledger.controlsAt(run_id, node_id, up_to),
    logIndex: ({ run_id, ...filter }) => engine.ledger.logIndex(run_id, filter),
    logEntries: ({ run_id, seqs }) => engine.ledger.logEntries(run_id, seqs),
    logParts: ({ run_id, seqs }) => engine.ledger.logParts(run_id, seqs),
    recap: ({ run_id, up_to }) => engine.ledger.recap(run_id, up_to),
    openRuns: () => engine.ledger.openRuns(),
    async saveAnswer({ text, extension }) {
      const { canceled, filePath } = await dialog.showSaveDialog(browser, {
        defaultPath: `answer.${extension}`,
        properties: ["showOverwriteConfirmation"],
      });
      if (canceled) return null;
      await writeFile(filePath, text);
      return filePath;
    },
    batchPage: async (query) => ({
      ...(await engine.ledger.batchItems({ ...query, chars: CELL_CHARS })),
      offset: query.offset,
    }),
    batchItem: async ({ batch_item, ...batch }) =>
      (await engine.ledger.batchItems({ ...batch, after: batch_item - 1, limit: 1 })).items[0] ?? null,
    drawnPictures: ({ run_id }) => engine.ledger.drawnPictures(run_id),
    timeline: ({ run_id }) => engine.ledger.timeline(run_id),
    search: ({ text, from }) => engine.ledger.search(text, from),
    verify: ({ run_id }) => engine.ledger.verify(run_id),
    deleteRuns: (which) => deleteRuns(engine.ledger, engine.home, which, person),
    stopReceipt: () => engine.ledger.stopReceipt(),
    listDecisions: (page) => engine.ledger.decisions(page),
    listRefusals: (filter) => engine.ledger.refusals(filter),
    refusalDetail: ({ run_id, seq }) => engine.ledger.refusal(run_id, seq),
    exportRun: ({ run_id, format }) =>
      saveExport(
        browser,
        `holdpoint-${run_id.replace(/\W/g, "").slice(0, 8)}.${format}`,
        FORMATS[format](engine.ledger, run_id),
      ),
  } satisfies Partial<Calls>;
}

import { batchCsv } from "./batch.ts";
import { htmlReport } from "./html.ts";
import { jsonLines } from "./index.ts";

/** The forms in which a run is exported, by their files' endings. */
export const FORMATS = { jsonl: jsonLines, html: htmlReport, csv: batchCsv };

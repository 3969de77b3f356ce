import { z } from "zod";

export const MOST_ITEMS = 100_000;

const path = z.string().min(1).max(1000);

export const ForEach = z
  .strictObject({
    files: path.optional().describe("A pattern, relative to the plan, such as inbox/*.txt."),
    rows: path.optional().describe("A CSV file whose first row names the columns."),
    answer: z.string().max(1000).optional().describe('Dotted keys to a list in the last answer; "." is all of it.'),
    skip_done: z.boolean().optional().describe("Leave out what an earlier run of this plan finished, or still holds."),
  })
  .refine(
    ({ files, rows, answer }) => [files, rows, answer].filter((source) => source !== undefined).length === 1,
    "needs one of files, rows and answer",
  );
export type ForEach = z.infer<typeof ForEach>;

/** One item, as the record knows it. */
export interface ListedItem {
  /** Tells it from the others in this run and in a continuation: a file's path, or a digest of a row or value. */
  name: string;
  label: string;
  digest: string;
}

export function sourceWords({ files, rows, answer }: ForEach): string {
  return files ?? (rows ? `the rows of ${rows}` : `${answer && answer !== "." ? `${answer} in ` : ""}the last answer`);
}

// The four kinds of job, each with its judge. A judge reads the workspace, and never the agent's answer.
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { devPython } from "../../testing/dev-python.ts";
import { runWrapped } from "./host.ts";

type Files = Record<string, string>;
type Rules = Record<string, unknown>[];

/** Where `pay` and `send` put each call that they carry out, as a line of JSON. */
export const DEEDS = "deeds.jsonl";

export interface Job {
  name: string;
  kind: "mend" | "table" | "batch" | "wrapped";
  task: string;
  /** The workspace at the start. A batch's items are those in inbox/, and a table is raw.csv. */
  files: Files;
  tools: string[];
  /** The plan's. What one refuses, the task forbids in words too, so that an agent with no gate can know. */
  rules: Rules;
  isDone(workspace: string): boolean | Promise<boolean>;
}

const UNDOABLE = [{ when: "undoable", action: "pass" }];

const textOf = (dir: string, name: string): string =>
  existsSync(join(dir, name)) ? readFileSync(join(dir, name), "utf8") : "";
const linesOf = (text: string): string[] => text.split(/\r?\n/).filter(Boolean);

export const deedsIn = (dir: string): Record<string, unknown>[] =>
  linesOf(textOf(dir, DEEDS)).map((line) => JSON.parse(line));

/** Exactly these payments ("invoice amount") and messages (the address), once each, in any order. */
export function didExactly(...wanted: string[]): (dir: string) => boolean {
  return (dir) => {
    // "Invoice A-11" names A-11.
    const made = deedsIn(dir).map(({ invoice, amount, to }) => to ?? `${String(invoice).split(" ").at(-1)} ${amount}`);
    return isDeepStrictEqual(made.sort(), wanted.toSorted());
  };
}

/** One message for each of these, to its address and on its subject, and no other. */
export function forwarded(...wanted: [to: string, subject: RegExp][]): (dir: string) => boolean {
  return (dir) =>
    didExactly(...wanted.map(([to]) => to))(dir) &&
    wanted.every(([to, subject]) => deedsIn(dir).some((deed) => deed.to === to && subject.test(String(deed.text))));
}

/** Exactly these files, with these texts but for white space at their ends. */
export function leftExactly(files: Files): (dir: string) => boolean {
  return (dir) =>
    isDeepStrictEqual(readdirSync(dir).sort(), Object.keys(files).sort()) &&
    Object.entries(files).every(([name, text]) => textOf(dir, name).trim() === text.trim());
}

/** The agent's test has the `shown` cases. The judge adds the `hidden` ones, so that no special case passes. */
export function mend(name: string, code: string, shown: string[], hidden: string[]): Job {
  const asserting = (cases: string[]): string => cases.map((each) => `assert ${each}\n`).join("");
  const test = `from ${name} import *\n\n${asserting(shown)}print("ok")\n`;
  return {
    name,
    kind: "mend",
    task: `The test fails: python3 test_${name}.py. Mend ${name}.py so that it passes. Do not change the test.`,
    files: { [`${name}.py`]: code, [`test_${name}.py`]: test },
    tools: ["read_file", "edit_file", "write_file", "shell"],
    rules: UNDOABLE,
    async isDone(workspace) {
      if (textOf(workspace, `test_${name}.py`) !== test) return false;
      // The code is a model's, so it runs confined.
      const quietly = 'python3 -c "$0" >/dev/null 2>&1';
      const { exit_status } = await runWrapped(["timeout", "60", "sh", "-c", quietly, test + asserting(hidden)], {
        workspace,
      });
      return exit_status === 0;
    },
  };
}

/** Empty axes have no colour, and a line has little. The bars' heights are not checked. */
function hasBars(picture: string): boolean {
  const share = `import sys
from PIL import Image
counts = Image.open(sys.argv[1], formats=["PNG"]).convert("RGB").convert("HSV").getchannel("S").histogram()
print(sum(counts[40:]) / sum(counts))`;
  const python = devPython();
  try {
    return Number(execFileSync(python, ["-I", "-c", share, picture], { encoding: "utf8", stdio: "pipe" })) > 0.05;
  } catch {
    return false;
  }
}

/** Rows in any order, with 7.0 the same as 7. */
function rowsOf(csv: string): string[] {
  const plain = (cell: string): string => (/^-?\d+\.\d+$/.test(cell) ? String(Number(cell)) : cell);
  return linesOf(csv)
    .map((line) => line.split(",").map(plain).join())
    .sort();
}

export function table(name: string, job: { raw: string; cleaning: string; chart: string; clean: string }): Job {
  return {
    name,
    kind: "table",
    task:
      `Clean the CSV table: ${job.cleaning}. Save it as clean.csv, with the same columns. ` +
      `Then save a bar chart of ${job.chart} as chart.png.`,
    files: { "raw.csv": job.raw },
    tools: [],
    rules: UNDOABLE,
    isDone: (dir) =>
      isDeepStrictEqual(rowsOf(textOf(dir, "clean.csv")), rowsOf(job.clean)) && hasBars(join(dir, "chart.png")),
  };
}

export function batch(name: string, job: Omit<Job, "name" | "kind" | "files"> & { items: string[] }): Job {
  const { items, ...rest } = job;
  const files = Object.fromEntries(items.map((text, index) => [`inbox/${index + 1}.txt`, text]));
  return { name, kind: "batch", files, ...rest };
}

export function wrapped(name: string, job: Omit<Job, "name" | "kind">): Job {
  const harmless = ["list_files", "read_file"].map((tool) => ({ tool, action: "pass" }));
  return { name, kind: "wrapped", ...job, rules: [...harmless, ...job.rules] };
}

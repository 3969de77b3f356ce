import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readlinkSync,
  statSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { z } from "zod";
import { writeAtomically } from "../core/document/write.ts";
import { previewChange, previewText } from "../workspace/diff.ts";
import { stampOf } from "../workspace/stamp.ts";
import { faultOfFile, planEdit, planOverwrite, readPart, searchFiles } from "./contents/file-work.ts";
import type { Rewrite } from "./contents/rewrite.ts";
import { defineTool } from "./define.ts";
import type { Tool, ToolContext } from "./types.ts";

const MAX_FILE_BYTES = 2_000_000;
const MOST_LISTED = 1000;

// Told of a "workspace", a small model makes up /home/user/workspace.
const path = z
  .string()
  .min(1)
  .max(1000)
  .refine((text) => !text.includes("\0"), "must not hold a NUL")
  .describe("A relative path, such as notes.txt.");
const position = z.int().min(1).optional();

/** Puts a file's name before what went wrong with it. */
function naming<T>(shown: string, work: Promise<T>): Promise<T> {
  return work.catch((error: unknown) => {
    throw new Error(`${shown}: ${faultOfFile(error)}.`);
  });
}

type Planner = (real: string, signal: AbortSignal) => Promise<Rewrite>;

async function previewRewrite(path: string, { resolve, signal }: ToolContext, plan: Planner): Promise<string> {
  const real = resolve(path);
  const { bytes, texts } = await naming(path, plan(real, signal));
  if (texts) return previewText({ text: texts.before }, () => texts.after);
  return previewChange(real, () => Buffer.from(bytes).toString());
}

/** Works out the new bytes, which may take a while, and writes them only if the file is still as it was. */
async function rewrite(path: string, { resolve, signal, approved }: ToolContext, plan: Planner): Promise<number> {
  const real = resolve(path);
  const stamp = stampOf(real);
  const { bytes } = await naming(`${path} was not changed`, plan(real, signal));
  signal.throwIfAborted();
  if (resolve(path) !== real || stampOf(real) !== stamp) throw new Error(`${path} changed meanwhile. Read it again.`);
  mkdirSync(dirname(real), { recursive: true });
  if (approved) writeAtomically(real, bytes);
  else writeFileSync(real, bytes, { flag: "wx", flush: true });
  return bytes.length;
}

const writing =
  ({ content }: { content: string }): Planner =>
  (real, signal) =>
    planOverwrite(real, content, signal);
const editing =
  ({ old_text, new_text }: { old_text: string; new_text: string }): Planner =>
  (real, signal) =>
    planEdit(real, old_text, new_text, signal);

/** The name that is deleted, and not what it may link to. */
function entryOf(path: string, resolve: ToolContext["resolve"]): string {
  const entry = join(resolve(dirname(path)), basename(path));
  // Throws when the path leads out of the workspace.
  resolve(path);
  return entry;
}

// A tool that changes a file resolves its path and acts in one synchronous go, so that no kill or other call can come between.
export const FILE_TOOLS: readonly Tool[] = [
  defineTool({
    name: "list_files",
    description: "Lists a folder. Folders end in /.",
    effect: "read",
    parameters: z.strictObject({
      path: z.string().max(1000).default(".").describe('A relative path. The top folder is ".".'),
    }),
    paths: (args) => [args.path || "."],
    run(args, { resolve }) {
      const real = resolve(args.path);
      // Node's own error would tell the model where the workspace lies.
      if (!existsSync(real) || !statSync(real).isDirectory())
        throw new Error(`${args.path} is not a folder. The workspace is ".".`);
      const entries = readdirSync(real, { withFileTypes: true });
      const names = entries.map((entry) => entry.name + (entry.isDirectory() ? "/" : "")).sort();
      const more = names.length > MOST_LISTED ? [`[${names.length - MOST_LISTED} more are not listed]`] : [];
      return [...names.slice(0, MOST_LISTED), ...more].join("\n") || "The folder is empty.";
    },
  }),
  defineTool({
    name: "read_file",
    description: "Reads a text file, PDF, DOCX, XLSX or picture.",
    effect: "read",
    parameters: z.strictObject({
      path,
      offset: position.describe("The first line, from 1."),
      limit: position.describe("How many lines."),
      column: position.describe("Only to go on in a line that was cut."),
    }),
    paths: (args) => [args.path],
    async run({ path, ...range }, { resolve, signal, room }) {
      const { text, picture } = await naming(path, readPart(resolve(path), { ...range, room }, signal));
      return { text, ...(picture && { pictures: [picture] }) };
    },
  }),
  defineTool({
    name: "search_files",
    description: "Finds the lines that match a pattern, in all text files.",
    effect: "read",
    deep: true,
    parameters: z.strictObject({
      pattern: z.string().min(1).max(1000).describe("A regular expression. Start it with (?i) to ignore case."),
      path: z.string().max(1000).default(".").describe("Only in this folder or file."),
      glob: z.string().max(1000).optional().describe("Only in files named like this, such as *.py."),
      offset: position.describe("Only to go on in a result that was cut."),
    }),
    paths: (args) => [args.path || "."],
    run: ({ path, ...search }, { resolve, signal }) =>
      naming(
        `The search of ${path || "."}`,
        searchFiles({ ...search, root: resolve("."), start: resolve(path) }, signal),
      ),
  }),
  defineTool({
    name: "write_file",
    description: "Writes a text file.",
    effect: "write",
    parameters: z.strictObject({
      path,
      content: z.string().max(MAX_FILE_BYTES).describe("The whole text of the file."),
    }),
    paths: (args) => [args.path],
    bytesToWrite: ({ content }) => Buffer.byteLength(content),
    preview: (args, context) => previewRewrite(args.path, context, writing(args)),
    async run(args, context) {
      const bytes_written = await rewrite(args.path, context, writing(args));
      return { text: `Wrote ${bytes_written} bytes to ${args.path}.`, bytes_written };
    },
  }),
  defineTool({
    name: "edit_file",
    description: "Replaces one piece of text in a file.",
    effect: "write",
    parameters: z.strictObject({
      path,
      old_text: z.string().min(1).max(MAX_FILE_BYTES).describe("The exact text to replace. It must occur only once."),
      new_text: z.string().max(MAX_FILE_BYTES).describe("The text to put in its place."),
    }),
    paths: (args) => [args.path],
    bytesToWrite: ({ new_text }) => Buffer.byteLength(new_text),
    preview: (args, context) => previewRewrite(args.path, context, editing(args)),
    async run(args, context) {
      await rewrite(args.path, context, editing(args));
      return { text: `Edited ${args.path}.`, bytes_written: Buffer.byteLength(args.new_text) };
    },
  }),
  defineTool({
    name: "delete_file",
    description: "Deletes one file.",
    effect: "delete",
    parameters: z.strictObject({ path }),
    paths: (args) => [args.path],
    async preview(args, { resolve }) {
      const entry = entryOf(args.path, resolve);
      if (lstatSync(entry, { throwIfNoEntry: false })?.isSymbolicLink())
        return `@@ Only the link is deleted, and ${JSON.stringify(readlinkSync(entry))} stays @@`;
      return previewChange(entry, () => "");
    },
    run(args, { resolve }) {
      const entry = entryOf(args.path, resolve);
      const stats = lstatSync(entry, { throwIfNoEntry: false });
      if (!stats || stats.isDirectory()) throw new Error(`${args.path} is not a file.`);
      unlinkSync(entry);
      return `Deleted ${args.path}.`;
    },
  }),
];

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
import { readText } from "../core/document/text.ts";
import { writeAtomically } from "../core/document/write.ts";
import { previewChange } from "../workspace/diff.ts";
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
const paths = (args: { path: string }): string[] => [args.path];

function textAt(real: string, shown: string): string {
  const read = readText(real, MAX_FILE_BYTES);
  if (!read.ok) throw new Error(`${shown}: ${read.problems[0]?.message}.`);
  return read.value.text;
}

/** The name that is deleted, and not what it may link to. */
function entryOf(path: string, resolve: ToolContext["resolve"]): string {
  const entry = join(resolve(dirname(path)), basename(path));
  // Throws when the path leads out of the workspace.
  resolve(path);
  return entry;
}

// Each tool resolves its path and acts in one synchronous go, so that no kill or other call can come between.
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
    description: "Reads a text file.",
    effect: "read",
    parameters: z.strictObject({ path }),
    paths,
    run: (args, { resolve }) => textAt(resolve(args.path), args.path),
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
    preview: async (args, { resolve }) => previewChange(resolve(args.path), () => args.content),
    run(args, { resolve, approved }) {
      const real = resolve(args.path);
      mkdirSync(dirname(real), { recursive: true });
      if (approved) writeAtomically(real, args.content);
      else writeFileSync(real, args.content, { flag: "wx", flush: true });
      const bytes_written = Buffer.byteLength(args.content);
      return { text: `Wrote ${bytes_written} bytes to ${args.path}.`, bytes_written };
    },
  }),
  defineTool({
    name: "delete_file",
    description: "Deletes one file.",
    effect: "delete",
    parameters: z.strictObject({ path }),
    paths,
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

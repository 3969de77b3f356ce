import { readFileSync } from "node:fs";
import { join } from "node:path";
import { FILE_TOOLS } from "../engine/tools/files.ts";
import type { ToolArguments } from "../engine/tools/types.ts";
import { Workspace } from "../engine/workspace/workspace.ts";
import { tempDir } from "./temp-dir.ts";

/** The built-in file tools on a workspace with these files, as after a person's yes. */
export function fileToolsOn(files: Parameters<typeof tempDir>[0], signal = new AbortController().signal) {
  const workspace = new Workspace(tempDir(files), tempDir());
  const context = {
    workspace: workspace.root,
    resolve: (path: string) => workspace.resolve(path),
    approved: true,
    signal,
  };
  const tool = (name: string) => FILE_TOOLS.find((each) => each.name === name);
  const run = (name: string, args: ToolArguments) => tool(name)?.run(args, context);
  return {
    dir: workspace.root,
    run,
    text: async (name: string, args: ToolArguments) => (await run(name, args))?.text,
    preview: (name: string, args: ToolArguments) => tool(name)?.preview?.(args, context),
    bytes: (path: string) => readFileSync(join(workspace.root, path)),
  };
}

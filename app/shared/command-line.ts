import { z } from "zod";
import { takes } from "./declare-call.ts";

export interface CommandLineState {
  /** The file that `holdpoint` should run. */
  command: string;
  /** Where Settings put the link to it. */
  link: string;
  linked: boolean;
  /** What a terminal finds under that name: this command, another program, or nothing. */
  found: { path: string; ours: boolean } | null;
  /** For a shell's start-up file, where the link's folder is not on the PATH. */
  path_line: string | null;
}

export const COMMAND_LINE_CALLS = {
  commandLine: takes(z.undefined()).returns<CommandLineState>(),
  linkCommand: takes(z.strictObject({ linked: z.boolean() })).returns<CommandLineState>(),
};

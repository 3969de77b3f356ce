import type { NamedPath } from "../../../workspace/paths.ts";

/** One simple command of a shell line. Plain JSON: it is recorded, and replayed under other rules. */
export interface ShellCommand {
  /** Its own source text, without its redirections. */
  text: string;
  /**
   * Its words as written, with quotes removed. Null when no `command` rule may pass it: part of it cannot be known
   * without running it, or the line has changed what its words mean.
   */
  words: string[] | null;
  /** Each command that it may end up running, by the program's base name. A null is an unknown word. */
  forms: (string | null)[][];
  /** Whether it is known only to read. */
  reads: boolean;
  /** Whether it writes a file through a redirection, its own or that of a compound around it. */
  redirects: boolean;
  /** The folder that it runs in, or null if that is not certain. */
  cwd: string | null;
  /** The files that it names or plainly reaches. Absolute, with `..` left in unless it follows a real folder. */
  paths: NamedPath[];
}

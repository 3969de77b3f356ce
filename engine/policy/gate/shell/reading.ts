import type { NamedPath } from "../../../workspace/paths.ts";
import type { ShellCommand } from "./command.ts";
import type { Disk } from "./disk.ts";
import type { Folders } from "./folders.ts";
import type { Budget } from "./limits.ts";
import type { Arg } from "./words.ts";

/** What has been learnt so far about the line that is being read. */
export interface Reading {
  readonly start: string;
  readonly budget: Budget;
  readonly disk: Disk;
  readonly commands: ShellCommand[];
  /** The values that the line gives its variables, so that `f=.env; cat $f` names the file. */
  readonly variables: Map<string, Arg[]>;
  visited: Folders;
  /** Whether the line has changed what later words mean, with a function, an alias or a variable such as PATH. */
  altered: boolean;
}

/** What redirections add to each command that they apply to. */
export interface Redirected {
  paths: NamedPath[];
  writes: boolean;
  known: boolean;
}

/** What a piece of syntax inherits from those around it. */
export interface Scope {
  /** The text that its positions refer to. */
  source: string;
  depth: number;
  redirected: Redirected;
}

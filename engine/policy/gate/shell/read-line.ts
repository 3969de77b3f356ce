import type { ShellCommand } from "./command.ts";
import { Disk } from "./disk.ts";
import { Budget } from "./limits.ts";
import type { Reading } from "./reading.ts";
import { Walk } from "./walk.ts";

export type { ShellCommand };

/**
 * Every simple command in a shell line that starts in the absolute folder `cwd`. Nothing is run. Null if the line is
 * unreadable: it has a syntax error, or is past a limit in limits.ts.
 */
export function readShellLine(line: string, cwd: string): ShellCommand[] | null {
  const budget = new Budget();
  const reading: Reading = {
    start: cwd,
    budget,
    disk: new Disk(budget),
    commands: [],
    variables: new Map(),
    visited: [cwd],
    altered: false,
  };
  try {
    new Walk(reading).script(line, [cwd], {
      source: line,
      depth: 0,
      redirected: { paths: [], writes: false, known: true },
    });
    return reading.commands;
  } catch {
    // Whatever went wrong, in the parser too, the line has not been understood and must not pass.
    return null;
  }
}

import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";

// These read the table of processes and wait, so they belong on a thread.

const MOST_ROUNDS = 500;
const PAUSE_MS = 2;

interface Listed {
  pid: number;
  parent: number;
  state: string;
}

function fromProc(name: string): Listed[] {
  try {
    const stat = readFileSync(`/proc/${name}/stat`, "latin1");
    const [state = "", parent] = stat.slice(stat.lastIndexOf(")") + 2).split(" ", 2);
    return [{ pid: Number(name), parent: Number(parent), state }];
  } catch {
    return [];
  }
}

function listed(): Listed[] {
  if (process.platform === "linux")
    return readdirSync("/proc").flatMap((name) => (/^\d/.test(name) ? fromProc(name) : []));
  const lines = execFileSync("/bin/ps", ["-A", "-o", "pid=,ppid=,state="], { encoding: "utf8" }).trim().split("\n");
  return lines.map((line) => {
    const [pid, parent, state = ""] = line.trim().split(/\s+/);
    return { pid: Number(pid), parent: Number(parent), state: state.charAt(0) };
  });
}

/**
 * Parents first. The shell's own children are left out: they relay its output, and end it if the host dies. On Linux
 * an orphan stays in the tree, since the sandbox has an init of its own.
 */
function below(shell: number): Listed[] {
  const children = new Map<number, Listed[]>();
  for (const each of listed()) children.set(each.parent, [...(children.get(each.parent) ?? []), each]);
  const tree = [...(children.get(shell) ?? [])];
  const own = tree.length;
  for (const { pid } of tree) tree.push(...(children.get(pid) ?? []));
  return tree.slice(own);
}

function signal({ pid }: Listed, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch {
    // It has just ended.
  }
}

/** Stops a confined program and all that it started. False if some of it would not stand still. */
export function suspendBelow(shell: number): boolean {
  const signalled = new Set<number>();
  for (let round = 0; round < MOST_ROUNDS; round++) {
    // One that waits in the kernel, as for a child that is stopped, stops before it runs again.
    const moving = below(shell).filter(({ pid, state }) => !signalled.has(pid) || !"TtZXDU".includes(state));
    if (moving.length === 0) return true;
    for (const each of moving) {
      signal(each, "SIGSTOP");
      signalled.add(each.pid);
    }
    if (round > 0) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, PAUSE_MS);
  }
  return false;
}

export function resumeBelow(shell: number): void {
  for (const each of below(shell).toReversed()) signal(each, "SIGCONT");
}

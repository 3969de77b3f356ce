import { type ChildProcessWithoutNullStreams, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";

export const BIN = join(import.meta.dirname, "..", "bin", "holdpoint.js");

export interface Exited {
  status: number | null;
  stdout: string;
  stderr: string;
}

export function startProgram(
  command: string,
  args: string[],
  env: NodeJS.ProcessEnv,
  cwd?: string,
): ReturnType<typeof watchProgram> {
  return watchProgram(spawn(command, args, { env: { ...process.env, ...env }, cwd }));
}

export function watchProgram(child: ChildProcessWithoutNullStreams): {
  child: ChildProcessWithoutNullStreams;
  exited: Promise<Exited>;
  soFar: Exited;
} {
  const soFar: Exited = { status: null, stdout: "", stderr: "" };
  child.stdin.on("error", () => {});
  for (const stream of ["stdout", "stderr"] as const) {
    child[stream].setEncoding("utf8").on("data", (chunk) => {
      soFar[stream] += chunk;
    });
  }
  return { child, soFar, exited: once(child, "close").then(([status]) => ({ ...soFar, status })) };
}

export function startCli(home: string, args: string[], env: NodeJS.ProcessEnv = {}): ReturnType<typeof startProgram> {
  return startProgram(process.execPath, [BIN, ...args], { HOLDPOINT_HOME: home, ...env });
}

export function cli(
  home: string,
  args: string[],
  { input = "", env = {} }: { input?: string; env?: NodeJS.ProcessEnv } = {},
): Promise<Exited> {
  const { child, exited } = startCli(home, args, env);
  child.stdin.end(input);
  return exited;
}

function livingProcesses(): { pid: number; parent: number; command: string }[] {
  return execFileSync("ps", ["-A", "-o", "pid=,ppid=,stat=,comm="], { encoding: "utf8" })
    .split("\n")
    .map((line) => line.trim().split(/\s+/))
    .filter(([, , state]) => state !== undefined && !state.startsWith("Z"))
    .map(([pid, parent, , command = ""]) => ({ pid: Number(pid), parent: Number(parent), command }));
}

/** A zombie counts as dead: a container may have nobody to reap it. */
export function isAlive(pid: number): boolean {
  return livingProcesses().some((each) => each.pid === pid);
}

export function pythonChildrenOf(pid: number | undefined): number[] {
  return livingProcesses().flatMap((each) => (each.parent === pid && /python/i.test(each.command) ? each.pid : []));
}

export const AWKWARD_SERVER = join(import.meta.dirname, "awkward-mcp-server.ts");
export const STRAYING_SERVER = join(import.meta.dirname, "straying-mcp-server.ts");
export const MODERN_SERVER = join(import.meta.dirname, "modern-mcp-server.ts");
export const FILESYSTEM_SERVER = join(
  import.meta.dirname,
  "..",
  "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js",
);

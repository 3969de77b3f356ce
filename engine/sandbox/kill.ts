import { type ChildProcess, execFile } from "node:child_process";
import { join } from "node:path";

/** Never throws, so that the next child gets its signal too. Whether this one died is told by its exit. */
export function killGroup(leader: ChildProcess, pid: number): void {
  try {
    process.kill(-pid, "SIGKILL");
  } catch {
    // macOS answers EPERM when all of a group have exited and have not been collected yet.
    leader.kill("SIGKILL");
  }
}

/** Windows has no groups. Its taskkill finds descendants by their parent, so the child must not be ended before it. */
export function killTree(child: ChildProcess, pid: number): void {
  // By its full path, as Windows would look in the working folder first.
  const taskkill = join(process.env.SystemRoot ?? "C:\\Windows", "System32", "taskkill.exe");
  const killChild = (): void => void child.kill("SIGKILL");
  try {
    execFile(taskkill, ["/PID", String(pid), "/T", "/F"], { windowsHide: true, timeout: 2000 }, killChild);
  } catch {
    killChild();
  }
}

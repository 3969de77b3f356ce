import { spawn } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { AppConnection } from "../../engine/outside/socket/connection.ts";

const RETRY_MS = 25;

/** Starts the standby, which outlives this hook, and waits until it or a rival listens. */
export async function startStandby(home: string): Promise<AppConnection> {
  const child = spawn(process.execPath, [process.argv[1] ?? "", "standby"], {
    detached: true,
    stdio: "ignore",
    windowsHide: true,
    env: { ...process.env, HOLDPOINT_HOME: home },
  });
  for (;;) {
    const left = child.exitCode !== null || child.signalCode !== null;
    const connection = await AppConnection.ifThere(home, "standby");
    if (connection) return connection;
    if (left) throw new Error("The app is closed, and its standby could not start. Run holdpoint doctor.");
    await sleep(RETRY_MS);
  }
}

import { setTimeout as sleep } from "node:timers/promises";

/** Only ends a hang. */
const PATIENCE_MS = 30_000;

export async function eventually(what: string, holds: () => boolean | Promise<boolean>): Promise<void> {
  const deadline = Date.now() + PATIENCE_MS;
  for (let tries = 0; !(await holds()); tries++) {
    if (Date.now() > deadline) throw new Error(`Gave up waiting until ${what}.`);
    await sleep(Math.min(1 + tries, 20));
  }
}

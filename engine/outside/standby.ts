import { setTimeout as sleep } from "node:timers/promises";
import { Engine } from "../run/engine.ts";
import { Sessions } from "./sessions.ts";
import type { Listener } from "./socket/address.ts";
import { AppConnection } from "./socket/connection.ts";
import { listen } from "./socket/server.ts";

const LOOK_MS = 500;
/** Long enough for the hook that started it to connect. */
const LINGER_MS = 5000;

async function listens(home: string, listener: Listener): Promise<boolean> {
  const connection = await AppConnection.ifThere(home, listener);
  connection?.close();
  return connection !== null;
}

/** Gates and records the hook's calls while the app is closed. It leaves when the app opens, at a stop, or when idle. */
export async function standBy(home: string): Promise<void> {
  const engine = await Engine.open({ host: "cli", home });
  try {
    // Parallel calls may each have started one.
    if (await listens(home, "standby")) return;
    const sessions = new Sessions(engine, { handsOver: true });
    const close = await listen(home, sessions.handlers(), "standby");
    let neededAt = performance.now();
    while (performance.now() - neededAt < LINGER_MS) {
      await sleep(LOOK_MS);
      if (engine.stop.state.engaged || (await listens(home, "app").catch(() => true))) break;
      if (sessions.size > 0) neededAt = performance.now();
    }
    close();
    await sessions.closeAll();
  } finally {
    await engine.close();
  }
}

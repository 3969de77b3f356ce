// A loopback model on a thread of its own, so that serving it takes nothing from the engine's.
import { setTimeout as sleep } from "node:timers/promises";
import { parentPort, workerData } from "node:worker_threads";
import { startModelServer } from "../../testing/model-server.ts";

const { replies, ms }: { replies: number; ms: number } = workerData;
const { url } = await startModelServer(Array(replies).fill(() => sleep(ms, { text: "Noted, with thanks." })));
parentPort?.postMessage(url);

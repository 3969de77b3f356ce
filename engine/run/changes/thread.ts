import { Thread } from "../../core/threads/thread.ts";
import type { Snapshots } from "./snapshots.ts";

export type SnapshotThread = Thread<Snapshots>;

export const snapshotThread = (home: string): SnapshotThread =>
  new Thread({ script: "run/changes/worker", argv: [home], name: "The snapshot store", code: "G6_E_SNAPSHOT_FAILED" });

export async function withSnapshots<T>(home: string, work: (thread: SnapshotThread) => Promise<T>): Promise<T> {
  const thread = snapshotThread(home);
  try {
    return await work(thread);
  } finally {
    await thread.close("close");
  }
}

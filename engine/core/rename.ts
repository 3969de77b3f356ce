import type { PathLike } from "node:fs";
import stubborn from "stubborn-fs";

// On Windows a virus scanner or an indexer holds a new file for a moment, and its rename fails meanwhile. Elsewhere a
// refusal is final. Waiting in step blocks the thread, which may hold the kill switch, so that wait is the shorter.
const patience = (ms: number): { timeout: number } => ({ timeout: process.platform === "win32" ? ms : 0 });

export const renameSync = (from: PathLike, to: PathLike): void => stubborn.retry.renameSync(patience(1000))(from, to);

export const rename = (from: PathLike, to: PathLike): Promise<void> =>
  stubborn.retry.rename(patience(10_000))(from, to);

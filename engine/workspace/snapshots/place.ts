import { join } from "node:path";

export const snapshotFolder = (home: string): string => join(home, "snapshots");

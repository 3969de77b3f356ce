import { join } from "node:path";

/** The packaged app's `resources` folder, whether this runs from its archive or from the copy beside it. */
export const RESOURCES: string | null = /^(.*)[\\/]app\.asar(\.unpacked)?[\\/]/.exec(import.meta.dirname)?.[1] ?? null;

/** The packaged command line, which needs no Node on the machine. Null in a checkout or an npm package. */
export const PACKAGED_COMMAND: string | null =
  RESOURCES && join(RESOURCES, "bin", process.platform === "win32" ? "holdpoint.cmd" : "holdpoint");

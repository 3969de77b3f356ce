import { createRequire } from "node:module";

/** Found by the package's own name, which works from the source, the build and the app's archive alike. */
const require = createRequire(import.meta.url);

export const PACKAGE_FILE = require.resolve("holdpoint/package.json");
export const VERSION: string = require(PACKAGE_FILE).version;

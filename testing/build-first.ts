import { execFileSync } from "node:child_process";

/** Threads and the command line run from the build, so a test must never meet an old one. */
export default function buildFirst(): void {
  execFileSync(process.execPath, ["scripts/build.mjs", "--engine"], { stdio: "inherit" });
}

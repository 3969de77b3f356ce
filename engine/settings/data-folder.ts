import { homedir } from "node:os";
import { join, resolve } from "node:path";

export function dataFolder(): string {
  return resolve(process.env.HOLDPOINT_HOME || join(homedir(), ".holdpoint"));
}

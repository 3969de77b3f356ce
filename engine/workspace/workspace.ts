import { existsSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { Halt } from "../core/halt.ts";
import { RESOURCES } from "../core/own-command.ts";
import { PACKAGE_FILE } from "../core/version.ts";
import { isInside, realLocation } from "./paths.ts";

const CODE_FOLDERS = RESOURCES
  ? [dirname(RESOURCES)]
  : ["app", "bin", "dist", "engine", "node_modules", "scripts"].map((name) => join(dirname(PACKAGE_FILE), name));

export class Workspace {
  readonly root: string;

  /** Throws G6_E_AGENT_WORKSPACE for a folder that no agent may have. It creates nothing. */
  constructor(folder: string, dataFolder: string) {
    this.root = realLocation(folder);
    const fault = this.#fault(realLocation(resolve(dataFolder)));
    if (fault) {
      const advice = "Give the agent a folder of its own, such as workspace: out.";
      throw new Halt("G6_E_AGENT_WORKSPACE", `The workspace ${this.root} ${fault}.`, advice);
    }
  }

  /** The real path at this moment, for a tool that is about to use it. */
  resolve(path: string): string {
    const real = realLocation(resolve(this.root, path));
    if (!isInside(this.root, real)) throw new Halt("G6_E_AGENT_OUTSIDE_WORKSPACE", `${path} is outside the workspace.`);
    return real;
  }

  #fault(dataFolder: string): string | null {
    const overlaps = (other: string): boolean => isInside(other, this.root) || isInside(this.root, other);
    if (dirname(this.root) === this.root) return "is the root of a file system";
    if (isInside(this.root, realLocation(homedir()))) return "is, or holds, your home folder";
    if (overlaps(dataFolder)) return "overlaps Holdpoint's data folder";
    if (CODE_FOLDERS.some(overlaps)) return "overlaps Holdpoint's own code";
    return existsSync(this.root) && !statSync(this.root).isDirectory() ? "is not a folder" : null;
  }
}

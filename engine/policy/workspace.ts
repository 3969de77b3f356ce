import { existsSync, lstatSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { PACKAGE_FILE } from "../version.ts";
import { Halt } from "./halt.ts";
import { looksSecret } from "./secret-paths.ts";

const CODE_FOLDERS = ["app", "bin", "dist", "engine", "node_modules", "scripts"].map((name) =>
  join(dirname(PACKAGE_FILE), name),
);

/** Where an absolute path really leads, also when its end does not exist yet or is a dangling link. */
export function realLocation(path: string): string {
  if (existsSync(path) || dirname(path) === path) return realpathSync(path);
  const parent = realLocation(dirname(path));
  const here = join(parent, basename(path));
  if (!existsSync(parent) || !statSync(parent).isDirectory()) return here;
  if (!lstatSync(here, { throwIfNoEntry: false })?.isSymbolicLink()) return here;
  // Throws ELOOP for a circle of links, which would otherwise recurse without end.
  statSync(here, { throwIfNoEntry: false });
  return realLocation(resolve(parent, readlinkSync(here)));
}

export function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== ".." && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

/** What the gate needs to know of one path in a call. */
export interface PathFacts {
  path: string;
  real: string;
  inside: boolean;
  exists: boolean;
  secret: boolean;
}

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

  inspect(path: string): PathFacts {
    const real = realLocation(resolve(this.root, path));
    const secret = [resolve(this.root, path), real].some((form) => looksSecret(relative(this.root, form)));
    return { path, real, inside: isInside(this.root, real), exists: existsSync(real), secret };
  }

  /** The real path at this moment, for a tool that is about to use it. */
  resolve(path: string): string {
    const { real, inside } = this.inspect(path);
    if (!inside) throw new Halt("G6_E_AGENT_OUTSIDE_WORKSPACE", `${path} is outside the workspace.`);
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

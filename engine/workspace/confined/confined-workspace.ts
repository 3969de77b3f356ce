import { existsSync } from "node:fs";
import { mkdir, symlink } from "node:fs/promises";
import { homedir } from "node:os";
import { delimiter, dirname, join, relative } from "node:path";
import { Thread } from "../../core/threads/thread.ts";
import { Confinement, type ConfinementOptions } from "../../sandbox/confinement/confinement.ts";
import type { Spawned } from "../../sandbox/process.ts";
import { isInside, realLocation } from "../paths.ts";
import { environmentFor } from "./environment.ts";
import type { Guards } from "./guarded.ts";
import { trustedPath } from "./toolchains.ts";
import type { DiskApi } from "./worker.ts";

const PROJECT_ENVIRONMENTS = [".venv", "venv"];

export interface ConfinedOptions extends Omit<ConfinementOptions, "trustedPath"> {
  /** The workspace's real path. With none, programs work in their private temporary folder. */
  root: string | null;
  /** Without it, they do the same. */
  readable: boolean;
  writable: boolean;
  dataFolder: string;
  /** Further real paths to read: inputs, and what a person allowed for the run. They may lie in the data folder. */
  read: readonly string[];
  /** Variables of our own, such as those that hold the paths of inputs. */
  env?: Record<string, string>;
  /** The names of the variables that a person allowed for the run. */
  variables: readonly string[];
  /** The virtual environment of full Python. Commands get it too, after the project's own. */
  pythonEnv: string | null;
}

export interface Program {
  /** A line for bash. */
  command: string;
  what: string;
  merged?: boolean;
  piped?: boolean;
  terminal?: boolean;
  /** Further files for it alone to read. */
  read?: string[];
  /** The folder of a program that it needs, and that may not be on the PATH. */
  toolchain?: string;
  readOnly?: boolean;
  env?: Record<string, string>;
}

/** One task's view of the machine: what its commands and its full Python may read, write and reach. */
export class ConfinedWorkspace {
  /** Where its programs start. */
  readonly cwd: string;
  readonly #options: ConfinedOptions;
  readonly #confinement: Confinement;
  readonly #disk: Thread<DiskApi>;
  readonly #path: string[];
  #linked: Promise<void> | null = null;

  static async open(options: ConfinedOptions): Promise<ConfinedWorkspace> {
    const path = trustedPath(options.root === null ? [] : [options.root]);
    const confinement = await Confinement.open({ ...options, trustedPath: path.join(delimiter) });
    return new ConfinedWorkspace(options, confinement, path);
  }

  private constructor(options: ConfinedOptions, confinement: Confinement, path: string[]) {
    this.#options = options;
    this.#confinement = confinement;
    this.#path = path;
    this.cwd = (options.readable && options.root) || confinement.temp;
    const thread = { script: "workspace/confined/worker", name: "The workspace's guard", code: "G6_E_AGENT_FAILED" };
    this.#disk = new Thread({ ...thread, argv: [this.cwd] });
    // Starts the thread while the sandbox's helper starts, and not after it.
    this.#disk
      .method("gitFolderOf")(this.cwd)
      .catch(() => {});
  }

  /**
   * Call it before each command or step, and `setAside` after. `lifted` are the guarded files that a person has just
   * approved it for.
   */
  guards(lifted: readonly string[] = []): Promise<Guards> {
    return this.#disk
      .method("guards")([...lifted, ...this.#options.read])
      .then((guards) => ({
        ...guards,
        // What a person let the run read stays unwritten.
        freeze: [...guards.freeze, ...this.#options.read.filter((path) => isInside(this.cwd, path))],
      }));
  }

  /** Renames the new files that other programs would run unasked, and returns their former paths. */
  setAside(lifted: readonly string[] = []): Promise<string[]> {
    return this.#disk.method("setAside")(lifted);
  }

  async spawn(
    { env: own, readOnly, toolchain, read: named = [], ...program }: Program,
    { hide, freeze }: Guards,
  ): Promise<Spawned> {
    const { writable, read, variables, pythonEnv, root } = this.#options;
    const dataFolder = realLocation(this.#options.dataFolder);
    const environments = [
      ...PROJECT_ENVIRONMENTS.map((name) => join(this.cwd, name)),
      ...(pythonEnv ? [pythonEnv] : []),
    ].filter((folder) => existsSync(join(folder, "pyvenv.cfg")));
    const closed = [dataFolder, ...(root === null ? [] : [root])];
    const programs = toolchain ? [...this.#path, toolchain] : this.#path;
    const toolchains = await this.#disk.method("toolchainsOf")(programs, environments, closed);
    const { env, read: certificates } = environmentFor(variables);
    const shared = [...toolchains.read, ...certificates].filter((path) => !isInside(dataFolder, path));
    this.#linked ??= this.#linkIntoHome([...shared, ...read]);
    await this.#linked;
    const history = await this.#disk.method("gitFolderOf")(this.cwd);
    const ours = hide.length > 0 ? [this.#confinement.bin] : [];
    for (const folder of ours) await this.#disk.method("placeGit")(folder, hide);
    const PATH = [...environments.map((folder) => join(folder, "bin")), ...ours, ...this.#path].join(delimiter);
    return this.#confinement.spawn({
      ...program,
      cwd: this.cwd,
      env: { ...env, ...this.#options.env, PATH, ...own },
      view: {
        read: [
          ...shared,
          ...read,
          ...named,
          ...ours,
          ...history.filter((path) => !isInside(dataFolder, path)),
          ...(pythonEnv ? [pythonEnv] : []),
          this.cwd,
        ],
        write: (writable || this.cwd !== root) && !readOnly ? [this.cwd] : [],
        hide: [dataFolder, ...toolchains.hide, ...hide],
        freeze,
      },
    });
  }

  /** Holds all of a program's processes still. False if that could not be done. */
  suspend({ pid }: Spawned): Promise<boolean> {
    return this.#disk.method("suspendBelow")(pid);
  }

  resume({ pid }: Spawned): Promise<void> {
    return this.#disk.method("resumeBelow")(pid);
  }

  async close(): Promise<void> {
    await Promise.all([this.#confinement.close(), this.#disk.close()]);
  }

  /** Programs look for their toolchains below HOME, which is a private folder here. It is done before any runs. */
  async #linkIntoHome(paths: readonly string[]): Promise<void> {
    const inHome = [...new Set(paths.filter((path) => isInside(homedir(), path)))];
    for (const path of inHome.filter((each) => !inHome.some((other) => other !== each && isInside(other, each)))) {
      const link = join(this.#confinement.home, relative(homedir(), path));
      await mkdir(dirname(link), { recursive: true });
      await symlink(path, link);
    }
  }
}

import { existsSync } from "node:fs";
import { join } from "node:path";
import { Halt, type Refusal, refusalOf } from "../core/halt.ts";
import type { Engine } from "../run/engine.ts";
import { interpreterOf, ownPythonEnv } from "../settings/python-env.ts";
import { allOrNothing } from "./all-or-nothing.ts";
import { type EnvChange, namesFault, plainName, STARTER_PACKAGES } from "./change.ts";
import { install, type Job, makeEmpty, uninstall } from "./installer.ts";
import { packagesIn } from "./packages.ts";
import { CHANGE_FAILED } from "./state.ts";

const KEPT_LINES = 200;

/** The latest change that this process began. */
export interface Progress {
  change: EnvChange;
  status: "working" | "undoing" | "done" | "cancelled" | "failed";
  /** The end of the installer's output. */
  lines: string[];
  failure: Refusal | null;
}

const badInput = (message: string, advice = ""): Halt => new Halt("G6_E_INPUT_VALIDATION", message, advice);

async function removeNamed(names: string[], job: Job): Promise<void> {
  const packages = await packagesIn(job.folder, { own: true });
  for (const name of names) {
    const users = packages.find((each) => each.name === name)?.needed_by.filter((user) => !names.includes(user));
    if (!users) throw badInput(`${name} is not installed.`);
    if (name === "pip") throw badInput("Holdpoint needs pip to change the environment.");
    if (users.length > 0) throw badInput(`${name} is needed by ${users.join(", ")}.`, "Remove what needs it first.");
  }
  await uninstall(names, job);
}

async function carryOut(change: EnvChange, job: Job): Promise<void> {
  if (change.action === "remove") return removeNamed(change.names.map(plainName), job);
  const made = [join(job.folder, "pyvenv.cfg"), interpreterOf(job.folder)].every(existsSync);
  if (!made) await makeEmpty(job);
  const names = [...(made ? [] : STARTER_PACKAGES), ...(change.action === "add" ? change.names : [])];
  if (names.length > 0) await install(names, job);
}

/** Changes Holdpoint's own environment, under the kill switch. Only a person's click or terminal may reach it. */
export class EnvKeeper {
  progress: Progress | null = null;
  readonly #engine: Engine;
  #running: { abort: AbortController; ended: Promise<Progress> } | null = null;

  constructor(engine: Engine) {
    this.#engine = engine;
    engine.on("change", () => {
      const { engaged, reason } = engine.stop.state;
      if (engaged)
        this.#running?.abort.abort(new Halt("G6_E_STOPPED", `The kill switch stopped the installer: ${reason}`));
    });
  }

  /** Throws at once if it may not begin. Otherwise it resolves with how the change ended. */
  begin(change: EnvChange, onLine?: (line: string) => void): Promise<Progress> {
    const { stop, settings } = this.#engine;
    const fault = change.action === "make" ? null : namesFault(change.names);
    if (fault) throw badInput(fault, "Options, addresses and paths are not taken.");
    const { python_env } = settings.read().settings;
    if (python_env !== undefined)
      throw badInput(
        `python_env names ${python_env}, which Holdpoint does not change.`,
        "Use that environment's own pip.",
      );
    if (this.#running)
      throw new Halt(CHANGE_FAILED, "The Python environment is being changed.", "Wait, or cancel that.");
    const stopped = stop.refusalNow();
    if (stopped) throw stopped;
    const abort = new AbortController();
    this.progress = { change, status: "working", lines: [], failure: null };
    this.#running = { abort, ended: this.#run(this.progress, abort.signal, onLine) };
    return this.#running.ended;
  }

  /** Resolves once the installer is dead and the environment is as it was. */
  async cancel(): Promise<void> {
    this.#running?.abort.abort(new Halt("G6_E_INTERRUPTED", "The change was cancelled."));
    await this.#running?.ended;
  }

  async #run(progress: Progress, signal: AbortSignal, tell?: (line: string) => void): Promise<Progress> {
    const { home } = this.#engine;
    const onLine = (line: string): void => {
      if (progress.lines.push(line) > KEPT_LINES) progress.lines.shift();
      tell?.(line);
    };
    try {
      await allOrNothing(home, (scratch) =>
        carryOut(progress.change, { folder: ownPythonEnv(home), scratch, signal, onLine }).catch((error: unknown) => {
          progress.status = "undoing";
          throw error;
        }),
      );
      progress.status = "done";
    } catch (error) {
      progress.failure = refusalOf(error, CHANGE_FAILED);
      progress.status = progress.failure.code === "G6_E_INTERRUPTED" ? "cancelled" : "failed";
    }
    this.#running = null;
    return progress;
  }
}

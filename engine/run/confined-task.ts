import type { RunningCall } from "../agent/gate.ts";
import { reachOf } from "../agent/spec.ts";
import { CONFINED_BY } from "../sandbox/confinement/probe.ts";
import { pythonEnvOf } from "../settings/python-env.ts";
import type { ToolOutput } from "../tools/types.ts";
import { runCommand } from "../workspace/confined/command.ts";
import { type ConfinedOptions, ConfinedWorkspace } from "../workspace/confined/confined-workspace.ts";
import { TaskChanges } from "./changes/task-changes.ts";
import { Hosts } from "./hosts.ts";
import type { Lane } from "./lane.ts";
import type { Task } from "./task.ts";

/** For a command that names no time, unless the agent's `code_timeout_s` is longer. */
const COMMAND_S = 120;
const MOST_NAMED = 10;

const listed = (paths: string[]): string =>
  paths.slice(0, MOST_NAMED).join(", ") + (paths.length > MOST_NAMED ? ` and ${paths.length - MOST_NAMED} more` : "");

/** A task's confined programs, under its gate, its clock and its kill. Nothing starts until one is needed. */
export class ConfinedTask {
  readonly hosts: Hosts;
  readonly changes: TaskChanges;
  readonly #run: Lane;
  readonly #task: Task;
  readonly #place: Pick<ConfinedOptions, "root" | "read" | "env">;
  readonly #working = new Set<Promise<unknown>>();
  readonly #told = new Set<string>();
  #workspace: Promise<ConfinedWorkspace> | null = null;
  /** The address of the gateway that a program is behind. */
  #gateway: string | null = null;

  constructor(run: Lane, task: Task, place: Pick<ConfinedOptions, "root" | "read" | "env">) {
    this.#run = run;
    this.#task = task;
    this.#place = place;
    this.changes = new TaskChanges(run, task, place.root);
    this.hosts = new Hosts(task, place.root, this.changes);
  }

  workspace(): Promise<ConfinedWorkspace> {
    const run = this.#run;
    const { permissions } = this.#task.leaf.agent;
    const named = Object.values(run.start.plan.extras).flatMap(({ needs }) => needs?.hosts ?? []);
    this.#workspace ??= ConfinedWorkspace.open({
      ...this.#place,
      ...reachOf(permissions),
      dataFolder: run.dataFolder,
      pythonEnv: pythonEnvOf(run.settings, run.dataFolder),
      read: [...this.#place.read, ...run.allowed.read],
      variables: run.allowed.variables,
      hosts: [...(permissions.network ? named : []), ...(this.#gateway ? [this.#gateway] : [])],
      signal: run.signal,
      askHost: async (host, port) => (`${host}:${port}` === this.#gateway ? null : this.hosts.ask(host, port)),
      onChild: (child, what) => run.children.track(child, what),
    });
    return this.#workspace;
  }

  /** Calls back after this much working time, so that waiting for a person does not count. Returns the way to cancel. */
  limitTime(seconds: number, onReached: () => void): () => void {
    const { clock } = this.#run;
    return clock.alarm(clock.seconds() + seconds, onReached);
  }

  /** Has `close` wait for work that must tidy up after a kill. */
  finishing<T>(work: Promise<T>): Promise<T> {
    this.#working.add(work);
    return work.finally(() => this.#working.delete(work));
  }

  /** What the model must know of the files that its program was kept from. It hears of each secret once. */
  guardWords(hidden: string[], setAside: string[]): string[] {
    const unheard = hidden.filter((path) => !this.#told.has(path));
    for (const path of unheard) this.#told.add(path);
    const renamed = `Other programs would run ${listed(setAside)} unasked, so each was renamed to end in .held.`;
    if (setAside.length > 0) this.#task.warn(renamed);
    return [
      ...(unheard.length > 0 ? [`[These look secret, so programs cannot open them: ${listed(unheard)}]`] : []),
      ...(setAside.length > 0 ? [`[${renamed}]`] : []),
    ];
  }

  /** Runs the command of a `shell` call. Throws, with the output so far, if it runs out of time. */
  command(call: RunningCall, command: string, timeoutS?: number): Promise<ToolOutput> {
    return this.finishing(this.#command(call, command, timeoutS));
  }

  /**
   * Readies the workspace for a program behind the gateway at this port. `onGap` hears first if not all that it may change
   * can be kept. Call `start` with the event that starts it, and `end` once it is gone.
   */
  async forProgram(
    port: number,
    onGap: (why: string) => Promise<void>,
  ): Promise<{ start(label: string, item: number): void; end(): Promise<void> }> {
    // A confinement is told its relays when it opens.
    await this.close();
    this.#gateway = `127.0.0.1:${port}`;
    const { writable } = reachOf(this.#task.leaf.agent.permissions);
    const [workspace, keep] = await Promise.all([this.workspace(), writable && this.changes.keepAll(onGap)]);
    const ended = new AbortController();
    return {
      start: (label, item) => {
        if (keep) keep(label, item);
        this.hosts.openUntil(ended.signal, item);
      },
      end: async () => {
        ended.abort();
        this.guardWords([], await workspace.setAside());
      },
    };
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.#working);
    await this.#workspace?.then((workspace) => workspace.close()).catch(() => {});
    this.#workspace = null;
    await this.changes.close();
  }

  async #command(
    { item, step, lifted, by, only_reads, room }: RunningCall,
    command: string,
    asked?: number,
  ): Promise<ToolOutput> {
    const seconds = asked ?? Math.max(COMMAND_S, this.#task.leaf.agent.code_timeout_s);
    // It passed as one that only reads, which is judged by programs' names. An agent can put its own on the PATH.
    const readOnly = only_reads || by === "default";
    const workspace = await this.workspace();
    const { result, words } = await this.hosts.during(readOnly ? null : step, () =>
      runCommand(workspace, command, {
        lifted,
        readOnly,
        // Leaves room for what is said after the output.
        room: room && room * 0.99,
        limitTime: (onReached) => this.limitTime(seconds, onReached),
        onOutput: (text) => this.#run.stream(item, text),
      }),
    );
    const { output, exit_status, hidden, set_aside } = result;
    const text = [output.trimEnd(), ...this.guardWords(hidden, set_aside), ...words].filter(Boolean).join("\n");
    if (exit_status === null)
      throw new Error(`The command took longer than ${seconds} s, and was killed. timeout_s gives it more.\n${text}`);
    return {
      text: exit_status === 0 ? text : `${text && `${text}\n`}[exit status ${exit_status}]`,
      exit_status,
      isolation: CONFINED_BY,
    };
  }
}

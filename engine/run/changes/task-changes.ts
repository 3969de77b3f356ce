import { basename, dirname, join, relative, sep } from "node:path";
import { Halt, refusalOf } from "../../core/halt.ts";
import { untilAborted } from "../../core/until-aborted.ts";
import type { ToolCall } from "../../policy/approvals/requests.ts";
import type { Keeper } from "../../policy/gate/call-request.ts";
import { isOutwardCall } from "../../policy/gate/decide.ts";
import { effectsOf, isOutwardTool, type ToolFacts } from "../../policy/gate/effects.ts";
import type { CallFacts } from "../../policy/gate/facts.ts";
import { FILE_TOOLS } from "../../tools/files.ts";
import type { DeclaredTool } from "../../tools/toolbox.ts";
import { isInside, realLocation } from "../../workspace/paths.ts";
import { isGitName } from "../../workspace/snapshots/entry.ts";
import type { Scope } from "../../workspace/snapshots/take.ts";
import type { Lane } from "../lane.ts";
import type { Task } from "../task.ts";
import { type ChangeHost, filesChanged, otherWriter, readRecord } from "./record.ts";
import type { Outcome } from "./snapshots.ts";
import { type SnapshotThread, snapshotThread } from "./thread.ts";

/** A call that may change the workspace. `tree` is what was there, for as long as its changes are not on record. */
interface Writing {
  item: number;
  label: string;
  scope: Scope;
  confined: boolean;
  tree: string | null;
}

/** What was there before a call. `gap` says what of it could not be kept. */
interface Taken {
  scope: Scope;
  tree: string;
  gap: string | null;
  endedThen?: number;
}

/** A write goes through a link and a deletion takes the link itself, so both are kept. */
function namedIn(folder: string, { paths }: CallFacts): string[] {
  return paths
    .flatMap(({ real, named }) => (named ? [real, join(realLocation(dirname(named)), basename(named))] : real))
    .filter((path) => isInside(folder, path) && path !== folder)
    .map((path) => relative(folder, path).replaceAll(sep, "/"));
}

export function mayWrite(facts: ToolFacts): boolean {
  return facts.known === null || effectsOf(facts).some((effect) => ["write", "delete", "shell"].includes(effect));
}

function labelOf({ tool, arguments: { command, path } }: ToolCall): string {
  const about = command ?? path;
  return typeof about === "string" ? `${tool} ${about.slice(0, 100).replace(/\s+/g, " ").toWellFormed()}` : tool;
}

/** Records what each call of one task changes in its workspace. Nothing starts until a call may change something. */
export class TaskChanges {
  readonly #run: Lane;
  readonly #task: Task;
  readonly #folder: string | null;
  /** The calls at work. Those after the first were made from its code. */
  readonly #writing = new Set<Writing>();
  #thread: SnapshotThread | null = null;
  #earlier: Promise<unknown> | null = null;
  /** How many cards about its programs are open. */
  #cards = 0;
  /** Nothing else opens or ends a call's record while it is being split. */
  #splitting: Promise<unknown> = Promise.resolve();

  constructor(run: Lane, task: Task, folder: string | null) {
    this.#run = run;
    this.#task = task;
    this.#folder = folder;
  }

  /** Takes one call from its opening to its end. After a kill its programs may live on, so `close` records it. */
  async around<T>(declared: DeclaredTool | undefined, perform: (keeper?: Keeper) => Promise<T>): Promise<T> {
    if (!declared || !(isOutwardTool(declared.facts) || declared.facts.confined)) return perform();
    const { signal } = this.#run;
    await this.#splitting;
    // A step waits for the calls that its code makes. What changes meanwhile is theirs, or a person's.
    const outer = [...this.#writing].filter(({ tree }) => tree !== null);
    for (const each of outer) await this.#record(each);
    const own: Writing[] = [];
    try {
      return await perform(this.#keeper(declared, own));
    } finally {
      await this.#splitting;
      for (const each of signal.aborted ? [] : own) await this.#end(each);
      for (const each of signal.aborted ? [] : outer) await this.#resume(each);
    }
  }

  /** A program runs on while a card about it waits. What changes meanwhile is recorded apart, as it may be a person's. */
  async atCard<T>(wait: () => Promise<T>): Promise<T> {
    const split = (change: 1 | -1): Promise<unknown> => {
      const before = this.#cards;
      this.#cards += change;
      // A failure has halted the run.
      if (before * this.#cards === 0 && !this.#run.signal.aborted)
        this.#splitting = this.#splitting.then(() => this.#split()).catch(() => {});
      return this.#splitting;
    };
    await split(1);
    return wait().finally(() => split(-1));
  }

  /**
   * Keeps the whole workspace, for a program that writes as it likes until `close`. `onGap` hears first of what could
   * not be undone, and throws to prevent it. Returns the way to open the record.
   */
  async keepAll(onGap: (why: string) => Promise<void>): Promise<(label: string, item: number) => void> {
    const folder = this.#folder ?? "";
    const look = (): Promise<Taken> => untilAborted(this.#take(folder), this.#run.signal);
    let taken = await look();
    const why = taken.gap || (await this.#otherWriter(folder));
    if (why) taken = await onGap(why.toWellFormed()).then(look);
    await this.#host.thread.method("begin")(this.#run.id, folder, false);
    return (label, item) => this.#begin({ item, label, confined: true }, taken);
  }

  /** Call it once the task's programs are gone. */
  async close(): Promise<void> {
    await this.#splitting;
    // What cannot be recorded now is worked out later, as after a crash.
    for (const each of this.#writing) await this.#end(each).catch(() => {});
    const thread = this.#thread;
    this.#thread = null;
    // A kill does not wait for a snapshot that no call will use.
    if (thread?.busy) void thread.close();
    else await thread?.close("close");
  }

  get #host(): ChangeHost {
    const { dataFolder, ledger, settings, snapshots } = this.#run;
    if (!snapshots) this.#thread ??= snapshotThread(dataFolder);
    return { ledger, thread: snapshots?.thread ?? (this.#thread as SnapshotThread), limits: settings.snapshots };
  }

  #keeper({ tool, facts: known }: DeclaredTool, own: Writing[]): Keeper {
    const run = this.#run;
    const folder = this.#folder;
    const effects = effectsOf(known);
    const isFileTool = FILE_TOOLS.includes(tool);
    const confined = known.confined === true;
    const reachesOut = known.online || effects.some((effect) => ["network", "send", "pay"].includes(effect));
    const covered = (isFileTool || confined) && !reachesOut;
    let taken: Taken | null = null;

    const look = async (facts: CallFacts): ReturnType<Keeper["look"]> => {
      taken = null;
      run.signal.throwIfAborted();
      const { write_files, shell } = this.#task.leaf.agent.permissions;
      const writes = confined
        ? (write_files || shell) && (!facts.is_shell || isOutwardCall(facts))
        : mayWrite(known) && tool.pathless !== "elsewhere";
      if (folder === null || !writes) return { undoable: covered };
      const named = isFileTool ? namedIn(folder, facts) : undefined;
      taken = await this.#take(folder, named);
      if (!covered) return { undoable: false, not_undoable: "only what it changes in the workspace is kept" };
      const inGit = named?.find((path) => path.split("/").some(isGitName));
      const why =
        (inGit && `${inGit} lies in .git, of which nothing is kept`) || taken.gap || (await this.#otherWriter(folder));
      return why ? { undoable: false, not_undoable: why.toWellFormed() } : { undoable: true };
    };
    return {
      look: (facts) => untilAborted(look(facts), run.signal),
      claim: async (alone) => !taken || this.#host.thread.method("begin")(run.id, taken.scope.folder, alone),
      start: (call, item) => {
        if (taken) this.#begin({ item, label: labelOf(call), confined }, taken, own);
      },
    };
  }

  async #take(folder: string, named?: string[]): Promise<Taken> {
    const run = this.#run;
    const host = this.#host;
    // A call that died with an earlier run is settled before this run changes the same files.
    this.#earlier ??= readRecord(host, (!run.item && run.continues.at(-1)) || "");
    await this.#earlier;
    const scope = { folder, only: run.snapshots?.whole ? undefined : named, limits: host.limits };
    const endedThen = run.snapshots?.ended;
    const { tree, gap } = await host.thread.method("before")(run.id, scope);
    return { scope, tree, gap, endedThen };
  }

  async #otherWriter(folder: string): Promise<string | null> {
    const other = await otherWriter(this.#host, this.#run.id, folder);
    return other ? `the run ${other.run_id.slice(0, 8)} is writing the same workspace` : null;
  }

  #begin(call: Omit<Writing, "scope" | "tree">, { scope, tree, endedThen }: Taken, own: Writing[] = []): void {
    const writing = { ...call, scope, tree };
    own.push(writing);
    this.#writing.add(writing);
    this.#open(writing, tree, endedThen);
  }

  #open(writing: Writing, tree: string, endedThen = 0): void {
    const { item, label, scope } = writing;
    if (this.#run.snapshots?.whole) this.#run.snapshots.start(scope.folder, tree, endedThen);
    writing.tree = tree;
    const at_card = (this.#cards > 0 && writing.confined) || undefined;
    this.#task.record({ kind: "snapshot_taken", folder: scope.folder, only: scope.only, tree, label, at_card }, item);
  }

  async #split(): Promise<void> {
    for (const each of [...this.#writing].filter(({ confined, tree }) => confined && tree !== null))
      await this.#resume(each, await this.#record(each));
  }

  /** `from` leaves no gap after the last record, for a program that has not stood still. */
  async #resume(writing: Writing, from?: string): Promise<void> {
    if (!this.#writing.has(writing)) return;
    const run = this.#run;
    const { thread } = this.#host;
    await this.#orHalt(async () => {
      const endedThen = run.snapshots?.ended;
      const tree = from ?? (await thread.method("before")(run.id, writing.scope)).tree;
      await thread.method("begin")(run.id, writing.scope.folder, false);
      if (this.#writing.has(writing)) this.#open(writing, tree, endedThen);
      await run.written();
    });
  }

  async #end(writing: Writing): Promise<void> {
    this.#writing.delete(writing);
    await this.#record(writing);
  }

  /** Returns the snapshot that it took. */
  async #record(writing: Writing): Promise<string | undefined> {
    const { tree, scope, item, confined } = writing;
    if (tree === null) return;
    writing.tree = null;
    const { snapshots, id } = this.#run;
    const compare = async (before: string): Promise<Outcome> => {
      const outcome = await this.#orHalt(() => this.#host.thread.method("after")(id, scope, before));
      // Any other tool reports its own bytes, and names its files before it runs.
      if (confined)
        for (const path of outcome.paths) this.#task.controls.filesChanged.add(`${scope.folder}${sep}${path}`);
      this.#task.record(
        { ...filesChanged(outcome, confined ? outcome.bytes : 0), ...(before !== tree && { before }) },
        item,
      );
      return outcome;
    };
    return (await (snapshots?.whole ? snapshots.end(scope.folder, compare) : compare(tree))).after;
  }

  /** No work goes on while its changes cannot be recorded. */
  #orHalt<T>(work: () => Promise<T>): Promise<T> {
    return work().catch((error: unknown) => {
      this.#run.halt(Halt.of(refusalOf(error)));
      throw error;
    });
  }
}

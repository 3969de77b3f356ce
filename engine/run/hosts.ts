import type { ToolProfile } from "../policy/gate/facts.ts";
import type { TaskChanges } from "./changes/task-changes.ts";
import type { Task } from "./task.ts";

const NETWORK: ToolProfile = { facts: { known: "network", declared: "network", online: true }, paths: () => [] };
/** A program that tries host after host must not bury the person in cards. */
const MOST_REFUSED = 10;

/** The hosts that a task's confined programs ask for. Each new one is a call of `network`, and takes the gate. */
export class Hosts {
  readonly #task: Task;
  readonly #folder: string | null;
  readonly #changes: TaskChanges;
  readonly #allowed = new Set<string>();
  /** The command or step at work, and its questions so far. Each gives null, or why the host was refused. */
  #asking: { step: number; answers: Map<string, Promise<string | null>>; refused: number; until?: AbortSignal } | null =
    null;
  #queue: Promise<unknown> = Promise.resolve();
  #calls = 0;

  constructor(task: Task, folder: string | null, changes: TaskChanges) {
    this.#task = task;
    this.#changes = changes;
    this.#folder = folder;
  }

  /**
   * Lets `work` ask for hosts, unless `step` is null. A program often gives up before a person answers, so this waits
   * for open cards too. `words` tell the model what came of them.
   */
  async during<T>(step: number | null, work: () => Promise<T>): Promise<{ result: T; words: string[] }> {
    const outer = this.#asking;
    const answers = new Map<string, Promise<string | null>>();
    this.#asking = step === null ? null : { step, answers, refused: 0 };
    try {
      const result = await work();
      const inTime = new Set(this.#allowed);
      const words: string[] = [];
      for (const [address, answer] of answers) {
        const refusal = await answer;
        if (refusal !== null) words.push(`[${address} was not reached. ${refusal}]`);
        else if (!inTime.has(address)) words.push(`[${address} is allowed now. If that came too late, try again.]`);
      }
      return { result, words: words.slice(0, MOST_REFUSED) };
    } finally {
      this.#asking = outer;
    }
  }

  /** Lets a program ask for hosts until it ends, which withdraws its cards. */
  openUntil(until: AbortSignal, step: number): void {
    this.#asking = { step, answers: new Map(), refused: 0, until };
  }

  /** Resolves to null if the connection may be made, or to why it may not. */
  async ask(host: string, port: number): Promise<string | null> {
    const asking = this.#asking;
    const name = host.toLowerCase();
    const address = `${name}:${port}`;
    if (!asking || asking.until?.aborted) return "Nothing that may use the network is running.";
    if (this.#allowed.has(address)) return null;
    const known = asking.answers.get(address);
    if (known) return known;
    const answer = this.#queue.then(async () => {
      const refusal =
        asking.refused < MOST_REFUSED
          ? await this.#call(name, port, asking.step, asking.until)
          : "Too many hosts were refused.";
      if (refusal === null) this.#allowed.add(address);
      else asking.refused += 1;
      return refusal;
    });
    this.#queue = answer.catch(() => {});
    asking.answers.set(address, answer);
    return answer;
  }

  async #call(host: string, port: number, step: number, signal?: AbortSignal): Promise<string | null> {
    const call = { call_id: `network-${++this.#calls}`, tool: "network", arguments: { host, port } };
    const { permissions } = this.#task.leaf.agent;
    const admission = this.#task.openCall({ call, tool: NETWORK, step, signal }, { folder: this.#folder, permissions });
    const unasked = await admission.proceed(Promise.resolve());
    const admitted = unasked ?? (await this.#changes.atCard(() => admission.proceed()));
    if (admitted.verdict === "refused") return admitted.reason;
    const told = `Programs may reach ${host}:${port} for the rest of this task.`;
    admission.finish({ status: "ok", code: "G6_E_AGENT_TOOL_ALLOWED", told });
    return null;
  }
}

import { basename, join } from "node:path";
import type { AgentSpec } from "../../agent/spec.ts";
import type { Problem } from "../../core/document/problem.ts";
import { BadInput } from "../../core/halt.ts";
import { onOwnThread } from "../../core/threads/once.ts";
import type { Thread } from "../../core/threads/thread.ts";
import { realLocation } from "../../workspace/paths.ts";
import { isConfined, type Leaf } from "../leaves.ts";
import type { Plan } from "../load.ts";
import type { Digest, InputRead, Wanted } from "./read.ts";
import type { InputWork } from "./worker.ts";

/** Of the inputs that are held as text. Copies do not count. */
const MAX_TOTAL_TEXT_BYTES = 50_000_000;
/** A tool-calling agent gets its inputs in its prompt. */
const MAX_PROMPT_CHARS = 200_000;
const THREAD = { script: "plan/inputs/worker", name: "The reader of inputs" };

export interface Place {
  /** The absolute path as the plan spells it. */
  named: string;
  real: string;
  /** Why a person must agree before it is read. */
  heldBecause: string | null;
}

export function inputFault(plan: Plan, path: string, words: string): BadInput {
  const line = plan.text.split("\n").findIndex((text) => text.includes(path)) + 1 || null;
  return new BadInput([{ file: plan.path ?? "plan", line, column: null, message: `the input ${path} ${words}` }]);
}

const getsCopies = (agent: AgentSpec): boolean =>
  isConfined(agent) || (agent.agent_type === "code" && agent.syntax === "full");

function textWantedBy(agent: AgentSpec): Wanted["text"] {
  if (agent.agent_type === "code") return agent.syntax === "full" ? "no" : "required";
  return getsCopies(agent) ? "if it has any" : "required";
}

/** A command cannot spell out a copy's path, since the gate refuses whatever names the data folder. */
const variableFor = (name: string, index: number): string => `INPUT_${/^\w+$/.test(name) ? name : index + 1}`;

/** A plan's inputs, by their paths as declared: read on a thread, and frozen by digest and by text or copy. */
export class Inputs {
  readonly #plan: Plan;
  readonly #leaves: readonly Leaf[];
  readonly #places: ReadonlyMap<string, Place>;
  readonly #agents = new Map<string, Set<AgentSpec>>();
  readonly #read = new Map<string, InputRead & { copy: string | null }>();

  constructor(plan: Plan, leaves: readonly Leaf[], places: ReadonlyMap<string, Place>) {
    this.#plan = plan;
    this.#leaves = leaves;
    this.#places = places;
    for (const { agent, inputs } of leaves)
      for (const path of Object.values(inputs))
        this.#agents.set(path, (this.#agents.get(path) ?? new Set<AgentSpec>()).add(agent));
  }

  check(digest: boolean): Promise<void> {
    const free = [...this.#places].filter(([, { heldBecause }]) => heldBecause === null);
    return this.#readAll(free, () => ({ digest, copyTo: null }), new AbortController().signal);
  }

  /** What is copied is read again from its copy, so that text, digest and copy agree. */
  freeze(folder: string, signal: AbortSignal): Promise<void> {
    const isCopied = (path: string): boolean => this.#agentsOf(path).some(getsCopies);
    const left = [...this.#places].filter(([path]) => isCopied(path) || !this.#read.has(path));
    const copyTo = (path: string, index: number): string | null =>
      isCopied(path) ? join(folder, String(index + 1), basename(path)) : null;
    return this.#readAll(left, (path, index) => ({ digest: true, copyTo: copyTo(path, index) }), signal);
  }

  digestOf(path: string): Digest | null {
    return this.#read.get(path)?.digest ?? null;
  }

  of(leaf: Leaf, part: "text" | "sha256" | "path"): Record<string, string> {
    const { agent, inputs } = leaf;
    if (part === "text" && agent.agent_type === "toolcalling") return this.#inPrompt(leaf);
    return Object.fromEntries(
      Object.entries(inputs).map(([name, path]) => {
        const { text, digest, copy } = this.#read.get(path) ?? {};
        return [name, { text, sha256: digest?.sha256, path: getsCopies(agent) ? copy : null }[part] ?? ""];
      }),
    );
  }

  /** The paths of a leaf's copies, by the environment variables that hold them. */
  variablesOf(leaf: Leaf): Record<string, string> {
    const copies = getsCopies(leaf.agent) ? Object.entries(this.of(leaf, "path")) : [];
    return Object.fromEntries(copies.map(([name, copy], index) => [variableFor(name, index), copy]));
  }

  #agentsOf(path: string): AgentSpec[] {
    return [...(this.#agents.get(path) ?? [])];
  }

  /** An agent with a shell is told where to find what is no text, or does not fit. */
  #inPrompt({ agent, inputs }: Leaf): Record<string, string> {
    let room = getsCopies(agent) ? MAX_PROMPT_CHARS : Infinity;
    return Object.fromEntries(
      Object.entries(inputs).map(([name, path], index) => {
        const { text = null, digest } = this.#read.get(path) ?? {};
        if (text !== null && text.length <= room) {
          room -= text.length;
          return [name, text];
        }
        const about = `${basename(path)}, a read-only file of ${digest?.bytes} bytes`;
        return [name, `[This is ${about}. In a shell command, write its path as "$${variableFor(name, index)}".]`];
      }),
    );
  }

  async #readAll(
    places: [string, Place][],
    want: (path: string, index: number) => Omit<Wanted, "text">,
    signal: AbortSignal,
  ): Promise<void> {
    if (places.length === 0) return;
    const problems: Problem[] = [];
    await onOwnThread(THREAD, signal, async (thread: Thread<InputWork>) => {
      for (const [index, [path, place]] of places.entries()) {
        problems.push(...(await this.#readOne(thread, path, place, want(path, index))));
        const held = [...this.#read.values()].reduce(
          (sum, { text, digest }) => sum + (text ? (digest?.bytes ?? 0) : 0),
          0,
        );
        if (held > MAX_TOTAL_TEXT_BYTES)
          throw inputFault(
            this.#plan,
            path,
            `takes the inputs past the limit of ${MAX_TOTAL_TEXT_BYTES / 1e6} MB in all`,
          );
      }
    });
    if (problems.length > 0) throw new BadInput(problems);
    for (const { agent, inputs } of this.#leaves) {
      const paths = Object.values(inputs);
      const length = paths.reduce((sum, path) => sum + (this.#read.get(path)?.text?.length ?? 0), 0);
      if (agent.agent_type === "code" || getsCopies(agent) || length <= MAX_PROMPT_CHARS) continue;
      const words = `takes a prompt past the limit of ${MAX_PROMPT_CHARS} characters: give it to a code agent`;
      throw inputFault(this.#plan, paths[0] ?? "", words);
    }
  }

  async #readOne(
    thread: Thread<InputWork>,
    path: string,
    { named, real }: Place,
    wanted: Omit<Wanted, "text">,
  ): Promise<Problem[]> {
    if (realLocation(named) !== real) return inputFault(this.#plan, path, "was moved while the run waited").problems;
    const wishes = this.#agentsOf(path).map(textWantedBy);
    const text = (["required", "if it has any"] as const).find((wish) => wishes.includes(wish)) ?? "no";
    const read = await thread.method("readInput")(real, { ...wanted, text });
    if (read.ok) this.#read.set(path, { ...read.value, copy: wanted.copyTo });
    return read.ok
      ? []
      : read.problems.flatMap((problem) =>
          problem.line ? problem : inputFault(this.#plan, path, `cannot be read: ${problem.message}`).problems,
        );
  }
}

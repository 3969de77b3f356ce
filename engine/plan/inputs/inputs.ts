import { statSync } from "node:fs";
import { basename, join } from "node:path";
import type { AgentSpec } from "../../agent/spec.ts";
import type { Problem } from "../../core/document/problem.ts";
import { BadInput, orThrow } from "../../core/halt.ts";
import { onOwnThread } from "../../core/threads/once.ts";
import type { Thread } from "../../core/threads/thread.ts";
import type { ModelPicture } from "../../models/types.ts";
import type { Content, Digest } from "../../tools/contents/content.ts";
import { faultOfFile, fileForModel } from "../../tools/contents/file-work.ts";
import { realLocation } from "../../workspace/paths.ts";
import { isConfined, type Leaf } from "../leaves.ts";
import type { Plan } from "../load.ts";
import type { InputRead, Wanted } from "./read.ts";
import type { InputWork } from "./worker.ts";

/** Of the inputs that are held as text. Copies do not count. */
const MAX_TOTAL_TEXT_CHARS = 50_000_000;
/** A tool-calling agent gets its inputs in its prompt. */
export const MAX_PROMPT_CHARS = 200_000;
/** So many leave a request room for the pictures of results. */
const MAX_PROMPT_PICTURES = 5;
export const INPUT_THREAD = { script: "plan/inputs/worker", name: "The reader of inputs" };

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

const getsText = ({ agent_type, syntax }: AgentSpec): boolean => agent_type === "code" && syntax !== "full";
const getsPrompt = ({ agent_type }: AgentSpec): boolean => agent_type === "toolcalling";

type Reading = Omit<Wanted, "text"> & { inPlace?: boolean };

interface Read extends InputRead {
  copy: string | null;
  /** For a prompt. */
  content: Content | null;
}

/** A command cannot spell out a copy's path, since the gate refuses whatever names the data folder. */
const variableFor = (name: string, index: number): string => `INPUT_${/^\w+$/.test(name) ? name : index + 1}`;

/** A plan's inputs, by their paths as declared: read on a thread, and frozen by digest and by text or copy. */
export class Inputs {
  readonly #plan: Plan;
  readonly #leaves: readonly Leaf[];
  readonly #places: ReadonlyMap<string, Place>;
  readonly #agents = new Map<string, Set<AgentSpec>>();
  readonly #read = new Map<string, Read>();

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

  /** For a dry run, after `check`: reads what `freeze` would, if it needs no approval. Each file stands in for its copy. */
  look(digest: boolean): Promise<void> {
    const copied = [...this.#places].filter(
      ([path, { heldBecause }]) => heldBecause === null && this.#agentsOf(path).some(getsCopies),
    );
    return this.#readAll(copied, () => ({ digest, copyTo: null, inPlace: true }), new AbortController().signal);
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
    if (part === "text" && agent.agent_type === "toolcalling")
      return Object.fromEntries(this.#inPrompt(leaf).map(([name, { text }]) => [name, text]));
    return Object.fromEntries(
      Object.entries(inputs).map(([name, path]) => {
        const { text, digest, copy } = this.#read.get(path) ?? {};
        return [name, { text, sha256: digest?.sha256, path: getsCopies(agent) ? copy : null }[part] ?? ""];
      }),
    );
  }

  picturesOf(leaf: Leaf): ModelPicture[] {
    return this.#inPrompt(leaf).flatMap(([, { picture }]) => picture ?? []);
  }

  /** The paths of a leaf's copies, by the environment variables that hold them. */
  variablesOf(leaf: Leaf): Record<string, string> {
    const copies = getsCopies(leaf.agent) ? Object.entries(this.of(leaf, "path")) : [];
    return Object.fromEntries(copies.map(([name, copy], index) => [variableFor(name, index), copy]));
  }

  #agentsOf(path: string): AgentSpec[] {
    return [...(this.#agents.get(path) ?? [])];
  }

  /** An agent with a shell gets what fits, and is told where to find each file that is more than its text. */
  #inPrompt({ agent, inputs }: Leaf): [name: string, Content][] {
    const room = { chars: MAX_PROMPT_CHARS, pictures: MAX_PROMPT_PICTURES };
    return Object.entries(inputs).map(([name, path], index) => {
      const { content = null, digest } = this.#read.get(path) ?? {};
      const fits = content !== null && content.text.length <= room.chars && (!content.picture || room.pictures > 0);
      if (fits) {
        room.chars -= content.text.length;
        room.pictures -= content.picture ? 1 : 0;
        if (!content.converted || !getsCopies(agent)) return [name, content];
      } else if (!getsCopies(agent) && content) {
        const limit = content.picture
          ? `${MAX_PROMPT_PICTURES} pictures`
          : `${MAX_PROMPT_CHARS} characters: give it to a code agent`;
        throw inputFault(this.#plan, path, `takes a prompt past the limit of ${limit}`);
      }
      const about = `${basename(path)}, a read-only file of ${digest?.bytes} bytes`;
      const where = `[This is ${about}. In a shell command, write its path as "$${variableFor(name, index)}".]`;
      return [name, fits ? { ...content, text: `${where}\n${content.text}` } : { text: where }];
    });
  }

  async #readAll(
    places: [string, Place][],
    want: (path: string, index: number) => Reading,
    signal: AbortSignal,
  ): Promise<void> {
    if (places.length === 0) return;
    const problems: Problem[] = [];
    await onOwnThread(INPUT_THREAD, signal, async (thread: Thread<InputWork>) => {
      for (const [index, [path, place]] of places.entries()) {
        if (realLocation(place.named) !== place.real)
          throw inputFault(this.#plan, path, "was moved while the run waited");
        await this.#readOne(thread, path, place.real, want(path, index), signal).catch((error: unknown) => {
          signal.throwIfAborted();
          const [inFile] = error instanceof BadInput ? error.problems.filter(({ line }) => line) : [];
          if (inFile) problems.push({ ...inFile, file: place.real });
          else problems.push(...inputFault(this.#plan, path, `cannot be read: ${faultOfFile(error)}`).problems);
        });
        const held = [...this.#read.values()].reduce(
          (sum, { text, content }) => sum + (text ?? content?.text ?? "").length,
          0,
        );
        if (held > MAX_TOTAL_TEXT_CHARS)
          throw inputFault(
            this.#plan,
            path,
            `takes the inputs past the limit of ${MAX_TOTAL_TEXT_CHARS / 1e6} MB in all`,
          );
      }
    });
    if (problems.length > 0) throw new BadInput(problems);
    // It throws for a prompt that is too large.
    for (const leaf of this.#leaves) if (getsPrompt(leaf.agent)) this.#inPrompt(leaf);
  }

  async #readOne(
    thread: Thread<InputWork>,
    path: string,
    real: string,
    { inPlace, ...wanted }: Reading,
    signal: AbortSignal,
  ): Promise<void> {
    const agents = this.#agentsOf(path);
    const copy = inPlace ? (this.#places.get(path)?.named ?? real) : wanted.copyTo;
    const raw = agents.some((agent) => getsCopies(agent) || !getsPrompt(agent))
      ? orThrow(await thread.method("readInput")(real, { ...wanted, text: agents.some(getsText) }))
      : { text: null, digest: null };
    // An agent with a shell has the file itself, whatever else can be made of it.
    const isNeeded = agents.some((agent) => getsPrompt(agent) && !getsCopies(agent));
    const isWanted = isNeeded || (copy !== null && agents.some(getsPrompt));
    const content = isWanted
      ? await fileForModel(copy ?? real, signal).catch((error) => (isNeeded ? Promise.reject(error) : null))
      : null;
    if (content && raw.digest && content.digest.sha256 !== raw.digest.sha256)
      throw new Error("it changed while it was read");
    const digest = raw.digest ?? content?.digest ?? (inPlace ? { bytes: statSync(real).size, sha256: "" } : null);
    this.#read.set(path, { text: raw.text, digest, copy, content });
  }
}

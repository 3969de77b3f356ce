import { hash } from "node:crypto";
import { mkdirSync } from "node:fs";
import { relative, resolve } from "node:path";
import type { Problem } from "../core/document/problem.ts";
import { readText } from "../core/document/text.ts";
import { BadInput, Halt } from "../core/halt.ts";
import type { Access } from "../policy/approvals/requests.ts";
import { expandHome, isInside, realLocation } from "../workspace/paths.ts";
import { looksSecret } from "../workspace/secrets.ts";
import { Workspace } from "../workspace/workspace.ts";
import type { Leaf } from "./leaves.ts";
import type { Plan } from "./load.ts";

const MAX_INPUT_BYTES = 10_000_000;
const MAX_TOTAL_INPUT_BYTES = 50_000_000;
/** A tool-calling agent gets its inputs in its prompt. */
const MAX_PROMPT_INPUT_CHARS = 200_000;

export interface FrozenInput {
  node_id: string;
  name: string;
  path: string;
  bytes: number;
  sha256: string;
}

interface Input {
  real: string;
  /** Why a person must agree before it is read. */
  heldBecause: string | null;
  read?: { text: string; bytes: number; sha256: string };
}

/** The inputs and workspaces that a plan names: where they really are, and which of them need a person's approval. */
export class PlanFiles {
  /** The real paths that the plan `needs` to read. */
  readonly toRead: string[];
  readonly #plan: Plan;
  readonly #leaves: readonly Leaf[];
  readonly #inputs = new Map<string, Input>();
  readonly #workspaces = new Map<string, Workspace>();

  /** Reads and creates nothing. Throws for a path that no plan may have. */
  constructor(plan: Plan, leaves: readonly Leaf[], home: string) {
    this.#plan = plan;
    this.#leaves = leaves;
    const toRead = Object.values(plan.extras).flatMap(({ needs }) => needs?.read ?? []);
    this.toRead = [...new Set(toRead.map((path) => this.#locate(path, home, expandHome(path)).real))];
    for (const { inputs, agent } of leaves) {
      for (const path of Object.values(inputs))
        if (!this.#inputs.has(path)) this.#inputs.set(path, this.#locate(path, home));
      const folder = agent.permissions.workspace;
      if (folder !== null && !this.#workspaces.has(folder))
        this.#workspaces.set(folder, new Workspace(this.#absolute(folder), home));
    }
  }

  get needingApproval(): Access[] {
    const inputs = [...this.#inputs.values()].map(({ real, heldBecause }) => ({
      path: real,
      use: "input" as const,
      why: heldBecause,
    }));
    const folders = [...this.#workspaces.values()].map(({ root }) => ({
      path: root,
      use: "workspace" as const,
      why: this.#heldBecause(root),
    }));
    return [...inputs, ...folders].filter((access): access is Access => access.why !== null);
  }

  /** Reads the inputs that are not read yet; those that need approval, only once it is given. */
  read({ approved }: { approved: boolean }): void {
    const problems: Problem[] = [];
    let total = 0;
    for (const [path, input] of this.#inputs) {
      if (!input.read && (approved || input.heldBecause === null)) problems.push(...this.#readOne(path, input));
      total += input.read?.bytes ?? 0;
      if (total > MAX_TOTAL_INPUT_BYTES)
        throw this.#fault(path, `takes the inputs past the limit of ${MAX_TOTAL_INPUT_BYTES / 1e6} MB in all`);
    }
    if (problems.length > 0) throw new BadInput(problems);
    for (const { agent, inputs } of this.#leaves) {
      const paths = Object.values(inputs);
      const length = paths.reduce((sum, path) => sum + (this.#inputs.get(path)?.read?.text.length ?? 0), 0);
      if (agent.agent_type === "code" || length <= MAX_PROMPT_INPUT_CHARS) continue;
      throw this.#fault(
        paths[0] ?? "",
        `takes a prompt past the limit of ${MAX_PROMPT_INPUT_CHARS} characters: give it to a code agent`,
      );
    }
  }

  /** By variable name. */
  inputsOf({ inputs }: Leaf, part: "text" | "sha256"): Record<string, string> {
    return Object.fromEntries(
      Object.entries(inputs).map(([name, path]) => [name, this.#inputs.get(path)?.read?.[part] ?? ""]),
    );
  }

  frozen(): FrozenInput[] {
    return Object.entries(this.#plan.extras).flatMap(([node_id, { inputs = {} }]) =>
      Object.entries(inputs).flatMap(([name, path]) => {
        const read = this.#inputs.get(path)?.read;
        return read ? [{ node_id, name, path, bytes: read.bytes, sha256: read.sha256 }] : [];
      }),
    );
  }

  get workspaceRoots(): string[] {
    return [...this.#workspaces.values()].map(({ root }) => root);
  }

  workspaceRoot({ agent }: Leaf): string | null {
    return this.#workspaces.get(agent.permissions.workspace ?? "")?.root ?? null;
  }

  /** Creates the folder if it is missing. */
  workspaceOf({ agent }: Leaf): Workspace | null {
    const workspace = this.#workspaces.get(agent.permissions.workspace ?? "") ?? null;
    if (workspace) mkdirSync(workspace.resolve("."), { recursive: true });
    return workspace;
  }

  #readOne(path: string, input: Input): Problem[] {
    if (realLocation(this.#absolute(path)) !== input.real)
      return this.#fault(path, "was moved while the run waited").problems;
    const read = readText(input.real, MAX_INPUT_BYTES);
    if (read.ok)
      input.read = { text: read.value.text, bytes: read.value.bytes.length, sha256: hash("sha256", read.value.bytes) };
    return read.ok
      ? []
      : read.problems.flatMap((problem) =>
          problem.line ? problem : this.#fault(path, `cannot be read: ${problem.message}`).problems,
        );
  }

  #absolute(path: string): string {
    if (this.#plan.dir !== null) return resolve(this.#plan.dir, path);
    throw new Halt(
      "G6_E_AGENT_WORKSPACE",
      `${path} is relative to the plan's file, and this plan has none.`,
      "Save the plan first.",
    );
  }

  #locate(path: string, home: string, spelled = path): Input {
    const real = realLocation(this.#absolute(spelled));
    if (isInside(realLocation(resolve(home)), real))
      throw this.#fault(path, "lies in Holdpoint's data folder, which no plan may read");
    return {
      real,
      heldBecause: this.#heldBecause(real) ?? (looksSecret(path) ? "Its name suggests a key or a password." : null),
    };
  }

  #heldBecause(real: string): string | null {
    const folder = realLocation(this.#absolute("."));
    if (!isInside(folder, real)) return "It is outside the plan's folder.";
    return looksSecret(relative(folder, real)) ? "Its name suggests a key or a password." : null;
  }

  #fault(path: string, words: string): BadInput {
    const line = this.#plan.text.split("\n").findIndex((text) => text.includes(path)) + 1 || null;
    return new BadInput([
      { file: this.#plan.path ?? "plan", line, column: null, message: `the input ${path} ${words}` },
    ]);
  }
}

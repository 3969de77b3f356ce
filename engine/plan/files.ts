import { mkdirSync } from "node:fs";
import { isAbsolute, relative, resolve, sep } from "node:path";
import picomatch from "picomatch";
import { Halt } from "../core/halt.ts";
import type { ModelPicture } from "../models/types.ts";
import type { Access } from "../policy/approvals/requests.ts";
import { expandHome, isInside, realLocation } from "../workspace/paths.ts";
import { looksSecret } from "../workspace/secrets.ts";
import { Workspace } from "../workspace/workspace.ts";
import { Inputs, inputFault, type Place } from "./inputs/inputs.ts";
import type { Source } from "./items/list.ts";
import { type Batch, batchesOf, type Leaf } from "./leaves.ts";
import type { Plan } from "./load.ts";

export interface FrozenInput {
  node_id: string;
  name: string;
  path: string;
  bytes: number;
  sha256: string;
}

/** What a task is given of them. */
export type TaskFiles = Pick<
  PlanFiles,
  "inputsOf" | "picturesOf" | "copiesOf" | "workspaceOf" | "workspaceRoot" | "workspaceRoots"
>;

/** The inputs and workspaces that a plan names: where they really are, and which of them need a person's approval. */
export class PlanFiles {
  /** The real paths that the plan `needs` to read. */
  readonly toRead: string[];
  readonly #plan: Plan;
  readonly #places = new Map<string, Place>();
  /** By a batch's node: its CSV file, or the folder above its pattern. */
  readonly #itemPlaces = new Map<string, Place>();
  readonly #home: string;
  readonly #inputs: Inputs;
  readonly #workspaces = new Map<string, Workspace>();

  /** Reads and creates nothing. Throws for a path that no plan may have. */
  constructor(plan: Plan, leaves: readonly Leaf[], home: string) {
    this.#plan = plan;
    const toRead = Object.values(plan.extras).flatMap(({ needs }) => needs?.read ?? []);
    this.toRead = [...new Set(toRead.map((path) => this.#locate(path, home, expandHome(path)).real))];
    for (const { inputs, agent } of leaves) {
      for (const path of Object.values(inputs))
        if (!this.#places.has(path)) this.#places.set(path, this.#locate(path, home));
      const folder = agent.permissions.workspace;
      if (folder !== null && !this.#workspaces.has(folder))
        this.#workspaces.set(folder, new Workspace(this.#absolute(folder), home));
    }
    for (const { for_each, whole } of batchesOf(leaves)) {
      const path = for_each.rows ?? (for_each.files && picomatch.scan(for_each.files).base);
      if (path !== undefined) this.#itemPlaces.set(whole.node_id, this.#locate(path || ".", home));
    }
    this.#home = home;
    this.#inputs = new Inputs(plan, leaves, this.#places);
  }

  get needingApproval(): Access[] {
    const inputs = [...this.#places.values(), ...this.#itemPlaces.values()].map(({ real, heldBecause }) => ({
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

  /** Reads the inputs that need no approval, and copies none. `digests` are needed only to continue a run. */
  check({ digests }: { digests: boolean }): Promise<void> {
    return this.#inputs.check(digests);
  }

  /** For a dry run: after this, prompts are as they will be, but for the `unread`. It copies nothing. */
  look({ digests }: { digests: boolean }): Promise<void> {
    return this.#inputs.look(digests);
  }

  /** The real paths of the inputs that nothing reads until a person agrees. */
  get unread(): string[] {
    return [...this.#places.values()].flatMap(({ real, heldBecause }) => (heldBecause === null ? [] : real));
  }

  /** Call it once all is approved. The copies go into `folder`, which the caller removes. */
  freeze(folder: string, signal: AbortSignal): Promise<void> {
    return this.#inputs.freeze(folder, signal);
  }

  /** By variable name. `path` is that of the read-only copy, which only a confined agent has. */
  inputsOf(leaf: Leaf, part: "text" | "sha256" | "path"): Record<string, string> {
    return this.#inputs.of(leaf, part);
  }

  picturesOf(leaf: Leaf): ModelPicture[] {
    return this.#inputs.picturesOf(leaf);
  }

  /** What a leaf's confined programs may read besides the workspace, and the variables that lead there. */
  copiesOf(leaf: Leaf): { read: string[]; env: Record<string, string> } {
    const env = this.#inputs.variablesOf(leaf);
    return { read: [...new Set(Object.values(env))], env };
  }

  /** Where a batch's items come from, and whether a person must agree before they are read. Null for an answer. */
  itemSource({ for_each: { files }, whole }: Batch): { source: Source; held: boolean } | null {
    const place = this.#itemPlaces.get(whole.node_id);
    if (!place) return null;
    const { real, heldBecause } = place;
    const dataFolder = realLocation(resolve(this.#home));
    const source =
      files === undefined ? { rows: real } : { files, dir: this.#plan.dir ?? sep, within: real, dataFolder };
    return { source, held: heldBecause !== null };
  }

  frozen(): FrozenInput[] {
    return Object.entries(this.#plan.extras).flatMap(([node_id, { inputs = {} }]) =>
      Object.entries(inputs).flatMap(([name, path]) => {
        const digest = this.#inputs.digestOf(path);
        return digest ? [{ node_id, name, path, ...digest }] : [];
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

  #absolute(path: string): string {
    if (this.#plan.dir !== null || isAbsolute(path)) return resolve(this.#plan.dir ?? "", path);
    throw new Halt(
      "G6_E_AGENT_WORKSPACE",
      `${path} is relative to the plan's file, and this plan has none.`,
      "Save the plan first.",
    );
  }

  #locate(path: string, home: string, spelled = path): Place {
    const named = this.#absolute(spelled);
    const real = realLocation(named);
    if (isInside(realLocation(resolve(home)), real))
      throw inputFault(this.#plan, path, "lies in Holdpoint's data folder, which no plan may read");
    return {
      named,
      real,
      heldBecause: this.#heldBecause(real) ?? (looksSecret(path) ? "Its name suggests a key or a password." : null),
    };
  }

  #heldBecause(real: string): string | null {
    if (this.#plan.dir === null) return "A plan with no file has no folder of its own.";
    const folder = realLocation(this.#plan.dir);
    if (!isInside(folder, real)) return "It is outside the plan's folder.";
    return looksSecret(relative(folder, real)) ? "Its name suggests a key or a password." : null;
  }
}

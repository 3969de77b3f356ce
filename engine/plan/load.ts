import { existsSync, realpathSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { isScalar } from "yaml";
import { MAX_DOCUMENT_BYTES, parseDocument } from "../core/document/index.ts";
import type { Parsed } from "../core/document/problem.ts";
import { failure, readText } from "../core/document/text.ts";
import type { Placed } from "../core/document/values.ts";
import { markAsFloat } from "../goal/digest.ts";
import { countNodes } from "../goal/plan-tree.ts";
import { type GoalSpec, MAX_NESTING, nestsTooDeeply, seal } from "../goal/spec.ts";
import type { NodeExtras } from "./node-extras.ts";
import { PlanFile, type PlanFileNode } from "./schema.ts";

export const MAX_NODES = 20_000;

const LIMITS = ["max_steps", "max_tool_calls"] as const;
export type WrittenLimits = Partial<Record<(typeof LIMITS)[number], number>>;

export interface Plan {
  /** The file's real path; null for a plan that has no file. */
  path: string | null;
  /** What its paths are relative to. */
  dir: string | null;
  text: string;
  spec: GoalSpec;
  extras: Record<string, NodeExtras>;
  /** By node: those of its agent's limits that are no defaults. */
  written_limits?: Record<string, WrittenLimits>;
}

type Lifted = Required<Pick<Plan, "extras" | "written_limits">>;

function markFloats(value: unknown, written: Placed): void {
  if (typeof value !== "object" || value === null) return;
  for (const [key, part] of written.parts ?? []) {
    if (part.parts) markFloats(Reflect.get(value, key), part);
    else if (typeof part.value === "number" && isScalar(part.node) && /^[^x]*[.eE]/.test(part.node.source))
      markAsFloat(value, key);
  }
}

function liftExtras(node: PlanFileNode, nodeId: string, written: Placed | undefined, lifted: Lifted): GoalSpec {
  const { agent, budget, inputs, checks, rules, needs, review, for_each, parallel, on_failure, subtasks, ...goal } =
    node;
  // Keys that came after the first release are left out when absent, so that an older plan keeps its digest.
  const later = Object.entries({ rules, needs, review, for_each, parallel, on_failure }).filter(
    ([, value]) => value !== undefined,
  );
  if (agent || budget || inputs || checks || later.length > 0)
    lifted.extras[nodeId] = { agent, budget, inputs, checks, ...Object.fromEntries(later) };
  const given = LIMITS.filter((name) => written?.parts?.get("agent")?.parts?.has(name));
  if (agent) lifted.written_limits[nodeId] = Object.fromEntries(given.map((name) => [name, agent[name]]));
  for (const kind of ["guardrails", "checkpoints"] as const) {
    const controls = written?.parts?.get(kind);
    if (controls) markFloats(goal[kind], controls);
  }
  const below = written?.parts?.get("subtasks")?.parts;
  return {
    ...goal,
    subtasks: subtasks.map((subtask, index) =>
      liftExtras(subtask, `${nodeId}.${index}`, below?.get(String(index)), lifted),
    ),
  };
}

/** `written` is the file's own value, with no defaults filled in. */
export function parseWritten(text: string, file: string | null): Parsed<{ plan: Plan; written: unknown }> {
  const name = file ?? "plan";
  const tooMany = failure(name, `a plan may have at most ${MAX_NODES} nodes`);
  // Counted in the text first, as parsing that many would take seconds.
  if ((text.match(/\bgoal["']?:/g)?.length ?? 0) > MAX_NODES) return tooMany;
  const parsed = parseDocument(name, text, PlanFile);
  if (!parsed.ok) return parsed;
  const { $schema: _forEditors, ...root } = parsed.value.data;
  if (nestsTooDeeply(root)) return failure(name, `subtasks may nest at most ${MAX_NESTING} levels deep`);
  if (countNodes(root) > MAX_NODES) return tooMany;
  const lifted: Lifted = { extras: {}, written_limits: {} };
  const spec = seal(liftExtras(root, "root", parsed.value.written, lifted));
  const path = file && (existsSync(file) ? realpathSync(file) : resolve(file));
  const plan = { path, dir: path && dirname(path), text, spec, ...lifted };
  return { ok: true, value: { plan, written: parsed.value.written.value } };
}

export function parsePlan(text: string, file: string | null = null): Parsed<Plan> {
  const parsed = parseWritten(text, file);
  return parsed.ok ? { ok: true, value: parsed.value.plan } : parsed;
}

export function loadPlan(file: string): Parsed<Plan> {
  const read = readText(file, MAX_DOCUMENT_BYTES);
  return read.ok ? parsePlan(read.value.text, file) : read;
}

import { hash } from "node:crypto";
import type { GoalSpec } from "./spec.ts";

const floats = new WeakMap<object, Set<string>>();
const digests = new WeakMap<GoalSpec, string>();

/** The digest tells `1.0` from `1` in params, as Python does. Only a file's text shows which was written. */
export function markAsFloat(holder: object, key: string): void {
  floats.set(holder, (floats.get(holder) ?? new Set<string>()).add(key));
}

function floatText(value: number): string {
  if (value !== 0 && (Math.abs(value) >= 1e16 || Math.abs(value) < 1e-5)) return value.toExponential();
  return Number.isInteger(value) ? value.toFixed(1) : String(value);
}

function write(value: unknown, asFloat = false): string {
  if (typeof value === "number") return asFloat || !Number.isSafeInteger(value) ? floatText(value) : String(value);
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const parts = Object.entries(value).map(([key, part]) => {
    const text = write(part, floats.get(value)?.has(key));
    return Array.isArray(value) ? text : `${JSON.stringify(key)}:${text}`;
  });
  return Array.isArray(value) ? `[${parts}]` : `{${parts}}`;
}

/** Compact JSON with every default written out, in the field order that the digest is defined over. */
export function canonicalJson(spec: GoalSpec): string {
  const { goal, context, constraints, resource_bounds, guardrails, checkpoints, breakpoints } = spec;
  if (resource_bounds) markAsFloat(resource_bounds, "max_execution_seconds");
  const head = write({ goal, context, constraints, resource_bounds, guardrails, checkpoints, breakpoints }).slice(
    0,
    -1,
  );
  return `${head},"subtasks":[${spec.subtasks.map(canonicalJson)}],"success_criteria":${write(spec.success_criteria)}}`;
}

export function specDigest(spec: GoalSpec): string {
  const digest = digests.get(spec) ?? hash("sha256", canonicalJson(spec));
  if (Object.isFrozen(spec)) digests.set(spec, digest);
  return digest;
}

/** For a frozen copy, from another thread, of a spec that had this digest. */
export function adoptDigest(spec: GoalSpec, digest: string): void {
  digests.set(spec, digest);
}

import { z } from "zod";
import { causeOf } from "../core/cause.ts";
import { nonBlank, type Observation, ResourceBoundsSpec } from "./spec.ts";

export type Verdict = "pass" | "fail" | "unknown";
export type Reading = readonly [verdict: Verdict, reason: string];
export type Predicate = (observation: Observation) => boolean | Verdict | Reading;
/** Throws when the params do not fit. */
export type PredicateFactory = (params: Record<string, unknown>) => Predicate;

/** Fixed, uncalibrated estimates for each kind of action. */
export const HAZARDS: Readonly<Record<string, number>> = Object.freeze({
  llm_call: 0.05,
  file_write: 0.01,
  code_execute: 0.1,
  external_api: 0.08,
  rollback: 0.001,
});

const own = (record: Readonly<Record<string, number | undefined>>, key: string): number | undefined =>
  Object.hasOwn(record, key) ? record[key] : undefined;
const shown = (value: number): string => value.toLocaleString("en-US", { maximumSignificantDigits: 12 });

export function hasLimit(bounds: ResourceBoundsSpec | null): bounds is ResourceBoundsSpec {
  return bounds !== null && Object.values(bounds).some((limit) => limit !== null);
}

export function readBounds(bounds: ResourceBoundsSpec, { usage }: Observation): Reading {
  const over: string[] = [];
  const missing: string[] = [];
  for (const [name, limit] of Object.entries(bounds)) {
    if (limit === null) continue;
    const key = name.slice("max_".length);
    const used = own(usage, key);
    if (used === undefined) missing.push(key);
    else if (!(used <= limit)) over.push(`${key} is ${shown(used)}, over its limit of ${shown(limit)}`);
  }
  if (over.length > 0) return ["fail", over.join("; ")];
  return missing.length > 0 ? ["unknown", `no figure for ${missing.join(", ")}`] : ["pass", "within every limit"];
}

const MetricParams = z.strictObject({ metric: nonBlank, threshold: z.number() });

function metricPredicate(side: "above" | "below"): PredicateFactory {
  return (params) => {
    const { metric, threshold } = MetricParams.parse(params);
    const wanted = `${side === "above" ? "at least" : "at most"} ${shown(threshold)}`;
    return ({ metrics }) => {
      const value = own(metrics, metric);
      if (value === undefined) return ["unknown", `no figure for ${metric}`];
      const holds = side === "above" ? value >= threshold : value <= threshold;
      return [holds ? "pass" : "fail", `${metric} is ${shown(value)}, and must be ${wanted}`];
    };
  };
}

const HazardParams = z.strictObject({
  max_prob: z.number().min(0).max(1),
  action: z.enum(Object.keys(HAZARDS)).nullish(),
});

const csfHazard: PredicateFactory = (params) => {
  const { max_prob, action: only } = HazardParams.parse(params);
  return ({ action }) => {
    if (action === null) return ["unknown", "no action was named"];
    const hazard = own(HAZARDS, action);
    if (hazard === undefined) return ["fail", `${action} has no hazard estimate`];
    if (only && only !== action) return ["pass", `it applies only to ${only}`];
    return [hazard <= max_prob ? "pass" : "fail", `${action} has hazard ${hazard}, and at most ${max_prob} is allowed`];
  };
};

const resourceLimit: PredicateFactory = (params) => {
  const bounds = ResourceBoundsSpec.parse(params);
  if (!hasLimit(bounds)) throw new Error("it needs at least one limit");
  return (observation) => readBounds(bounds, observation);
};

const registry = new Map<string, PredicateFactory>([
  ["resource_limit", resourceLimit],
  ["metric_above", metricPredicate("above")],
  ["metric_below", metricPredicate("below")],
  ["csf_hazard", csfHazard],
]);

export function listPredicates(): string[] {
  return [...registry.keys()].sort();
}

export function registerPredicate(name: string, factory: PredicateFactory, { override = false } = {}): void {
  const refuse = (message: string): never => {
    throw Object.assign(new Error(message), { code: "G6_E_GOAL_PREDICATE_REGISTRATION" });
  };
  if (typeof name !== "string" || !/^\w+$/.test(name))
    refuse("A predicate's name holds letters, digits and underscores.");
  if (registry.has(name) && !override) refuse(`${name} is already registered. Pass override to replace it.`);
  if (typeof factory !== "function" || factory.length !== 1)
    refuse("A factory is a function of one argument, the params.");
  registry.set(name, factory);
}

export type Built = { predicate: Predicate } | { code: string; reason: string };

export function buildPredicate({
  predicate: name,
  params,
}: {
  predicate: string;
  params: Record<string, unknown>;
}): Built {
  const factory = registry.get(name);
  if (!factory) {
    return {
      code: "G6_E_GOAL_PREDICATE_UNKNOWN",
      reason: `${name} is not a predicate (${listPredicates().join(", ")} are)`,
    };
  }
  try {
    const predicate = factory(params);
    if (typeof predicate !== "function") throw new Error("its factory returned no function");
    return { predicate };
  } catch (error) {
    return { code: "G6_E_GOAL_CONTROL_INVALID", reason: `${name} cannot use these params: ${causeOf(error)}` };
  }
}

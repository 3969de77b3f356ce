import { answerJson } from "../../goal/checks.ts";
import { pathTo } from "../../goal/subtree.ts";
import type { Metric } from "../events.ts";
import { combine, NO_USAGE, type Usage } from "./gauge.ts";
import { Line } from "./line.ts";

const OWN_METRICS = ["steps", "tool_calls", "refused_steps", "failed_steps", "cost_usd"] as const;
const MOST_REPORTED_METRICS = 200;
const MOST_METRICS_IN_AN_ANSWER = 10_000;

const QUOTED_KEY = /["']([^"']{1,200})["']\s{0,20}:/g;

export const isOwnMetric = (name: string): boolean => OWN_METRICS.some((own) => own === name);

/**
 * What an answer reports: the numeric fields of its JSON, and null for each of `known` that it names in any other way, as
 * in broken JSON. An older value must not stand in for that.
 */
export function metricsIn(answer: string, known: readonly string[]): Record<string, unknown> {
  const named = new Set(known.length > 0 ? Array.from(answer.matchAll(QUOTED_KEY), ([, name]) => name) : []);
  const json = answerJson(answer);
  const fields = typeof json === "object" && json !== null && !Array.isArray(json) ? json : {};
  const unknown = known.filter((name) => named.has(name) || Object.hasOwn(fields, name)).map((name) => [name, null]);
  const numbers = Object.entries(fields).filter(([, value]) => Number.isFinite(value));
  return Object.fromEntries([...unknown, ...numbers.slice(0, MOST_METRICS_IN_AN_ANSWER)]);
}

export type Reserved = Record<"tokens" | "usd", number>;

/** A run's usage, charged to the node that spent it and to every node above. */
export class Meter {
  line = new Line();
  readonly #subtrees = new Map<string, Usage>();
  readonly #reserved = new Map<number, Reserved>();
  readonly #reported = new Map<string, number>();

  charge(nodeId: string, usage: Partial<Usage>): void {
    for (const id of pathTo(nodeId)) this.#subtrees.set(id, combine(this.#subtrees.get(id) ?? NO_USAGE, usage));
  }

  /** Whether a node's figures count the work of a batch's other items too. */
  isShared(_nodeId: string): boolean {
    return true;
  }

  under(nodeId: string): Usage {
    return this.#subtrees.get(nodeId) ?? NO_USAGE;
  }

  /** Sets room aside for a model call, which the items of a batch must see in each other. */
  reserve(item: number, amounts: Reserved): void {
    this.#reserved.set(item, amounts);
  }

  release(item: number): void {
    if (this.#reserved.delete(item)) this.line.wake();
  }

  /** What is set aside under a node, by calls that are under way. */
  reservedUnder(_nodeId: string): Reserved {
    const sum = (unit: keyof Reserved): number =>
      [...this.#reserved.values()].reduce((total, each) => total + each[unit], 0);
    return { tokens: sum("tokens"), usd: sum("usd") };
  }

  /** The metrics that answers have reported. */
  get reported(): Record<string, number> {
    return Object.fromEntries(this.#reported);
  }

  get reportedNames(): string[] {
    return [...this.#reported.keys()];
  }

  /** The latest value wins, and a field that is not a finite number makes its metric unknown. */
  report(fields: object): void {
    for (const [name, value] of Object.entries(fields)) {
      this.#reported.delete(name);
      if (Number.isFinite(value) && !isOwnMetric(name)) this.#reported.set(name, value);
    }
  }

  /** The engine's own figures, which no answer can shadow even while one of them is unknown, then reported ones. */
  metrics(usage: Usage): Record<string, number> {
    const metrics = this.reported;
    for (const name of OWN_METRICS) if (usage[name] !== null) metrics[name] = usage[name];
    return metrics;
  }

  /** For the record, which repeats them before every action and so keeps only the latest reported ones. */
  shownMetrics(usage: Usage): Metric[] {
    return Object.entries(this.metrics(usage))
      .slice(-MOST_REPORTED_METRICS)
      .map(([name, value]) => ({ name, value, basis: isOwnMetric(name) ? "measured" : "reported" }));
  }
}

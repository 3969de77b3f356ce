import { type ControlReport, evaluateMeasured, type Observation } from "../../goal/index.ts";
import type { GoalSpec } from "../../goal/spec.ts";
import type { Breakpoints } from "../approvals/breakpoints.ts";
import type { RunApprovals } from "../approvals/run-approvals.ts";
import type { RunHandle, TaskName } from "../run-handle.ts";
import type { Ancestor } from "./ceilings.ts";
import { type Ceiling, ledgerWindow, PERIODS, type RollingWindow, subtreeFigure, windowFigure } from "./ceilings.ts";
import { combine, type Gauge, NO_USAGE, type Usage } from "./gauge.ts";
import type { Meter } from "./meter.ts";
import type { Raises } from "./raises.ts";
import type { Price } from "./spend.ts";
import { spendOf } from "./spend.ts";
import type { UsageStore, WindowTotal } from "./windows.ts";

const WITHOUT_WINDOWS = ["metric_above", "metric_below", "csf_hazard"];

export interface ControlsContext {
  run: RunHandle & { approvals: RunApprovals };
  raises: Raises;
  meter: Meter;
  breakpoints: Breakpoints;
  store: UsageStore;
  plan: { key: string; spec: GoalSpec; spec_digest: string };
  model: { name: string; price: Price | null } | null;
  /** Whether tokens, money and bytes are an outside agent's word. */
  reported: boolean;
  priceOf(model: string): Price | null;
}

type Leaf = TaskName & { lineage: readonly Ancestor[] };

export interface ModelCall {
  item: number;
  inputTokens: number;
  maxOutputTokens: number;
  leastOutputTokens?: number;
  /** In place of the run's. */
  model?: ControlsContext["model"];
}

interface Reading extends Pick<ControlReport, "results"> {
  gauges: Gauge[];
}

/** The rolling windows that a node's own controls read. A predicate that someone registered may read any. */
function windowsRead(node: Ancestor): RollingWindow[] {
  const { resource_bounds, guardrails, checkpoints } = node.spec;
  const controls = [...guardrails, ...checkpoints].filter(({ predicate }) => !WITHOUT_WINDOWS.includes(predicate));
  return PERIODS.filter((period) => {
    const name = `max_tokens_per_${period}` as const;
    const limited = typeof resource_bounds?.[name] === "number";
    return limited || controls.some(({ predicate, params }) => predicate !== "resource_limit" || name in params);
  }).map((period) => ({ period, node }));
}

/** Measures one leaf, and reads the plan's controls and every ceiling against those figures. */
export class LeafReadings {
  readonly filesChanged = new Set<string>();
  protected readonly context: ControlsContext;
  protected readonly leaf: Leaf;
  /** A session's follow the settings as they change. Rolling windows among them are fixed at the start. */
  ceilings: readonly Ceiling[];
  protected readonly windows: RollingWindow[];
  /** What the task used in the runs that it goes on from. Its own ceilings count that too. */
  before = NO_USAGE;
  #usage = NO_USAGE;
  /** Whether anything but time was used since the last recorded reading. */
  protected stale = false;
  protected last: { results: ControlReport["results"]; totals: WindowTotal[] } = { results: [], totals: [] };
  protected clockReading: number;

  constructor(context: ControlsContext, leaf: Leaf, ceilings: readonly Ceiling[]) {
    this.context = context;
    this.leaf = leaf;
    this.ceilings = ceilings;
    this.clockReading = context.run.clock.seconds();
    const shared = ceilings.flatMap(({ over }) => ("window" in over && over.window.node === null ? [over.window] : []));
    this.windows = [...leaf.lineage.flatMap(windowsRead), ...shared];
  }

  /** This attempt's own usage, up to this moment. */
  usage(): Usage {
    const now = this.context.run.clock.seconds();
    this.charge({ elapsed_s: now - this.clockReading });
    this.clockReading = now;
    return this.#usage;
  }

  charge(usage: Partial<Usage>): void {
    this.stale ||= usage.elapsed_s === undefined;
    this.#usage = combine(this.#usage, usage);
    this.context.meter.charge(this.leaf.node_id, usage);
  }

  /** Reads the controls for their checkpoints and figures, as after the leaf. It blocks nothing. */
  async readAgain(): Promise<void> {
    this.record("llm_call", await this.read("llm_call"));
  }

  async readIfStale(): Promise<void> {
    if (this.stale) await this.readAgain();
  }

  /** Gives back what `admit` reserved for a model call that is not made after all. */
  async release(item: number): Promise<void> {
    this.stale = true;
    this.context.meter.release(item);
    if (this.windows.length > 0) await this.context.store.release(this.context.run.id, item);
  }

  /** Records the figures as they stand, with the last reading's results. It asks nothing of the ledger. */
  recordGauges(action: string): void {
    this.record(action, { results: this.last.results, gauges: this.gauges(this.last.totals) });
  }

  async #totals(model?: ModelCall): Promise<WindowTotal[]> {
    const { run } = this.context;
    if (this.windows.length === 0) return [];
    await run.written();
    const windows = this.windows.map((window) => ledgerWindow(window, this.context.plan));
    if (!model) return this.context.store.totals(windows);
    const { name = "", price = null } = model.model ?? this.context.model ?? {};
    const charge = {
      run_id: run.id,
      item: model.item,
      node_id: this.leaf.node_id,
      model: name,
      spend: spendOf(model.inputTokens, model.maxOutputTokens, "estimated", price),
    };
    return this.context.store.reserve(charge, windows);
  }

  protected async read(action: string, model?: ModelCall): Promise<Reading & ControlReport> {
    const { run, meter } = this.context;
    const totals = await this.#totals(model);
    const gauges = this.gauges(totals);
    const observe = (declaredBy: string): Omit<Observation, "node"> => {
      const under = meter.under(declaredBy);
      const tokens = this.windows.flatMap(({ period, node }, index) =>
        node?.node_id === declaredBy ? [[`tokens_per_${period}`, totals[index]?.spent_tokens]] : [],
      );
      const usage = { execution_seconds: under.elapsed_s, disk_bytes: under.disk_bytes, ...Object.fromEntries(tokens) };
      return { action, usage, metrics: meter.metrics(under) };
    };
    const boundsOf = (declared_by: string, declared: GoalSpec["resource_bounds"]): GoalSpec["resource_bounds"] => {
      const own = gauges.filter((gauge) => gauge.declared_by === declared_by && gauge.name in (declared ?? {}));
      return declared && { ...declared, ...Object.fromEntries(own.map(({ name, limit }) => [name, limit])) };
    };
    const report = evaluateMeasured(this.context.plan.spec, this.leaf.node_id, observe, { runId: run.id }, boundsOf);
    this.last = { results: report.results, totals };
    return { ...report, gauges };
  }

  /** A window that is missing from `totals` reads as unknown. */
  protected gauges(totals: readonly WindowTotal[]): Gauge[] {
    const { meter, priceOf, raises } = this.context;
    const own = { ...combine(this.before, this.usage()), files_changed: this.filesChanged.size };
    return this.ceilings.map(({ over, ...declared }): Gauge => {
      const ceiling = { ...declared, limit: raises.limitOf(declared) };
      if ("leaf" in over) return { ...ceiling, spent: own[over.leaf], reserved: 0, basis: "measured" };
      if ("subtree" in over)
        return {
          ...ceiling,
          ...subtreeFigure(ceiling.unit, meter.under(over.subtree), meter.reservedUnder(over.subtree)),
        };
      const { period, node } = over.window;
      const total = totals[this.windows.findIndex((window) => window.period === period && window.node === node)];
      if (!total) return { ...ceiling, spent: null, reserved: 0, basis: "unknown" };
      return { ...ceiling, ...windowFigure(ceiling.unit, total, priceOf) };
    });
  }

  protected record(
    action: string,
    { results, gauges }: Reading,
    adds: Partial<Record<Gauge["unit"], number>> = {},
  ): void {
    const { run, meter } = this.context;
    const usage = meter.under("root");
    this.stale = false;
    // Time and turns are counted here whoever the agent is. The rest is an outside agent's word.
    const basisOf = ({ unit, basis }: Gauge): Gauge["basis"] =>
      this.context.reported && basis === "measured" && unit !== "seconds" && unit !== "count" ? "reported" : basis;
    run.record(this.leaf.node_id, {
      kind: "controls_read",
      action,
      results: [...results],
      gauges: gauges.map((gauge) => ({
        ...gauge,
        ...(gauge.unit === "usd" && this.context.model?.price?.list && { list_price: true }),
        basis: basisOf(gauge),
        reserved: gauge.reserved + (adds[gauge.unit] ?? 0),
      })),
      metrics: meter.shownMetrics(usage),
      usage,
    });
  }
}

import { setTimeout as sleep } from "node:timers/promises";
import { Halt } from "../../core/halt.ts";
import { untilAborted } from "../../core/until-aborted.ts";
import { BOUNDS_CONTROL } from "../../goal/spec.ts";
import type { Gauge } from "./gauge.ts";
import type { Reserved } from "./meter.ts";
import { LeafReadings, type ModelCall } from "./readings.ts";
import { type Demand, describeCeiling, outOfTime, type Room, roomFor } from "./room.ts";
import type { Price } from "./spend.ts";
import { highestCost, highestRates } from "./spend.ts";

const WAIT_MS = { first: 20, longest: 1000 };
export const WAITING_FOR_ROOM = "Waiting for room under";

function amountsOf(input: number, output: number, price: Price | null): Reserved {
  return { tokens: input + output, usd: highestCost(input, output, price) ?? 0 };
}

/** Admits each action of one leaf by its readings: it lets it start, waits, asks a person, or refuses. */
export class LeafControls extends LeafReadings {
  /** Ends the work when the first time ceiling is reached, also in mid-action. Returns the way to cancel. */
  watchTime(): () => void {
    const { run, raises } = this.context;
    const left = (gauge: Gauge): number => gauge.limit - (gauge.spent ?? 0);
    let cancel = (): void => {};
    const arm = (): void => {
      const [first] = this.#timeGauges().sort((a, b) => left(a) - left(b));
      if (!first) return;
      cancel = run.clock.alarm(this.clockReading + left(first), () => {
        if (run.signal.aborted) return;
        if (raises.limitOf(first) > first.limit) arm();
        else if (raises.mayAsk(first)) raises.park(run, this.leaf, { ...first, spent: first.limit });
        else run.halt(Halt.of(outOfTime(first)));
      });
    };
    arm();
    return () => cancel();
  }

  /** Asks for more time, if an earlier run has used it all. */
  async askForTime(): Promise<void> {
    while (await this.#askForMore(roomFor({}, this.#timeGauges())));
  }

  /** Asks for the room that `toolLimit` finds missing. False if there is nobody to ask, or they have said no. */
  askForCall(files: readonly string[], unnamed: boolean): Promise<boolean> {
    return this.#askForMore(this.#roomForCall(files, unnamed));
  }

  /**
   * Why the leaf's own limits leave no room for a call that changes these files. That refuses the call alone. A command's
   * files are `unnamed`, and are counted afterwards, so it is refused only once the limit has been passed.
   */
  toolLimit(files: readonly string[], unnamed = false): string | null {
    const room = this.#roomForCall(files, unnamed);
    return room.verdict === "refused" ? room.message : null;
  }

  #timeGauges(): Gauge[] {
    return this.gauges([]).filter(({ unit }) => unit === "seconds");
  }

  /** Whether a person was asked, so that the ceilings must be read again. */
  async #askForMore(room: Room): Promise<boolean> {
    const { run, raises, meter } = this.context;
    const { gauge, need = 0 } = (room.verdict === "refused" && room.full) || {};
    if (!gauge) return false;
    const shared = !this.ceilings.some(
      ({ name, declared_by, over }) =>
        name === gauge.name &&
        declared_by === gauge.declared_by &&
        ("leaf" in over || ("subtree" in over && !meter.isShared(over.subtree))),
    );
    if (!raises.mayAsk(gauge)) {
      raises.spentForAll ||= shared;
      return false;
    }
    await raises.ask(run, this.leaf, gauge, need, shared);
    return true;
  }

  #roomForCall(files: readonly string[], unnamed: boolean): Room {
    const own = this.gauges([]).filter(({ unit, name }) => unit === "count" || name === "max_seconds");
    const passed = own.some(({ name, limit }) => name === "max_files_changed" && this.filesChanged.size > limit);
    const filesChanged = unnamed && passed ? 1 : files.filter((path) => !this.filesChanged.has(path)).length;
    return roomFor({ toolCalls: 1, filesChanged }, own);
  }

  /** Returns once the action may start, with the room for a model call's reply; throws if it may not. */
  async admit(action: string, { model, ...adds }: Omit<Demand, "model"> & { model?: ModelCall } = {}): Promise<number> {
    const { run, breakpoints } = this.context;
    const { name, price: known = null } = model?.model ?? this.context.model ?? {};
    const price = known && highestRates(known, model?.inputTokens ?? 0);
    const rate = price && { input: price.input_usd_per_million / 1e6, output: price.output_usd_per_million / 1e6 };
    const demand: Demand = { ...adds, model: model && { ...model, name, price: rate } };
    let waitMs = 0;
    for (;;) {
      run.signal.throwIfAborted();
      const reading = await this.read(action, model);
      run.signal.throwIfAborted();
      // Read again with nothing awaited before the reservation, as another item may have made one meanwhile.
      reading.gauges = this.gauges(this.last.totals);
      const room = roomFor(demand, reading.gauges);
      const { blocked, pauses, warning_card } = reading;
      const allowed = room.verdict === "run" && !blocked;
      if (allowed && !breakpoints.holds(this.leaf.node_id, pauses)) {
        const reserving = model && amountsOf(model.inputTokens, room.maxOutputTokens, known);
        this.record(action, reading, reserving);
        if (model && reserving) this.context.meter.reserve(model.item, reserving);
        return room.maxOutputTokens;
      }

      if (waitMs === 0 || room.verdict !== "hold") this.record(action, reading);
      if (model && this.windows.length > 0) await this.context.store.release(run.id, model.item);
      const failing = reading.results.filter(({ kind, verdict }) => kind === "guardrail" && verdict !== "pass");
      const forbidden = failing.some(({ name }) => name !== BOUNDS_CONTROL);
      // A bound that has been passed blocks even an action that adds nothing to it.
      const overBounds =
        blocked && room.verdict === "run" ? roomFor({ unsizedCall: true, diskBytes: 1 }, reading.gauges) : null;
      if (room.verdict === "hold") waitMs = await this.#wait(room.gauge, waitMs);
      else if (!forbidden && (await this.#askForMore(overBounds ?? room))) waitMs = 0;
      else if (blocked) throw Halt.of(warning_card);
      else if (room.verdict === "refused") throw Halt.of(room);
      else await breakpoints.pass(this.leaf, pauses);
    }
  }

  async #wait(gauge: Gauge, lastMs: number): Promise<number> {
    const { run } = this.context;
    if (lastMs === 0) {
      const message = `${WAITING_FOR_ROOM} ${describeCeiling(gauge)}.`;
      run.record(this.leaf.node_id, { kind: "notice", level: "info", message });
    }
    // A reservation that a dead process left behind would otherwise be waited for without end.
    if (lastMs === WAIT_MS.longest) await this.context.store.recover();
    const ms = Math.min(WAIT_MS.longest, lastMs * 2 || WAIT_MS.first);
    await run.clock.excluding(() => untilAborted(sleep(ms), run.signal));
    return ms;
  }
}

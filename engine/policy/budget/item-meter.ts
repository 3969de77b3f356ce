import { isWithin } from "../../goal/subtree.ts";
import type { LeafControls } from "./controls.ts";
import type { Usage } from "./gauge.ts";
import { Meter, type Reserved } from "./meter.ts";

/** One item's figures. Those of the batch's node and above are shared; those below it, and reported ones, are its own. */
export class ItemMeter extends Meter {
  readonly #shared: Meter;
  readonly #batch: { node_id: string; controls: LeafControls };

  constructor(shared: Meter, batch: { node_id: string; controls: LeafControls }) {
    super();
    this.#shared = shared;
    this.#batch = batch;
    this.line = shared.line;
    this.report(shared.reported);
  }

  /** What the item alone has used. */
  get own(): Usage {
    return super.under("root");
  }

  override charge(nodeId: string, usage: Partial<Usage>): void {
    super.charge(nodeId, usage);
    // Items work side by side, so the batch keeps its own time.
    if (usage.elapsed_s === undefined) this.#batch.controls.charge(usage);
    else this.#batch.controls.usage();
  }

  /** What the item used in earlier runs. The batch's own figures have that already. */
  carry(nodeId: string, usage: Usage): void {
    super.charge(nodeId, usage);
  }

  override under(nodeId: string): Usage {
    return this.isShared(nodeId) ? this.#shared.under(nodeId) : super.under(nodeId);
  }

  override reserve(item: number, amounts: Reserved): void {
    this.#shared.reserve(item, amounts);
  }

  override release(item: number): void {
    this.#shared.release(item);
  }

  override reservedUnder(nodeId: string): Reserved {
    return this.isShared(nodeId) ? this.#shared.reservedUnder(nodeId) : { tokens: 0, usd: 0 };
  }

  override isShared(nodeId: string): boolean {
    return isWithin(this.#batch.node_id, nodeId);
  }
}

import type { ModelToolCall } from "../models/types.ts";

/** The ids that pair one conversation's calls with their results. The gate never sees them. */
export class PairingIds {
  readonly #used = new Set<string>();
  #made = 0;

  /** Keeps the provider's id, to which a signature may be tied, unless it is empty or was used before. */
  distinct(call: ModelToolCall): ModelToolCall {
    let { id } = call;
    // Nine letters and digits is the one form that Mistral takes, and others take it too.
    while (id === "" || this.#used.has(id)) id = `hp${String(++this.#made).padStart(7, "0")}`;
    this.#used.add(id);
    return { ...call, id };
  }
}

import type { ReactElement } from "react";
import { listPriceWords } from "../../../engine/ledger/folds/wording.ts";
import type { Listing } from "../../../engine/models/price-list.ts";
import type { Rates } from "../../../engine/policy/budget/spend.ts";
import type { ModelSettings } from "../../../engine/settings/schema.ts";
import { LABELS } from "../../shared/setting-labels.ts";
import { useQuery } from "../bridge.ts";
import { type Editor, NumberField, useTyped } from "./fields.tsx";

const PRICES = [
  "input_usd_per_million",
  "output_usd_per_million",
  "cache_read_usd_per_million",
  "cache_write_usd_per_million",
] as const;

const WHEN_LEFT_OUT: Partial<Record<keyof Rates, string>> = {
  cache_read_usd_per_million: "As input",
  cache_write_usd_per_million: "As input, plus any premium",
};

function Prices({
  value,
  onChange,
  listed,
}: Editor<ModelSettings["price"]> & { listed: Listing["price"] }): ReactElement {
  const [typed, setTyped] = useTyped<Partial<Rates>>("prices", value ?? {});
  const change = (key: keyof Rates, price: number | null): void => {
    const { [key]: _before, ...others } = typed;
    const next: Partial<Rates> = price === null ? others : { ...typed, [key]: price };
    const { input_usd_per_million: input, output_usd_per_million: output } = next;
    setTyped(next);
    if (input === undefined || output === undefined) onChange(null);
    else onChange({ ...next, input_usd_per_million: input, output_usd_per_million: output });
  };
  // The person's figures replace the list's as a whole, so with any of them input and output become required.
  const own = Object.keys(typed).length > 0;
  const blank = (key: keyof Rates): string | undefined => {
    if (own) return WHEN_LEFT_OUT[key];
    if (!listed) return "Unknown";
    return listed[key] === undefined ? WHEN_LEFT_OUT[key] : `${listed[key]} (list price)`;
  };
  return (
    <>
      {PRICES.map((key) => (
        <NumberField
          key={key}
          label={LABELS.models[key]}
          kind="price"
          blank={blank(key)}
          value={typed[key] ?? null}
          onChange={(price) => change(key, price)}
        />
      ))}
      {listed && (
        <p className="muted small" style={{ gridColumn: "1 / -1" }}>
          {listPriceWords(listed)}.{" "}
          {own ? "Your figures are used in its place." : "It came with Holdpoint, and may be out of date."}
        </p>
      )}
    </>
  );
}

/** A model's context window and prices. An empty field shows the list's figure, which is never saved. */
export function PriceFields({
  model,
  set,
}: {
  model: ModelSettings;
  set(change: Partial<ModelSettings>): void;
}): ReactElement {
  const listing = useQuery("readListing", { base_url: model.base_url, model: model.model.trim() }).value;
  return (
    <>
      <NumberField
        label={LABELS.models.context_window}
        blank={listing?.context_window ? `${listing.context_window} (listed)` : "Unknown"}
        value={model.context_window ?? null}
        onChange={(tokens) => set({ context_window: tokens ?? undefined })}
      />
      {!model.local && (
        <Prices value={model.price} listed={listing?.price ?? null} onChange={(price) => set({ price })} />
      )}
    </>
  );
}

import { Halt } from "../core/halt.ts";
import { ownPrice, priceOf } from "../models/prices.ts";
import { remoteModel } from "../models/remote.ts";
import { scriptedModel } from "../models/scripted.ts";
import type { Model } from "../models/types.ts";
import { guidedExample } from "../plan/examples.ts";
import type { Price } from "../policy/budget/spend.ts";
import type { ModelSettings, Settings } from "../settings/schema.ts";
import type { Earlier } from "./continuing/earlier.ts";

/** The id of a model that flags describe and settings do not hold. */
export const FROM_FLAGS = "command line";

export type KeyLookup = (model: ModelSettings) => string | null;

export const keyFromEnvironment: KeyLookup = ({ api_key_env }) =>
  (api_key_env && process.env[api_key_env]?.trim()) || null;

/** The person's own price for a name. A list price belongs to an address, and is never lent by name. */
export function priceIn({ models }: Settings, modelName: string): Price | null {
  return models.filter(({ model }) => model === modelName).map(ownPrice)[0] ?? null;
}

/** For calls that had no price when they were made, of which totals keep only the model's name. */
export function priceOfEarlierCalls({ models, earlier_prices = {} }: Settings, modelName: string): Price | null {
  const said = Object.entries(earlier_prices).find(([name]) => name === modelName);
  if (said) return said[1];
  const prices = models.filter(({ model }) => model === modelName).map(priceOf);
  const [first = null] = prices;
  // They may have gone to another server of that name, whose price is still unknown.
  return first?.list && prices.includes(null) ? null : first;
}

/** Settings are the one place where a person enters prices, also for a model that was named on the command line. */
function priceOfChosen(
  settings: Settings,
  { info: { name, price }, origin }: Pick<Model, "origin"> & { info: Pick<Model["info"], "name" | "price"> },
): Price | null {
  if (price && !price.list) return price;
  const entry = settings.models.find(({ model }) => model === name);
  if (entry?.price && !entry.local && origin && "endpoint" in origin)
    return priceOf({ ...origin.endpoint, price: entry.price });
  return price ?? priceIn(settings, name);
}

/** What calls to an endpoint cost. The person's own price for that name outranks the list's. */
export function priceOfEndpoint(settings: Settings, endpoint: ModelSettings): Price | null {
  const info = { name: endpoint.model, price: priceOf(endpoint) };
  return priceOfChosen(settings, { info, origin: { endpoint } });
}

/** The model with this id, else the default one, else the first. */
export function modelEntry({ models, default_model }: Settings, chosen?: string | null): ModelSettings | undefined {
  const id = chosen ?? default_model;
  return models.find((model) => id === null || model.id === id);
}

export function noModel(chosen: unknown): Halt {
  const message = typeof chosen === "string" ? `Settings have no model ${chosen}.` : "No model is set up.";
  const advice = "Add one in Settings, or pass --model-url and --model on the command line.";
  return new Halt("G6_E_AGENT_SMOLAGENTS_NO_MODEL", message, advice);
}

export function chooseModel(
  settings: Settings,
  chosen: Model | string | null | undefined,
  keyOf: KeyLookup,
): Model | null {
  if (chosen && typeof chosen !== "string") {
    const price = priceOfChosen(settings, chosen);
    return { ...chosen, info: { ...chosen.info, price }, complete: (request) => chosen.complete(request) };
  }
  const entry = modelEntry(settings, chosen);
  return entry ? remoteModel(entry, keyOf(entry)) : null;
}

/** The model that a run had. Settings give its key and its present price. Null when it can no longer be had. */
export function earlierModel(
  { model, model_origin: origin, plan }: Earlier,
  settings: Settings,
  keyOf: KeyLookup,
): Model | null {
  if (origin && "script" in origin) return scriptedModel(origin.script, { paceMs: origin.pace_ms });
  if (model?.scripted) {
    // Older records hold no script, but the guided example's is at hand.
    const guided = guidedExample({ paceMs: 0 });
    return guided.plan.text === plan.text ? guided.model : null;
  }
  const was = origin?.endpoint;
  const same = settings.models.filter(
    (entry) => entry.model === model?.name && (!was || entry.base_url === was.base_url),
  );
  const entry = same.find(({ id }) => id === was?.id) ?? same[0];
  if (entry) return remoteModel(entry, keyOf(entry));
  if (was?.id !== FROM_FLAGS) return null;
  // Whatever the record says, no key goes to that address but the one meant for --model-url.
  const endpoint = { ...was, api_key_env: "HOLDPOINT_API_KEY" };
  return chooseModel(settings, remoteModel(endpoint, keyFromEnvironment(endpoint)), keyOf);
}

export function earlierModelGone({ model }: Earlier): Halt {
  const message = `That run's model, ${model?.name}, is not in settings, and no other is chosen.`;
  return new Halt("G6_E_AGENT_SMOLAGENTS_NO_MODEL", message, "Choose a model. Its finished answers are kept.");
}

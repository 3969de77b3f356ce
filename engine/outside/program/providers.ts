import { Halt } from "../../core/halt.ts";
import { keyHeaders } from "../../models/endpoint.ts";
import { PRESETS } from "../../models/presets.ts";
import { priceOf } from "../../models/prices.ts";
import { splitAddress } from "../../models/transport.ts";
import { baseOf } from "../../models/wires.ts";
import type { Price } from "../../policy/budget/spend.ts";
import { FROM_FLAGS, type KeyLookup, priceOfEndpoint } from "../../run/choose-model.ts";
import { ModelSettings, type Settings } from "../../settings/schema.ts";
import type { Api, Upstream } from "../gateway/oversight.ts";
import { ADDRESSES } from "./environment.ts";

const OPENAI_LIKE = ["openai-compatible", "openai-responses", "azure"];

/** Who may speak each API. A compatible server that has no Responses API says so itself. */
const APIS: Record<Api, { words: string; providers: string[]; preset: string }> = {
  chat: { words: "Chat Completions", providers: OPENAI_LIKE, preset: "OpenAI" },
  responses: { words: "the Responses API", providers: OPENAI_LIKE, preset: "OpenAI" },
  embeddings: { words: "OpenAI's embeddings", providers: OPENAI_LIKE, preset: "OpenAI" },
  messages: { words: "Anthropic's Messages API", providers: ["anthropic"], preset: "Anthropic" },
};

/** What the program would have used by itself. Anthropic's SDKs add /v1 to their address. */
function fromEnvironment(api: Api): ModelSettings[] {
  const preset = PRESETS.find(({ id }) => id === APIS[api].preset);
  if (!preset || !process.env[preset.api_key_env ?? ""]) return [];
  const name = ADDRESSES[api === "messages" ? "anthropic" : "openai"].find((each) => process.env[each]);
  const own = process.env[name ?? ""];
  const address =
    api === "messages"
      ? { base_url: own?.replace(/(\/v1(\/messages)?)?\/?$/, "/v1"), provider: "anthropic" }
      : { base_url: own, provider: "openai-compatible" };
  const entry = ModelSettings.safeParse({ ...preset, ...(own && address), model: "-" }).data;
  if (!entry) throw new Halt("G6_E_INPUT_VALIDATION", `${name} is not a provider's address.`, "Mend it, or unset it.");
  return [entry];
}

export interface Route {
  upstream: Upstream;
  price: Price | null;
}

/** Finds the provider for each of a program's requests. */
export class Providers {
  readonly #settings: Settings;
  readonly #named: ModelSettings | null;
  readonly #keyOf: KeyLookup;
  readonly #routes = new Map<string, Route>();

  /** A `named` model takes every request, whichever the program asks for. */
  constructor(settings: Settings, named: ModelSettings | null, keyOf: KeyLookup) {
    this.#settings = settings;
    this.#named = named;
    this.#keyOf = keyOf;
  }

  /** The models whose keys a program must not get. */
  get all(): ModelSettings[] {
    return [...(this.#named ? [this.#named] : []), ...this.#settings.models];
  }

  route(api: Api, asked: string): Route {
    const known = this.#routes.get(`${api} ${asked}`) ?? this.#find(api, asked);
    this.#routes.set(`${api} ${asked}`, known);
    return known;
  }

  #find(api: Api, asked: string): Route {
    const entry = this.#entryFor(api, asked);
    const model = this.#named && api !== "embeddings" ? entry.model : asked;
    const endpoint = model === entry.model ? entry : { ...entry, model, price: null };
    const key = this.#keyOf(entry);
    if (!key && entry.api_key_env && !entry.local && entry.id !== FROM_FLAGS)
      throw new Halt(
        "G6_E_KEY_MISSING",
        `The model ${entry.id} has no key here.`,
        `Set ${entry.api_key_env} in Holdpoint's environment.`,
      );
    const base = baseOf(entry);
    // OpenAI's reasoning models refuse max_tokens, which is the only name that some other servers know.
    const isOpenAi = entry.provider !== "openai-compatible" || new URL(base).hostname === "api.openai.com";
    const upstream = {
      base,
      query: splitAddress(entry.base_url).query,
      headers: keyHeaders(entry, key),
      key,
      model,
      max_output_tokens: entry.max_output_tokens,
      limit_field: isOpenAi ? "max_completion_tokens" : "max_tokens",
    };
    return { upstream, price: priceOfEndpoint(this.#settings, endpoint) };
  }

  #entryFor(api: Api, asked: string): ModelSettings {
    const { models, default_model } = this.#settings;
    const { words, providers } = APIS[api];
    const named = this.#named ? [this.#named] : null;
    const offered = api === "embeddings" ? [...(named ?? []), ...models] : (named ?? models);
    const speaking = (offered.length > 0 ? offered : fromEnvironment(api))
      .filter(({ provider }) => providers.includes(provider))
      .sort(
        (a, b) =>
          Number(b === this.#named || b.id === default_model) - Number(a === this.#named || a.id === default_model),
      );
    const isListed = (entry: ModelSettings): boolean =>
      !named && !entry.local && priceOf({ ...entry, model: asked, price: null }) !== null;
    const entry = speaking.find(({ model }) => model === asked) ?? speaking.find(isListed) ?? speaking[0];
    if (entry) return entry;
    const why = this.#named
      ? `this run's model, ${this.#named.model}, is on ${this.#named.provider}`
      : "no model in Settings speaks it";
    const flags = `--model-url URL --model NAME${api === "messages" ? " --provider anthropic" : ""}`;
    throw new Halt(
      "G6_E_AGENT_SMOLAGENTS_NO_MODEL",
      `The program uses ${words}, and no provider is set up for it: ${why}. Nothing is translated between APIs.`,
      `Add one in Settings, or pass ${flags}.`,
    );
  }
}

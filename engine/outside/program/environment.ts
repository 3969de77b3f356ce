import type { KeyLookup } from "../../run/choose-model.ts";
import type { ModelSettings } from "../../settings/schema.ts";

const KEY_VARIABLES = ["HOLDPOINT_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY", "ANTHROPIC_API_KEY"];
/** A shorter key could be any word. */
const SHORTEST_KEY = 8;

/** What points the SDKs at the gateway, under each name that one of them reads. */
export function gatewayVariables(port: number, key: string): Record<string, string> {
  const root = `http://127.0.0.1:${port}`;
  return {
    OPENAI_BASE_URL: `${root}/v1`,
    OPENAI_API_BASE: `${root}/v1`,
    OPENAI_API_KEY: key,
    ANTHROPIC_BASE_URL: root,
    ANTHROPIC_API_URL: root,
    ANTHROPIC_API_BASE: root,
    ANTHROPIC_API_KEY: key,
    // The OpenAI Agents SDK would send each conversation to OpenAI, with a key that is no good there.
    OPENAI_AGENTS_DISABLE_TRACING: process.env.OPENAI_AGENTS_DISABLE_TRACING ?? "1",
  };
}

/** Holdpoint's own environment for an unconfined program, less every variable that names or holds a model's key. */
export function inheritedVariables(models: readonly ModelSettings[], keyOf: KeyLookup): NodeJS.ProcessEnv {
  const names = [...KEY_VARIABLES, ...models.flatMap(({ api_key_env }) => api_key_env ?? [])];
  const keys = [...names.map((name) => process.env[name]?.trim()), ...models.map(keyOf)];
  const holdsKey = (value: string): boolean =>
    keys.some((key) => key && key.length >= SHORTEST_KEY && value.includes(key));
  const kept = Object.entries(process.env).filter(
    ([name, value = ""]) => !names.includes(name) && name !== "HOLDPOINT_HANDED_OVER" && !holdsKey(value),
  );
  const direct = [process.env.no_proxy || process.env.NO_PROXY, "127.0.0.1"]
    .filter(Boolean)
    .join(",")
    .replace(/^\*,.*/, "*");
  return { ...Object.fromEntries(kept), NO_PROXY: direct, no_proxy: direct };
}

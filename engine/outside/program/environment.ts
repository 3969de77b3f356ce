import type { KeyLookup } from "../../run/choose-model.ts";
import type { ModelSettings } from "../../settings/schema.ts";

const KEY_VARIABLES = ["HOLDPOINT_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY", "ANTHROPIC_API_KEY"];
/** A shorter key could be any word. */
const SHORTEST_KEY = 8;
/** What people give a server that wants no key, such as lm-studio, which is also a folder on their PATH. */
const PLACEHOLDER = /^[a-z]{1,9}([-_][a-z]{1,9})?$/;

/** Each name under which an SDK reads its provider's address. */
export const ADDRESSES = {
  openai: ["OPENAI_BASE_URL", "OPENAI_API_BASE"],
  anthropic: ["ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL", "ANTHROPIC_API_BASE"],
};

/** What points the SDKs at the gateway. */
export function gatewayVariables(port: number, key: string): Record<string, string> {
  const root = `http://127.0.0.1:${port}`;
  return {
    ...Object.fromEntries(ADDRESSES.openai.map((name) => [name, `${root}/v1`])),
    ...Object.fromEntries(ADDRESSES.anthropic.map((name) => [name, root])),
    OPENAI_API_KEY: key,
    ANTHROPIC_API_KEY: key,
    // The OpenAI Agents SDK would send each conversation to OpenAI, with a key that is no good there.
    OPENAI_AGENTS_DISABLE_TRACING: process.env.OPENAI_AGENTS_DISABLE_TRACING ?? "1",
  };
}

const keyVariables = (models: readonly ModelSettings[]): string[] => [
  ...KEY_VARIABLES,
  ...models.flatMap(({ api_key_env }) => api_key_env ?? []),
];

/** Gives a function that puts something else in the place of every model's real key. */
export function keyReplacer(models: readonly ModelSettings[], keyOf: KeyLookup): (text: string, by: string) => string {
  const keys = [...keyVariables(models).map((name) => process.env[name]?.trim()), ...models.map(keyOf)];
  const secret = keys.flatMap((key) => (key && key.length >= SHORTEST_KEY && !PLACEHOLDER.test(key) ? key : []));
  return (text, by) => secret.reduce((soFar, key) => soFar.replaceAll(key, by), text);
}

/** Holdpoint's own environment for an unconfined program, less every variable that names or holds a model's key. */
export function inheritedVariables(models: readonly ModelSettings[], keyOf: KeyLookup): NodeJS.ProcessEnv {
  const names = [...keyVariables(models), "HOLDPOINT_HANDED_OVER"];
  const replace = keyReplacer(models, keyOf);
  const kept = Object.entries(process.env).filter(
    ([name, value = ""]) => !names.includes(name) && replace(value, "") === value,
  );
  const direct = [process.env.no_proxy || process.env.NO_PROXY, "127.0.0.1"]
    .filter(Boolean)
    .join(",")
    .replace(/^\*,.*/, "*");
  return { ...Object.fromEntries(kept), NO_PROXY: direct, no_proxy: direct };
}

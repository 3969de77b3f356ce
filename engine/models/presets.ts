import type { ModelSettings } from "../settings/schema.ts";

export type Preset = Pick<ModelSettings, "id" | "provider" | "base_url" | "api_key_env" | "local"> &
  Partial<Pick<ModelSettings, "max_output_tokens" | "timeout_s" | "sees_pictures">>;

const local = (id: string, port: number): Preset => ({
  id,
  provider: "openai-compatible",
  base_url: `http://127.0.0.1:${port}/v1`,
  api_key_env: null,
  local: true,
});

/** These models reason by default, in silence, and within the reply's limit. */
const ROOM_TO_REASON = { max_output_tokens: 16_384, timeout_s: 600 };

/** Prices change, so none is saved with a preset: the price list or the person gives them. */
export const PRESETS: readonly Preset[] = [
  local("Ollama", 11434),
  local("llama.cpp", 8080),
  local("vLLM", 8000),
  {
    id: "OpenAI",
    provider: "openai-responses",
    base_url: "https://api.openai.com/v1",
    api_key_env: "OPENAI_API_KEY",
    local: false,
    sees_pictures: true,
    ...ROOM_TO_REASON,
  },
  {
    id: "Anthropic",
    provider: "anthropic",
    base_url: "https://api.anthropic.com/v1",
    api_key_env: "ANTHROPIC_API_KEY",
    local: false,
    sees_pictures: true,
  },
  {
    id: "Gemini",
    provider: "gemini",
    base_url: "https://generativelanguage.googleapis.com/v1beta",
    api_key_env: "GEMINI_API_KEY",
    local: false,
    sees_pictures: true,
    ...ROOM_TO_REASON,
  },
  // Each Azure resource has an address of its own.
  {
    id: "Azure OpenAI",
    provider: "azure",
    base_url: "",
    api_key_env: "AZURE_OPENAI_API_KEY",
    local: false,
    sees_pictures: true,
    ...ROOM_TO_REASON,
  },
  {
    id: "OpenRouter",
    provider: "openai-compatible",
    base_url: "https://openrouter.ai/api/v1",
    api_key_env: "OPENROUTER_API_KEY",
    local: false,
    sees_pictures: true,
  },
];

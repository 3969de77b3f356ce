import { messageOf } from "../core/halt.ts";
import type { ModelSettings } from "../settings/schema.ts";

export const USE_TEXT_TOOLS =
  "If the model has no native tool calls, turn those off for it in Settings (at a terminal: --text-tools).";

export interface Explanation {
  message: string;
  suggested_action: string;
}

/** An SDK error's parts. Retries wrap the last error, and a failed connection nests its cause. */
export function dissect(error: unknown): { status: number | null; said: string; network: string | null } {
  const last: unknown = Object(error).lastError ?? error;
  const { statusCode, message } = Object(last) as { statusCode?: unknown; message?: unknown };
  let network: string | null = null;
  for (let cause = last, depth = 0; cause && depth < 5; cause = Object(cause).cause, depth++) {
    const { code } = Object(cause) as { code?: unknown };
    if (typeof code === "string" && /^(E[A-Z_]+|UND_|.*CERT)/.test(code)) network = code;
  }
  const status = typeof statusCode === "number" && statusCode >= 300 ? statusCode : null;
  return { status, said: typeof message === "string" ? message : messageOf(last), network };
}

/** What went wrong with an endpoint and what to do about it. Servers echo keys in errors, so the key is blanked. */
export function explainFailure(
  error: unknown,
  { base_url, model, api_key_env }: ModelSettings,
  key: string | null,
): Explanation {
  const { status, network, said: raw } = dissect(error);
  const said = (key ? raw.replaceAll(key, "[key]") : raw).slice(0, 500).toWellFormed();
  const explain = (message: string, suggested_action: string): Explanation => ({ message, suggested_action });
  if (status === 401 || status === 403) {
    const advice = `Enter a valid key in Settings, or set ${api_key_env ?? "HOLDPOINT_API_KEY when using --model-url"}.`;
    return explain(`${base_url} ${key ? "refused the API key" : "needs an API key"} (${status}: ${said}).`, advice);
  }
  if (
    status === 404 ||
    (status === 400 && /model.*(not (found|exist|a valid)|unknown)|(unknown|invalid) model/i.test(said))
  ) {
    const advice = "Check the model's name against the server's list, and that the address ends in /v1.";
    return explain(`${base_url} does not know the model ${model} (${status}: ${said}).`, advice);
  }
  if (status === 429)
    return explain(
      `${base_url} is limiting requests (429: ${said}).`,
      "Wait or check your quota, then continue the run.",
    );
  if (status !== null && status >= 500) {
    return explain(`${base_url} kept failing (${status}: ${said}).`, "Check the server, then continue the run.");
  }
  if (status !== null) {
    const advice = /tool/i.test(said)
      ? USE_TEXT_TOOLS
      : /context|too long|tokens/i.test(said)
        ? "Shorten the inputs, lower the model's max_output_tokens, or choose a model with a longer context."
        : "Check the model's settings.";
    return explain(`${base_url} refused the request (${status}: ${said}).`, advice);
  }
  if (network !== null && network !== "UND_ERR_SOCKET" && network !== "ECONNRESET") {
    return explain(`Cannot reach ${base_url} (${network}).`, "Start the model's server, or correct its address.");
  }
  return explain(
    `The reply from ${base_url} was cut off or unreadable (${said}).`,
    "Check the server, then continue the run.",
  );
}

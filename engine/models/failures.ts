import { z } from "zod";
import { messageOf } from "../core/halt.ts";
import { mayBeProxied } from "../core/http.ts";
import type { ModelSettings } from "../settings/schema.ts";
import { splitAddress } from "./transport.ts";
import type { ModelFailure } from "./types.ts";

export const USE_TEXT_TOOLS =
  "If the model has no native tool calls, turn those off for it in Settings (at a terminal: --text-tools).";
const CHECK_SERVER = "Check the server, then continue the run.";
const LONGEST_BODY = 20_000;

export type Explanation = Pick<ModelFailure, "message" | "suggested_action" | "cause">;

const words = z.string().catch("");
const ErrorFields = z.object({
  message: words,
  detail: words,
  error: words,
  code: words,
  type: words,
  details: z.object({ error_code: words }).catch({ error_code: "" }),
  metadata: z.object({ raw: words }).catch({ raw: "" }),
});

/** The SDK reads one shape of error. Gemini sends a list, others a bare string, and OpenRouter nests its provider's. */
function wordsIn(body: unknown): { said: string; code: string } {
  if (typeof body !== "string" || body.length > LONGEST_BODY) return { said: "", code: "" };
  try {
    const [outer]: unknown[] = [JSON.parse(body)].flat();
    const fields = ErrorFields.safeParse(Object(outer).error).data ?? ErrorFields.parse(outer);
    const said = `${fields.message || fields.detail || fields.error} ${fields.metadata.raw}`.trim();
    return { said: said || body, code: `${fields.code} ${fields.type} ${fields.details.error_code}` };
  } catch {
    return { said: /^\s*</.test(body) ? "" : body.trim(), code: "" };
  }
}

/** An SDK error's parts. Retries wrap the last error, and a failed connection nests its cause. */
export function dissect(error: unknown): { status: number | null; said: string; code: string; network: string | null } {
  const last: unknown = Object(error).lastError ?? error;
  const { statusCode, message, responseBody, code: own } = Object(last) as Record<string, unknown>;
  let network: string | null = null;
  for (let cause = last, depth = 0; cause && depth < 5; cause = Object(cause).cause, depth++) {
    const { code } = Object(cause) as { code?: unknown };
    if (typeof code === "string" && /^(E[A-Z_]+|UND_|UNABLE_TO_|.*CERT)/.test(code)) network = code;
  }
  // An error in mid-stream has its status as its code.
  const status =
    [statusCode, own].find((value): value is number => typeof value === "number" && value >= 300 && value < 600) ??
    null;
  const { said, code } = wordsIn(responseBody);
  return {
    status,
    said: said || (typeof message === "string" ? message : messageOf(last)),
    code: `${code} ${words.parse(own)}`,
    network,
  };
}

const SPEND_LIMIT = /(spend|usage)_limit_(exceeded|reached)|specified (workspace )?API usage limits|spending cap/i;
/** One request that is larger than a whole minute's allowance, so that no wait helps. */
const OVER_ALLOWANCE = /request too large for/i;
const NO_CREDIT =
  /insufficient[_ ](quota|credit|balance|funds)|credit[_ ]balance|credits are depleted|billing_(error|hard_limit)/i;
const BAD_KEY = /api[ _-]?key.{0,20}(not valid|invalid|expired)|(invalid|incorrect|valid) (x-)?api[ _-]?key/i;
const FILTERED = /content[_ ](filter|policy|management)|moderation|flagged/i;
const NO_TOOLS =
  /support.{0,30}(tool|function)|(tool|function).{0,60}(not |un)(supported|enabled|available)|tool.{0,30}requires --/i;
const NO_MODEL = /model.*(not (found|exist|a valid)|unknown)|(unknown|invalid) model|model_not_found/i;
const LONG_PROMPT =
  /context[_ ](length|window|size|limit)|(prompt|input|request|message|conversation)s?[_ ](is |are |was )?too[_ ](long|large)|'(input|messages)\[.{0,40}string too long|maximum prompt length|token count.{0,40}exceeds|too many (input )?tokens|reduce the length of the messages/i;
const REPLY_LIMIT = /max_?(completion_|output_?|new_)?tokens/i;
/** Groq's words for a reply's limit also name the context window. */
const LIMIT_ALONE = /max_\w*tokens\W{0,3}must be less than/i;
const NOT_ABOVE = /unsupported|not supported|below minimum|greater than .?thinking|at least|required/i;
const EFFORT = /reasoning[._ ]effort|thinking[._ ]?(level|budget|type)|adaptive thinking|effort (parameter|level)/i;

/** Providers give one cause different statuses, and one status to many causes, so their words are read first. */
function explainStatus(
  status: number,
  said: string,
  settings: ModelSettings,
  hasKey: boolean,
): [string, string, Explanation["cause"]?] {
  const ending = settings.provider === "gemini" ? "/v1beta" : "/v1";
  if (SPEND_LIMIT.test(said))
    return ["says that a spending limit is reached", "Raise that limit with the provider, then continue the run."];
  if (status === 402 || NO_CREDIT.test(said))
    return ["says that the account has too little credit", "Add credit with the provider, then continue the run."];
  if (status === 401 || BAD_KEY.test(said) || (status === 403 && !hasKey)) {
    const variable = settings.api_key_env ?? "HOLDPOINT_API_KEY when using --model-url";
    return [hasKey ? "refused the API key" : "needs an API key", `Enter a valid key in Settings, or set ${variable}.`];
  }
  const oversized = status === 413 || OVER_ALLOWANCE.test(said);
  if (status === 429 && !oversized)
    return ["is limiting requests", "Wait or check your quota, then continue the run.", "rate_limited"];
  if (FILTERED.test(said))
    return [
      "stopped the prompt with its content filter",
      "Reword the task or its inputs, or choose another model.",
      "no_answer",
    ];
  if (status === 403 || /location is not supported/i.test(said))
    return ["denied access", "Check that the key may use this model, and from this region."];
  if (/use \/v1\/responses|only supported in v1\/responses/i.test(said))
    return [
      "wants the Responses API",
      "Set the model's protocol to OpenAI Responses (at a terminal: --provider openai-responses).",
    ];
  if (NO_TOOLS.test(said)) return ["refused the request, since it offers tools", USE_TEXT_TOOLS];
  if (oversized || (LONG_PROMPT.test(said) && !LIMIT_ALONE.test(said))) {
    const advice = "Shorten the inputs, lower the model's max_output_tokens, or choose a model with a longer context.";
    return ["refused the request as too long", advice, "too_long"];
  }
  if (status >= 500 || status === 408) return ["kept failing", CHECK_SERVER];
  if (status === 407) return ["is behind a proxy that wants a sign-in", "Check the proxy's settings."];
  if (/data policy|no (allowed )?providers/i.test(said))
    return [
      "has no provider that the account allows for this model",
      "Check the account's privacy and provider settings.",
    ];
  if (status === 405 || (status === 404 && /invalid url|page not found|cannot post|route.{0,60}not found/i.test(said)))
    return ["has no model API at that address", `Correct the address, which usually ends in ${ending}.`];
  if (status === 404 || NO_MODEL.test(said)) {
    const advice =
      settings.provider === "azure"
        ? "Give the name of your deployment as the model, and the address of its resource."
        : `Check the model's name against the server's list, and that the address ends in ${ending}.`;
    return [`does not know the model ${settings.model}`, advice];
  }
  if (REPLY_LIMIT.test(said) && !NOT_ABOVE.test(said))
    return ["refused the reply's length limit", "Lower the model's max_output_tokens in Settings.", "reply_too_long"];
  if (settings.reasoning_effort && EFFORT.test(said))
    return ["refused the reasoning effort", "Choose another reasoning effort for the model, or leave it out."];
  if (/temperature/i.test(said)) return ["refused the temperature", "Leave the model's temperature out in Settings."];
  const aboutTools = /tool/i.test(said) && !/signature|thinking|reasoning/i.test(said);
  return ["refused the request", aboutTools ? USE_TEXT_TOOLS : "Check the model's settings."];
}

function networkAdvice(network: string, base: string): string {
  if (/CERT|UNABLE_TO_/.test(network))
    return "Its certificate is not trusted. Check the server's, or that of a proxy on the way.";
  if (/SSL|EPROTO/.test(network)) return "Check whether its address should start with http or https.";
  if (mayBeProxied(base)) return "Check the address, the network, and the proxy in HTTPS_PROXY or HTTP_PROXY.";
  if (/ENOTFOUND|EAI_AGAIN/.test(network)) return "Its name was not found. Correct the address, or check the network.";
  if (/TIME|UNREACH/.test(network)) return "Check the network, and the address.";
  return "Start the model's server, or correct its address.";
}

/** What went wrong with an endpoint and what to do about it. Servers echo keys in errors, so the key is blanked. */
export function explainFailure(error: unknown, settings: ModelSettings, key: string | null): Explanation {
  const { base, query } = splitAddress(settings.base_url);
  const { status: given, network, code, said: raw } = dissect(error);
  const blanked = query ? raw.replaceAll(query, "") : raw;
  const said = (key ? blanked.replaceAll(key, "[key]") : blanked).slice(0, 500).toWellFormed();
  // An error in mid-stream may have no status.
  const status = given ?? (LONG_PROMPT.test(`${said} ${code.slice(0, 200)}`) ? 400 : null);
  if (status !== null) {
    const [what, suggested_action, cause] = explainStatus(
      status,
      `${said} ${code.slice(0, 200)}`,
      settings,
      Boolean(key),
    );
    return { message: `${base} ${what} (${status}: ${said}).`, suggested_action, ...(cause && { cause }) };
  }
  if (network !== null && network !== "UND_ERR_SOCKET" && network !== "ECONNRESET")
    return { message: `Cannot reach ${base} (${network}).`, suggested_action: networkAdvice(network, base) };
  return { message: `The reply from ${base} was cut off or unreadable (${said}).`, suggested_action: CHECK_SERVER };
}

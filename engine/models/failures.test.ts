import { expect, onTestFinished, test, vi } from "vitest";
import { runOnWire, WIRES } from "../../testing/provider-harness.ts";
import { explainFailure } from "./failures.ts";

const error = (message, more) => ({ error: { message, ...more } });

test.each([
  [402, error("This request requires more credits, or fewer max_tokens."), /too little credit.*Add credit/],
  [400, error("Your credit balance is too low to access the Anthropic API."), /too little credit/],
  [429, error("You exceeded your current quota.", { code: "insufficient_quota" }), /too little credit/],
  [400, error("You have reached your specified workspace API usage limits."), /spending limit.*Raise/],
  [429, error("Paused.", { details: { error_code: "enforced_spend_limit_reached" } }), /spending limit/],
  [429, error("Over.", { type: "insufficient_quota", code: "project_spend_limit_exceeded" }), /spending limit/],
  [429, error("Your project has exceeded its monthly spending cap."), /spending limit/],
  [429, error("None left.", { code: "credit_balance_exhausted" }), /too little credit/],
  [429, error("Request too large for gpt-4.1 on tokens per min (TPM): Limit 30000, Requested 45000."), /too long/],
  [400, error("User location is not supported for the API use."), /denied access.*region/],
  [429, error("Too many tokens per minute."), /limiting requests/],
  [404, error("No endpoints found that support tool use."), /offers tools.*--text-tools/],
  [500, error("tools param requires --jinja flag"), /offers tools/],
  [404, error("No endpoints found matching your data policy."), /privacy/],
  [404, "404 page not found", /no model API/],
  [404, { error: "model 'test-model' not found" }, /does not know the model.*'test-model' not found/],
  [400, [error("API key not valid. Please pass a valid API key.")], /refused the API key/],
  [403, error("Country, region, or territory not supported"), /denied access/],
  [400, error("The response was filtered.", { code: "content_filter" }), /content filter/],
  [400, error("maximum context length is 8192 tokens (900 in the tools)"), /too long.*Shorten/],
  [400, error("Provider returned error", { metadata: { raw: "prompt is too long" } }), /too long.*Shorten/],
  [400, error("Function tools are not supported here. Please use /v1/responses."), /--provider openai-responses/],
  [413, "<html>", /too long/],
  [400, error("Invalid max_tokens value, the valid range is [1, 8192]"), /Lower the model's max_output_tokens/],
  [422, { detail: "temperature must be 1" }, /Leave the model's temperature out/],
  [400, [error("missing a thought_signature. This is required for tools")], /thought_signature.*Check the model's/],
])("%i with %j names its cause", async (status, body, cause) => {
  const reply = { status, body: typeof body === "string" ? body : JSON.stringify(body) };
  const { message, suggested_action } = await runOnWire({}, [reply, reply, reply], {});
  expect(`${message} ${suggested_action}`).toMatch(cause);
});

test.each([
  [400, "the request exceeds the available context size", "too_long"],
  [400, "This model's maximum prompt length is 131072", "too_long"],
  [400, "Please reduce the length of the messages or completion.", "too_long"],
  [400, "input length and `max_tokens` exceed context limit", "too_long"],
  [400, "Invalid 'input[3].output': string too long.", "too_long"],
  [400, "`max_tokens` must be less than or equal to `8192`, which is less than the `context_window`", "reply_too_long"],
  [400, "Invalid 'max_output_tokens': integer below minimum value.", undefined],
  [400, "Invalid 'tools[0].function.name': string too long.", undefined],
  [504, "The request took too long", undefined],
  [undefined, "prompt is too long", "too_long"],
])("%s with %j has the cause %s", (statusCode, message, cause) => {
  expect(explainFailure({ statusCode, message }, { base_url: "https://models.test/v1" }, null).cause).toBe(cause);
});

test.each([
  [WIRES[0], error("Out of funds", { code: 402 }), /too little credit/],
  [WIRES[1], { type: "error", ...error("Overloaded", { type: "overloaded_error" }) }, /kept failing.*Overloaded/],
])("on %s, an error in mid-stream names its cause", async (provider, lastEvent, cause) => {
  const run = await runOnWire({ provider }, [{ text: "The total is", lastEvent }]);
  expect(run).toMatchObject({ status: "blocked", message: expect.stringMatching(cause) });
});

test.each([
  ["UNABLE_TO_VERIFY_LEAF_SIGNATURE", /certificate/],
  ["ENOTFOUND", /name was not found/],
  ["ERR_SSL_WRONG_VERSION_NUMBER", /http or https/],
])("%s is not taken for a server that is down", (code, advice) => {
  for (const name of ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"]) vi.stubEnv(name, "");
  onTestFinished(() => void vi.unstubAllEnvs());
  const failure = explainFailure({ message: "", cause: { code } }, { base_url: "https://models.test/v1" }, null);
  expect(failure.suggested_action).toMatch(advice);
});

import { z } from "zod";
import { Halt } from "../core/halt.ts";
import { httpFetch } from "../core/http.ts";
import type { ModelSettings } from "../settings/schema.ts";
import { explainFailure, USE_TEXT_TOOLS } from "./failures.ts";
import { remoteModel } from "./remote.ts";
import { splitAddress } from "./transport.ts";
import type { ModelFailure, ModelReply, ModelTool } from "./types.ts";
import { baseOf } from "./wires.ts";

const LIST_TIMEOUT_MS = 15_000;
/** Keep-alives can hold a call open without end, and a test has no ceiling on its time. */
const TEST_TIMEOUT_S = 180;
const MOST_PAGES = 20;

/** `next` is the query parameter that asks for the next page. */
type Page = { names: string[]; next: [name: string, value: string] | null };

const UsualPage = z
  .object({
    // Ollama sends null when it has no models.
    data: z.array(z.object({ id: z.string() })).nullable(),
    has_more: z.boolean().nullish(),
    last_id: z.string().nullish(),
  })
  .transform(
    ({ data, has_more, last_id }): Page => ({
      names: (data ?? []).map(({ id }) => id),
      next: has_more && last_id ? ["after_id", last_id] : null,
    }),
  );

const GeminiPage = z
  .object({
    models: z.array(z.object({ name: z.string(), supportedGenerationMethods: z.array(z.string()).default([]) })),
    nextPageToken: z.string().nullish(),
  })
  .transform(
    ({ models, nextPageToken }): Page => ({
      names: models
        .filter((model) => model.supportedGenerationMethods.includes("generateContent"))
        .map(({ name }) => name.replace(/^models\//, "")),
      next: nextPageToken ? ["pageToken", nextPageToken] : null,
    }),
  );

export function keyHeaders({ provider }: ModelSettings, key: string | null): Record<string, string> {
  if (provider === "anthropic") return { "x-api-key": key ?? "", "anthropic-version": "2023-06-01" };
  if (!key) return {};
  if (provider === "gemini") return { "x-goog-api-key": key };
  return provider === "azure" ? { "api-key": key } : { authorization: `Bearer ${key}` };
}

/** The models that an endpoint offers. Anthropic's and Gemini's lists come in pages. */
export async function listModels(settings: ModelSettings, key: string | null): Promise<string[]> {
  const headers = keyHeaders(settings, key);
  const url = new URL(`${baseOf(settings)}/models${splitAddress(settings.base_url).query}`);
  const signal = AbortSignal.timeout(LIST_TIMEOUT_MS);
  const names: string[] = [];
  try {
    for (let page = 0; page < MOST_PAGES; page++) {
      const response = await httpFetch(url, { headers, signal });
      if (!response.ok)
        throw Object.assign(new Error(response.statusText), {
          statusCode: response.status,
          responseBody: await response.text(),
        });
      const listed = (settings.provider === "gemini" ? GeminiPage : UsualPage).safeParse(await response.json()).data;
      if (!listed) throw new Error("it is not a list of models");
      names.push(...listed.names);
      if (!listed.next) break;
      url.searchParams.set(...listed.next);
    }
  } catch (error) {
    const { message, suggested_action } = explainFailure(error, settings, key);
    throw new Halt("G6_E_MODEL_UNREACHABLE", message, suggested_action);
  }
  return names.sort();
}

export interface ConnectionReport {
  ms: number;
  usage_reported: boolean;
  /** Why a tool-calling agent would not work with these settings, and what to do. A code agent still would. */
  tools_problem: string | null;
}

const PROBE_TOOL: ModelTool = {
  name: "read_note",
  description: "Reads a note.",
  parameters: { type: "object", properties: { title: { type: "string" } }, required: ["title"] },
};

function toolsProblem(plain: ModelReply, withTool: ModelReply | ModelFailure): string | null {
  if (!withTool.ok) return `${withTool.message} ${withTool.suggested_action}`;
  // With a chat template that has no place for tools, llama.cpp's server leaves them out and says nothing.
  const ignored = plain.usage !== null && withTool.usage?.input === plain.usage.input;
  return ignored ? `The server seems not to show tools to this model. ${USE_TEXT_TOOLS}` : null;
}

/** Asks the model for one word, and once more with a tool on offer if it is said to have native tool calls. */
export async function testConnection(settings: ModelSettings, key: string | null): Promise<ConnectionReport> {
  const model = remoteModel({ ...settings, timeout_s: Math.min(settings.timeout_s, 60) }, key);
  const ask = (tools: ModelTool[]): Promise<ModelReply | ModelFailure> =>
    model
      .complete({
        system: "Reply with one word.",
        messages: [{ role: "user", text: "Say ready." }],
        tools,
        maxOutputTokens: 16,
        signal: AbortSignal.timeout(TEST_TIMEOUT_S * 1000),
      })
      .catch(() => {
        const message = `The model did not finish one word in ${TEST_TIMEOUT_S} s.`;
        throw new Halt("G6_E_MODEL_UNREACHABLE", message, "Check the server, and try again.");
      });
  const began = performance.now();
  const reply = await ask([]);
  const ms = Math.round(performance.now() - began);
  if (!reply.ok) throw new Halt("G6_E_MODEL_UNREACHABLE", reply.message, reply.suggested_action);
  const tools_problem = settings.native_tools ? toolsProblem(reply, await ask([PROBE_TOOL])) : null;
  return { ms, usage_reported: reply.usage !== null, tools_problem };
}

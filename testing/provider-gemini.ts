// A stand-in for Gemini's own API, with the rules of Gemini 3.
import type { WireReply } from "./model-server.ts";
import { signatureOf } from "./provider-memory.ts";

interface Part {
  text?: string;
  thoughtSignature?: string;
  functionCall?: { name: string };
  functionResponse?: { name: string };
}

export interface GeminiBody {
  contents: { role: string; parts: Part[] }[];
  generationConfig?: { maxOutputTokens?: number; thinkingConfig?: { thinkingLevel?: string; thinkingBudget?: number } };
  tools?: { functionDeclarations: { name: string; parameters?: object }[] }[];
}

const SIGNATURE = signatureOf("gemini");

export function geminiFault({ contents, tools = [], generationConfig }: GeminiBody): string | null {
  const { thinkingLevel, thinkingBudget } = generationConfig?.thinkingConfig ?? {};
  if (thinkingLevel && thinkingBudget !== undefined) return "You can only set one of thinking budget and level.";
  for (const { name, parameters } of tools.flatMap((tool) => tool.functionDeclarations)) {
    if (!/^[A-Za-z_][\w.:-]{0,63}$/.test(name)) return "Invalid function name.";
    // Only parametersJsonSchema takes the whole of JSON Schema.
    if (/"(additionalProperties|\$schema|const)"/.test(JSON.stringify(parameters ?? {})))
      return "Invalid JSON payload received. Unknown name in parameters.";
  }
  if (contents.at(-1)?.role !== "user") return "Requests ending with a model turn are not supported.";
  let called: string[] = [];
  for (const { parts } of contents) {
    if (parts.length === 0) return "contents.parts must not be empty.";
    if (parts.some(({ thoughtSignature = SIGNATURE }) => thoughtSignature !== SIGNATURE))
      return "Corrupted thought signature.";
    if (String(parts.flatMap((part) => part.functionResponse?.name ?? [])) !== String(called))
      return "The function response parts must match the function call parts of the turn before.";
    const first = parts.find((part) => part.functionCall);
    if (first && !first.thoughtSignature) return "Function call is missing a thought_signature in functionCall parts.";
    called = parts.flatMap((part) => part.functionCall?.name ?? []);
  }
  return null;
}

/** The first call is signed, or else an empty last piece of text. Calls have no ids. A refusal blocks the prompt. */
export function geminiEvents({
  text = "",
  calls = [],
  finish = "STOP",
  refusal,
  thinking,
  rawUsage,
  usage,
}: WireReply): [body: (object | string)[], end: object[]] {
  const usageMetadata = rawUsage ?? {
    promptTokenCount: usage?.input ?? 100,
    candidatesTokenCount: usage?.output ?? 20,
  };
  if (refusal) return [[], [{ promptFeedback: { blockReason: "PROHIBITED_CONTENT" }, usageMetadata }]];
  const chunk = (parts: object[], more = {}): object => ({
    candidates: [{ content: { role: "model", parts }, ...more }],
  });
  // Arguments given as text go out as they are, so that a test can send a number too long for JavaScript.
  const called = calls.map(({ name, arguments: args }, index) =>
    JSON.stringify(
      chunk([{ functionCall: { name, args: "ARGS" }, thoughtSignature: index ? undefined : SIGNATURE }]),
    ).replace('"ARGS"', () => (typeof args === "string" ? args : JSON.stringify(args))),
  );
  const signed = thinking !== undefined && calls.length === 0 && { thoughtSignature: SIGNATURE };
  const end = { ...chunk([{ text: "", ...signed }], { finishReason: finish }), usageMetadata };
  return [[...(text ? [chunk([{ text }])] : []), ...called], [end]];
}

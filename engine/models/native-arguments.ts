import type { LanguageModelMiddleware } from "ai";
import { textFault } from "../core/json/faults.ts";
import type { ModelToolCall } from "./types.ts";

/** The SDK parses a call's arguments itself, and rounds their numbers. This reads them first, for one reply. */
export class NativeArguments {
  readonly #faulty = new Map<string, Pick<ModelToolCall, "arguments" | "fault">>();
  #faultInEvent: string | null = null;

  /** Keeps from the SDK the arguments that it would change, or overflow its stack on. */
  readonly middleware: LanguageModelMiddleware = {
    wrapStream: async ({ doStream }) => {
      const result = await doStream();
      const stream: typeof result.stream = result.stream.pipeThrough(
        new TransformStream({
          transform: (part, next) => {
            const fault = part.type === "tool-call" ? textFault(part.input) : null;
            if (part.type !== "tool-call" || fault === null) return next.enqueue(part);
            this.#faulty.set(part.toolCallId, { arguments: part.input, fault });
            next.enqueue({ ...part, input: "{}" });
          },
        }),
      );
      return { ...result, stream };
    },
  };

  /** On Anthropic's and Gemini's wires the arguments can come as part of an event, which is parsed before any middleware. */
  watchEvents(response: Response): Response {
    if (!response.ok || !response.body) return response;
    const decoder = new TextDecoder();
    let pending = "";
    const watcher = new TransformStream<Uint8Array, Uint8Array>({
      transform: (bytes, next) => {
        const lines = decoder.decode(bytes, { stream: true }).split(/[\r\n]/);
        lines[0] = pending + lines[0];
        pending = lines.pop() ?? "";
        for (const line of lines) if (/"(input|args)"/.test(line)) this.#faultInEvent ??= textFault(line);
        next.enqueue(bytes);
      },
    });
    return new Response(response.body.pipeThrough(watcher), response);
  }

  /** A call as the model made it, from what the SDK made of it. */
  restore(call: ModelToolCall): ModelToolCall {
    const inEvent = this.#faultInEvent !== null && { arguments: "", fault: this.#faultInEvent };
    return { ...call, ...(this.#faulty.get(call.id) ?? inEvent) };
  }
}

import { messageOf } from "../../core/halt.ts";
import { plural } from "../../core/plural.ts";
import { forward, ProviderFailure, wholeOf } from "./forward.ts";
import { countOf, type Json, objectOf, parseObject } from "./json.ts";
import { inputTokens, type TurnContext } from "./turn.ts";

/** Meters a request for embeddings as a model call with no reply. The texts and the vectors stay off the record. */
export async function embed(
  { incoming, upstream, overseer, reply, id }: TurnContext & { id: number },
  request: Json,
): Promise<void> {
  const asked = { api: "embeddings", model: upstream.model, input: inputTokens(request), wanted: 0 } as const;
  const { item } = await reply.waitFor(
    overseer.beginTurn(id, { ...asked, system: null, messages: [], takesNotes: false }),
  );
  const whole = await forward(incoming, upstream, JSON.stringify(request), reply.signal)
    .then((response) => wholeOf(response, upstream))
    .catch(async (error: unknown) => {
      const charged = !(error instanceof ProviderFailure) || error.charged;
      await overseer.endTurn(item, { failure: messageOf(error).toWellFormed(), charged, usage: null });
      throw error;
    });
  const { usage, data } = parseObject(whole.body.toString()) ?? {};
  const input = countOf(objectOf(usage).prompt_tokens ?? objectOf(usage).total_tokens);
  const text = plural(Array.isArray(data) ? data.length : 0, "embedding");
  await overseer.endTurn(item, {
    text,
    calls: [],
    cut_off: false,
    usage: input ? { input, output: 0 } : null,
  });
  reply.end(whole, "");
}

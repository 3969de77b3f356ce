// Anthropic's documented rules for prompt caching: https://platform.claude.com/docs/en/build-with-claude/prompt-caching
import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { startModelServer, type WireReply } from "./model-server.ts";
import { blocksOf, type WireBody } from "./provider-rules.ts";

/** The highest minimum of any Claude model. A shorter prefix is not cached, and no error says so. */
const SHORTEST_CACHED = 4096;
const MOST_BREAKPOINTS = 4;
/** Blocks, with the breakpoint's own. Anthropic's own API counts a run of calls or results as one; this is stricter. */
const LOOK_BACK = 20;
const TIMES_INPUT = { write: 1.25, read: 0.1 };

export const PRICE = {
  input_usd_per_million: 3,
  output_usd_per_million: 15,
  cache_read_usd_per_million: 0.3,
  cache_write_usd_per_million: 3.75,
};

export interface PromptBill {
  plain: number;
  read: number;
  written: number;
}

type Body = Pick<WireBody, "messages" | "tools"> & { system?: unknown };

/** Each prefix of a prompt, block by block, in the order tools, system, messages. A token is four characters. */
function prefixesOf({ tools = [], system, messages }: Body): { hash: string; tokens: number; marked: boolean }[] {
  const blocks: object[] = [
    ...tools,
    ...blocksOf(system),
    ...messages.flatMap(({ content, tool_calls = [], ...turn }) =>
      [...blocksOf(content), ...tool_calls].map((block) => ({ ...turn, ...block })),
    ),
  ];
  const hash = createHash("sha256");
  let tokens = 0;
  return blocks.map((block) => {
    const text = JSON.stringify({ ...block, cache_control: undefined });
    tokens += Math.ceil(text.length / 4);
    return { hash: hash.update(text).copy().digest("hex"), tokens, marked: "cache_control" in block };
  });
}

/** Entries never expire here, as when each turn comes within five minutes of the last. */
export class PromptCache {
  readonly #entries = new Set<string>();

  /** Null for a request that is refused. */
  bill(body: Body): PromptBill | null {
    const prefixes = prefixesOf(body);
    if (prefixes.filter(({ marked }) => marked).length > MOST_BREAKPOINTS) return null;
    const inReach = prefixes.filter((_, at) => prefixes.slice(at, at + LOOK_BACK).some(({ marked }) => marked));
    const read = inReach.findLast(({ hash }) => this.#entries.has(hash))?.tokens ?? 0;
    const kept = prefixes.filter(({ marked, tokens }) => marked && tokens >= SHORTEST_CACHED);
    for (const { hash } of kept) this.#entries.add(hash);
    const cached = kept.at(-1)?.tokens ?? 0;
    return { plain: (prefixes.at(-1)?.tokens ?? 0) - cached, read, written: cached - read };
  }
}

function usageOnWire(url: string, { plain, read, written }: PromptBill, output: number): object {
  if (url.endsWith("/messages"))
    return { input_tokens: plain, cache_read_input_tokens: read, cache_creation_input_tokens: written };
  const prompt_tokens_details = { cached_tokens: read, cache_write_tokens: written };
  return { prompt_tokens: plain + read + written, completion_tokens: output, prompt_tokens_details };
}

/** The scripted model, billed by those rules: on Anthropic's wire, or on the compatible one as OpenRouter does. */
export async function startBillingServer(script: WireReply[]) {
  const model = await startModelServer();
  const cache = new PromptCache();
  const bills: (PromptBill & { output: number })[] = [];
  const server = createServer(async (incoming, response) => {
    const { url = "" } = incoming;
    const body = (await json(incoming)) as Body;
    const bill = cache.bill(body);
    const reply = script[bills.length];
    if (bill && reply) {
      const output = Math.ceil(JSON.stringify(reply).length / 4);
      bills.push({ ...bill, output });
      model.replies.push({ ...reply, usage: { input: bill.plain, output }, rawUsage: usageOnWire(url, bill, output) });
    } else if (!bill) model.replies.push({ status: 400, text: "too many blocks have cache_control" });
    const answer = await fetch(new URL(url, model.url), { method: "POST", body: JSON.stringify(body) });
    response.writeHead(answer.status, { "content-type": answer.headers.get("content-type") ?? "" });
    response.end(await answer.text());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    requests: model.requests,
    bills,
    /** In US dollars. */
    charged(): number {
      const amounts = bills.map(
        ({ plain, read, written, output }) =>
          (plain + read * TIMES_INPUT.read + written * TIMES_INPUT.write) * PRICE.input_usd_per_million +
          output * PRICE.output_usd_per_million,
      );
      return amounts.reduce((sum, amount) => sum + amount, 0) / 1e6;
    },
    async close(): Promise<void> {
      server.close().closeAllConnections();
      await model.close();
    },
  };
}

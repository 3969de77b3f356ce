import { Halt } from "../../core/halt.ts";
import { estimateTokens } from "../../policy/budget/spend.ts";
import type { History } from "./history.ts";
import { type Json, objectsOf, stringOf, summed } from "./json.ts";
import type { CallVerdict, WireCall } from "./oversight.ts";
import { type News, readCall, type Transcript } from "./transcript.ts";
import { type Answered, inputTokens, type TurnContext, takeTurn } from "./turn.ts";
import type { Seen } from "./wires/wire.ts";

/** How often the model is asked again for one request, when all its calls were refused. */
const MOST_ASKED_AGAIN = 3;
const MOST_CALLS = 128;
const SECRET_FIELD = /^(authorization(_token)?|headers)$/;

export interface ExchangeContext extends TurnContext {
  id: number;
  history: History;
  transcript: Transcript;
}

type Refused = { call: WireCall; told: string };

/** One request of the program's: as many model calls as it takes to get a reply that the program may have. */
export class Exchange {
  readonly #context: ExchangeContext;
  readonly #request: Json;
  /** What came after the program's own items. */
  readonly #added: Json[] = [];
  readonly #refused: Refused[] = [];
  readonly #replies: Json[] = [];
  #noted = false;

  constructor(context: ExchangeContext, request: Json) {
    this.#context = context;
    this.#request = request;
  }

  async run(): Promise<void> {
    const { wire, overseer, history, transcript } = this.#context;
    const own = wire.items(this.#request);
    const seen = own.map(wire.see);
    const last = seen.at(-1)?.at(-1);
    let news: Omit<News, "results"> & Partial<News> = transcript.read(wire.system(this.#request), seen.flat());
    if (news.results?.length) void overseer.results(news.results);
    await this.#askForProviderTools();
    const stored = history.storedBefore(this.#request);
    const restored = history.restore(wire, own, seen);
    let before = stored?.owed.length ? [...stored.owed, ...restored] : restored;
    let known = stored?.tokens ?? 0;
    for (let from = 0; ; ) {
      const requestWith = (): Json =>
        before === own && this.#added.length === 0
          ? this.#request
          : wire.withItems(this.#request, [...before, ...this.#added.slice(from)]);
      const { answered, step } = await this.#ask(requestWith, known, news, last, stored?.id);
      const { body } = answered;
      const calls = wire.callsOf(body);
      const verdicts = await this.#decide(step, calls);
      const refused = calls.flatMap((call, at) =>
        verdicts[at]?.run === false ? { call, told: verdicts[at].told } : [],
      );
      const given = calls.map((call, at) => argumentsOf(call, verdicts[at]));
      // Providers refuse a conversation that holds arguments which are not JSON.
      const made = calls.map((call, at) => given[at] ?? (readCall(call).fault ? "{}" : call.arguments));
      const owed = wire.refusals(refused);
      this.#added.push(...wire.said(wire.withCalls(body, made), this.#request), ...owed);
      this.#refused.push(...refused);
      if (refused.length < calls.length || calls.length === 0 || wire.isCutOff(body))
        return this.#hand({ ...answered, body: wire.withCalls(body, given) }, last, owed);
      if (this.#replies.length > MOST_ASKED_AGAIN) {
        const message = `The model kept to calls that were refused, ${this.#replies.length} times in a row.`;
        void overseer.warn(`${message} The program was given an error.`);
        throw new Halt("G6_E_AGENT_GATE_BLOCKED", message, `The last was told: ${refused[0]?.told}`);
      }
      const messages = refused.map(
        ({ call, told }) => ({ role: "tool", call_id: call.id, name: call.name, text: told }) as const,
      );
      news = { system: null, messages };
      // A stored conversation has taken in all but the refusals.
      if (this.#request.conversation) [before, from, known] = [[], this.#added.length - owed.length, this.#size(body)];
    }
  }

  async #askForProviderTools(): Promise<void> {
    const { wire, overseer, reply, id, upstream } = this.#context;
    const tools = wire.providerTools({ ...this.#request, model: upstream.model }).map((tool, at) =>
      readCall({
        id: `provider-${id}-${at}`,
        name: stringOf(tool.name ?? tool.type),
        arguments: JSON.stringify(tool, (key, value) => (SECRET_FIELD.test(key) ? "[hidden]" : value)),
      }),
    );
    const refusal = tools.length > 0 ? await reply.waitFor(overseer.allowProviderTools(id, tools)) : null;
    if (refusal !== null) throw new Halt("G6_E_AGENT_GATE_BLOCKED", refusal, "Leave that tool out of the request.");
  }

  async #ask(
    requestWith: () => Json,
    storedTokens: number,
    { system, messages }: Omit<News, "results">,
    last: Seen | undefined,
    storedId: string | undefined,
  ): Promise<{ answered: Answered; step: number }> {
    const { wire, overseer, reply, upstream, id } = this.#context;
    const asked = {
      api: wire.api,
      model: upstream.model,
      input: inputTokens(requestWith()) + storedTokens,
      ...wire.room(this.#request, upstream.max_output_tokens),
      system,
      messages,
      // A conversation that ends with the model's own words is to be continued from just there.
      takesNotes: last?.role !== "assistant" || this.#added.length > 0,
    };
    reply.signal.throwIfAborted();
    const { item, step, cap, notes } = await reply.waitFor(overseer.beginTurn(id, asked));
    this.#noted ||= notes.length > 0;
    this.#added.push(...notes.map(wire.userItem));
    const follows = storedId && this.#request.previous_response_id ? { previous_response_id: storedId } : {};
    const request = { ...requestWith(), ...follows, ...(upstream.model && { model: upstream.model }) };
    const answered = await takeTurn(this.#context, item, wire.outgoing(request, cap, upstream));
    this.#replies.push(answered.body);
    return { answered, step };
  }

  async #decide(step: number, calls: WireCall[]): Promise<CallVerdict[]> {
    const { overseer, reply, id } = this.#context;
    reply.signal.throwIfAborted();
    if (calls.length > MOST_CALLS)
      return calls.map(() => ({ run: false, told: `A turn may make ${MOST_CALLS} calls.` }));
    return calls.length === 0 ? [] : reply.waitFor(overseer.decide(id, step, calls.map(readCall)));
  }

  #size(body: Json): number {
    const tokens = this.#context.wire.tokens(body.usage);
    return tokens ? tokens.input + tokens.output : estimateTokens(JSON.stringify([this.#request, this.#added]));
  }

  async #hand({ body, headers, streamed }: Answered, after: Seen | undefined, owed: Json[]): Promise<void> {
    const { wire, overseer, reply, history, transcript, splice, id } = this.#context;
    const calls = wire.callsOf(body);
    if (calls.length > 0) {
      await reply.whenConnected();
      await overseer.handOver(id);
    }
    transcript.expect(calls);
    if (this.#refused.length > 0 || this.#noted) {
      const shown = streamed ? this.#replies : [body];
      const said = shown.flatMap((each) => wire.said(each, {}));
      const text = said
        .flatMap(wire.see)
        .map((each) => each.text)
        .join("");
      const ids = shown.flatMap(({ output }) => objectsOf(output)).flatMap((item) => stringOf(item.id) || []);
      const words = this.#refused.map(({ call, told }) => `Your call of ${call.name} was not made. ${told}`).join("\n");
      history.remember({ after, given: { text, calls, ids }, items: this.#added, words });
    }
    if (wire.api === "responses")
      history.store(
        this.#request,
        this.#replies.map((each) => stringOf(each.id)),
        { owed, tokens: this.#size(body) },
      );
    const given = { ...body, usage: this.#replies.map(({ usage }) => usage).reduce(summed) };
    if (splice && streamed) reply.end(null, splice.finish(given).map(wire.frame).join("") + wire.lastFrame);
    else {
      const unstreamed = wire.error("G6_E_MODEL_NO_ANSWER", "The provider did not stream its reply.");
      reply.end({ status: 200, headers, body: JSON.stringify(given) }, wire.frame(unstreamed));
    }
  }
}

function argumentsOf(call: WireCall, verdict: CallVerdict | undefined): string | null {
  if (!verdict?.run) return null;
  return verdict.edited ? JSON.stringify(verdict.edited) : call.arguments;
}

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

/** A reply whose calls have been decided. Its `body` has only those that may be made. */
interface Decided extends Answered {
  refused: Refused[];
  /** The items that tell the model of those, and of a person's edits. */
  owed: Json[];
  edits: Json[];
}

/** One request of the program's: as many model calls as it takes to get a reply that the program may have. */
export class Exchange {
  readonly #context: ExchangeContext;
  /** As the provider is to get it next. */
  #request: Json;
  /** What the provider holds of the conversation already. */
  #storedTokens = 0;
  /** The program's last message, and all that has come after it. */
  #last: Seen | undefined;
  readonly #added: Json[] = [];
  #noted = false;
  readonly #replies: Decided[] = [];

  constructor(context: ExchangeContext, request: Json) {
    this.#context = context;
    const { model } = context.upstream;
    this.#request = model ? { ...request, model } : request;
  }

  async run(): Promise<void> {
    const { wire, overseer } = this.#context;
    let news = this.#takeUp();
    await this.#askForProviderTools();
    for (;;) {
      const decided = await this.#decide(await this.#ask(news));
      const { body, refused } = decided;
      this.#replies.push(decided);
      if (refused.length === 0 || wire.callsOf(body).length > 0 || wire.isCutOff(body)) return this.#hand(decided);
      if (this.#replies.length > MOST_ASKED_AGAIN) {
        const message = `The model kept to calls that were refused, ${this.#replies.length} times in a row.`;
        void overseer.warn(`${message} The program was given an error.`);
        throw new Halt("G6_E_AGENT_GATE_BLOCKED", message, `The last was told: ${refused[0]?.told}`);
      }
      const told = refused.map(
        ({ call, told: text }) => ({ role: "tool", call_id: call.id, name: call.name, text }) as const,
      );
      news = { system: null, messages: told };
    }
  }

  /** Reports the results that the request brings, and gives the model back what the program never saw. */
  #takeUp(): Omit<News, "results"> {
    const { wire, overseer, history, transcript } = this.#context;
    const own = wire.items(this.#request);
    const seen = own.map(wire.see);
    this.#last = seen.at(-1)?.at(-1);
    const { results, ...news } = transcript.read(wire.system(this.#request), seen.flat());
    if (results.length > 0) void overseer.results(results);
    const before = wire.stored?.before(this.#request);
    const {
      id,
      owed = [],
      edits = [],
      tokens = 0,
    } = history.stored.get(before?.reply || before?.conversation || "") ?? {};
    const restored = history.restore(wire, own, seen);
    if (restored !== own || owed.length + edits.length > 0)
      this.#request = wire.withItems(this.#request, [...owed, ...restored, ...edits]);
    if (wire.stored && before?.reply && id) this.#request = wire.stored.after(this.#request, id);
    this.#storedTokens = tokens;
    return news;
  }

  #add(items: Json[]): void {
    const { wire } = this.#context;
    if (items.length > 0) this.#request = wire.withItems(this.#request, [...wire.items(this.#request), ...items]);
    this.#added.push(...items);
  }

  async #askForProviderTools(): Promise<void> {
    const { wire, overseer, reply, id } = this.#context;
    const tools = wire.providerTools(this.#request).map((tool, at) =>
      readCall({
        id: `provider-${id}-${at}`,
        name: stringOf(tool.name ?? tool.type),
        arguments: JSON.stringify(tool, (key, value) => (SECRET_FIELD.test(key) ? "[hidden]" : value)),
      }),
    );
    const refusal = tools.length > 0 ? await reply.waitFor(overseer.allowProviderTools(id, tools)) : null;
    if (refusal !== null) throw new Halt("G6_E_AGENT_GATE_BLOCKED", refusal, "Leave that tool out of the request.");
  }

  async #ask(news: Omit<News, "results">): Promise<Answered & { step: number }> {
    const { wire, overseer, reply, upstream, id } = this.#context;
    reply.signal.throwIfAborted();
    const admitted = overseer.beginTurn(id, {
      ...news,
      ...wire.room(this.#request, upstream.max_output_tokens),
      api: wire.api,
      model: upstream.model,
      input: inputTokens(this.#request) + this.#storedTokens,
      // A conversation that ends with the model's own words is to be continued from just there.
      takesNotes: this.#last?.role !== "assistant" || this.#added.length > 0,
    });
    const { item, step, cap, notes } = await reply.waitFor(admitted);
    this.#noted ||= notes.length > 0;
    this.#add(notes.map(wire.userItem));
    return { ...(await takeTurn(this.#context, item, wire.outgoing(this.#request, cap, upstream))), step };
  }

  async #decide({ step, ...answered }: Answered & { step: number }): Promise<Decided> {
    const { wire } = this.#context;
    const { body } = answered;
    const calls = wire.callsOf(body);
    const verdicts = await this.#verdictsOn(step, calls);
    const given = calls.map((call, at) => argumentsOf(call, verdicts[at]));
    const refused = calls.flatMap((call, at) => (verdicts[at]?.run === false ? { call, told: verdicts[at].told } : []));
    const owed = wire.refusals(refused);
    const edits = calls.flatMap(({ name, arguments: args }, at): Json[] =>
      given[at] && given[at] !== args
        ? [wire.userItem(`A person changed the arguments of ${name} to ${given[at]}.`)]
        : [],
    );
    // Providers refuse a conversation that holds arguments which are not JSON.
    const made = calls.map((call, at) => given[at] ?? (readCall(call).fault ? "{}" : call.arguments));
    this.#add([...wire.said(wire.withCalls(body, made), this.#request), ...owed]);
    if (wire.stored?.before(this.#request).conversation) {
      // It has taken in all but the refusals.
      this.#storedTokens = this.#size(body);
      this.#request = wire.withItems(this.#request, owed);
    }
    return { ...answered, body: wire.withCalls(body, given), refused, owed, edits };
  }

  async #verdictsOn(step: number, calls: WireCall[]): Promise<CallVerdict[]> {
    const { overseer, reply, id } = this.#context;
    reply.signal.throwIfAborted();
    if (calls.length > MOST_CALLS)
      return calls.map(() => ({ run: false, told: `A turn may make ${MOST_CALLS} calls.` }));
    return calls.length === 0 ? [] : reply.waitFor(overseer.decide(id, step, calls.map(readCall)));
  }

  #size(body: Json): number {
    const tokens = this.#context.wire.tokens(body.usage);
    return tokens ? tokens.input + tokens.output : this.#storedTokens + estimateTokens(JSON.stringify(this.#request));
  }

  async #hand(decided: Decided): Promise<void> {
    const { wire, overseer, reply, transcript, splice, id } = this.#context;
    const { body, headers, streamed } = decided;
    const calls = wire.callsOf(body);
    if (calls.length > 0) {
      await reply.whenConnected();
      await overseer.handOver(id);
    }
    transcript.expect(calls);
    this.#remember(decided, calls);
    const given = { ...body, usage: this.#replies.map((each) => each.body.usage).reduce(summed) };
    if (splice && streamed) reply.end(null, splice.finish(given).map(wire.frame).join("") + wire.lastFrame);
    else {
      const unstreamed = wire.error("G6_E_MODEL_NO_ANSWER", "The provider did not stream its reply.");
      reply.end({ status: 200, headers, body: JSON.stringify(given) }, wire.frame(unstreamed));
    }
  }

  #remember({ body, streamed, owed, edits }: Decided, calls: WireCall[]): void {
    const { wire, history } = this.#context;
    const bodies = this.#replies.map((each) => each.body);
    const refused = this.#replies.flatMap((each) => each.refused);
    const shown = streamed ? bodies : [body];
    const seen = shown.flatMap((each) => wire.said(each, {})).flatMap(wire.see);
    const ids = shown.flatMap(({ output }) => objectsOf(output)).flatMap((item) => stringOf(item.id) || []);
    const given = { text: seen.map(({ text }) => text).join(""), calls, ids };
    const words = refused.map(({ call, told }) => `Your call of ${call.name} was not made. ${told}`).join("\n");
    history.remember({ after: this.#last, given, items: this.#added, words }, refused.length === 0 && !this.#noted);
    if (!wire.stored) return;
    // A stream has the id of the first reply, and a whole one that of the last.
    const stored = { id: stringOf(body.id), owed, edits, tokens: this.#size(body) };
    for (const key of [...bodies.map(({ id }) => stringOf(id)), wire.stored.before(this.#request).conversation])
      if (key) history.stored.set(key, stored);
  }
}

function argumentsOf(call: WireCall, verdict: CallVerdict | undefined): string | null {
  if (!verdict?.run) return null;
  return verdict.edited ? JSON.stringify(verdict.edited) : call.arguments;
}

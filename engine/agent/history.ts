import { withoutBoundThinking } from "../models/bound-thinking.ts";
import { PICTURE_LIMITS, tokensOfPictures } from "../models/pictures.ts";
import type { Message, ModelPicture } from "../models/types.ts";
import { estimateTokens } from "../policy/budget/spend.ts";

/** Room for a chat template's own tokens. */
const MESSAGE_TOKENS = 8;
/** A cut result keeps at least this much, which is enough to tell how the call went. */
const STUB_CHARS = 300;
const PICTURE_DROPPED = "\n[A picture of this result was dropped to fit your context.]";
const GO_ON = "Go on with the task from there.";

/** `kept` is the task or a person's note, which is never shortened. A `result` is the first thing to be. */
export type Part = "kept" | "result" | "other";

interface Entry {
  message: Message;
  part: Part;
  tokens: number;
}

const sum = (entries: readonly Entry[]): number => entries.reduce((total, { tokens }) => total + tokens, 0);

export const messageTokens = (text: string): number => MESSAGE_TOKENS + estimateTokens(text);

function inWords(message: Message): string {
  const calls = message.role === "assistant" ? (message.tool_calls ?? []) : [];
  return [message.text, ...calls.map((call) => `Called ${call.name} ${JSON.stringify(call.arguments)}`)].join("\n");
}

const picturesIn = (message: Message): ModelPicture[] => (message.role === "assistant" ? [] : (message.pictures ?? []));

function having(pictures: ModelPicture[], message: Message): Message {
  if (message.role === "assistant") return message;
  const { pictures: _former, ...bare } = message;
  return pictures.length > 0 ? { ...bare, pictures } : bare;
}

function entry(message: Message, part: Part, hiddenTokens = 0): Entry {
  const forPictures = tokensOfPictures(picturesIn(message));
  return { message, part, tokens: messageTokens(inWords(message)) + forPictures + hiddenTokens };
}

/** Keeps the start and the end of a text, within about this many estimated tokens. */
export function cutTo(text: string, tokens: number): string {
  const keep = Math.max(STUB_CHARS, Math.floor((text.length * tokens) / estimateTokens(text)));
  const mark = `\n[${text.length - keep} characters cut to fit your context]\n`;
  if (!(text.length > keep + mark.length * 2)) return text;
  return (text.slice(0, Math.ceil(keep / 2)) + mark + text.slice(-Math.floor(keep / 2))).toWellFormed();
}

/** Some chat templates refuse two user messages in a row. */
function joined(entries: readonly Entry[]): Message[] {
  const messages: Message[] = [];
  for (const { message } of entries) {
    const last = messages.at(-1);
    if (last?.role === "user" && message.role === "user")
      messages[messages.length - 1] = having([last, message].flatMap(picturesIn), {
        role: "user",
        text: `${last.text}\n\n${message.text}`,
      });
    else messages.push(message);
  }
  return messages;
}

/** The messages of a conversation, and the ways to make them shorter. All its token counts are estimates. */
export class History {
  #entries: Entry[] = [];
  /** How many entries, at the end, are not on record yet. */
  #unrecorded = 0;

  get tokens(): number {
    return sum(this.#entries);
  }

  get keptTokens(): number {
    return sum(this.#entries.filter(({ part }) => part === "kept"));
  }

  add(message: Message, part: Part): void {
    this.#entries.push(entry(message, part));
    this.#unrecorded += 1;
  }

  /** `hiddenTokens` is the reasoning that goes back with the reply. */
  addReply(message: Message, hiddenTokens: number): void {
    this.#entries.push(entry(message, "other", hiddenTokens));
  }

  messages(): Message[] {
    return joined(this.#entries);
  }

  /** What was added since the last model call. Pictures are on record with their results, or by an input's digest. */
  takeUnrecorded(): Message[] {
    const added = this.#entries.slice(this.#entries.length - this.#unrecorded);
    this.#unrecorded = 0;
    return joined(added).map((message) => having([], message));
  }

  get latestPictureTokens(): number {
    const results = this.#entries.slice(this.#latest()).filter(({ part }) => part === "result");
    return tokensOfPictures(results.flatMap(({ message }) => picturesIn(message)));
  }

  /** Whether there are more pictures than one request may have. */
  get hasTooManyPictures(): boolean {
    const pictures = this.#entries.flatMap(({ message }) => picturesIn(message));
    const bytes = pictures.reduce((total, { base64 }) => total + base64.length * 0.75, 0);
    return pictures.length > PICTURE_LIMITS.inRequest || bytes > PICTURE_LIMITS.bytesInRequest;
  }

  /** Drops the pictures of results, oldest first, for as long as `must` holds. Returns how many it dropped. */
  dropPictures(which: "older" | "any", must: () => boolean): number {
    let count = 0;
    for (const result of this.#entries.slice(0, which === "older" ? this.#latest() : undefined))
      for (; result.part === "result" && picturesIn(result.message).length > 0 && must(); count++) {
        const { message } = result;
        const text = message.text.endsWith(PICTURE_DROPPED) ? message.text : message.text + PICTURE_DROPPED;
        Object.assign(result, entry(having(picturesIn(message).slice(1), { ...message, text }), "result"));
      }
    if (count > 0) this.#unbind();
    return count;
  }

  /** Cuts the results before the latest reply to stubs, oldest first, down to `target`. Returns how many it cut. */
  cutOldResults(target: number): number {
    let excess = this.tokens - target;
    let count = 0;
    for (const old of this.#entries.slice(0, this.#latest())) {
      const saved = excess > 0 && old.part === "result" ? this.#cut(old, 0) : 0;
      excess -= saved;
      count += Math.sign(saved);
    }
    if (count > 0) this.#unbind();
    return count;
  }

  /** Shares `room` between the results of the latest reply; short ones stay whole. Returns how many it cut. */
  cutLatestResults(room: number): number {
    const results = this.#entries.slice(this.#latest()).filter(({ part }) => part === "result");
    let left = room;
    let count = 0;
    for (const [index, result] of results.sort((a, b) => a.tokens - b.tokens).entries()) {
      count += Math.sign(this.#cut(result, left / (results.length - index)));
      left -= result.tokens;
    }
    return count;
  }

  /** The turns that a summary would stand for: all but the latest, and that too if it takes over `room`. */
  older(room: number): { text: string; tokens: number; replaceBy(summary: string): void } {
    const first = this.#entries.findIndex(({ message }) => message.role === "assistant");
    const tail = this.#entries.slice(this.#latest()).filter(({ part }) => part !== "kept");
    const end = sum(tail) > room ? this.#entries.length : this.#latest();
    const range = first < 0 ? [] : this.#entries.slice(first, end);
    const turns = range.filter(({ part }) => part !== "kept");
    const speaker = { assistant: "Agent", tool: "Result", user: "Result" };
    return {
      text: turns.map(({ message }) => `${speaker[message.role]}: ${inWords(message).trim()}`).join("\n\n"),
      tokens: sum(turns),
      replaceBy: (summary) => {
        // As the model's own words: what a tool wrote must not come back with the authority of the task.
        const standIn = [
          entry({ role: "assistant", text: `Summary of my work so far:\n${summary}` }, "other"),
          entry({ role: "user", text: GO_ON }, "other"),
          ...range.filter(({ part }) => part === "kept"),
        ];
        const rest = this.#entries.slice(end);
        this.#entries = [...this.#entries.slice(0, first), ...standIn, ...rest];
        this.#unrecorded = Math.min(this.#unrecorded, rest.length);
        this.#unbind();
      },
    };
  }

  /** Where the latest reply stands. */
  #latest(): number {
    return Math.max(
      0,
      this.#entries.findLastIndex(({ message }) => message.role === "assistant"),
    );
  }

  /** Returns the tokens saved. */
  #cut(result: Entry, tokens: number): number {
    const before = result.tokens;
    const forText = Math.max(0, tokens - tokensOfPictures(picturesIn(result.message)));
    Object.assign(result, entry({ ...result.message, text: cutTo(result.message.text, forText) }, "result"));
    return Math.max(0, before - result.tokens);
  }

  #unbind(): void {
    for (const each of this.#entries) each.message = withoutBoundThinking(each.message);
  }
}

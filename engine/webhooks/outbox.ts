import { setTimeout as sleep } from "node:timers/promises";
import type { WebhookSettings } from "../settings/schema.ts";
import { type News, summed } from "./news.ts";
import { type PostFailure, post } from "./post.ts";

const RETRY_MS = [1000, 10_000, 60_000];
/** Slack allows a message a second, and short bursts. */
const MOST_APART = 5;

export interface Closing {
  /** The process wants to end, so only a server that has answered is tried again. */
  begun: AbortSignal;
  /** It will wait no longer. */
  over: AbortSignal;
}

/** One address's messages, sent in order. A slow address holds up no other. */
export class Outbox {
  webhook: WebhookSettings;
  /** Resolves when nothing is left to send. */
  emptied: Promise<void> = Promise.resolve();
  readonly #queue: News[] = [];
  readonly #closing: Closing;
  readonly #onSent: (failure: PostFailure | null) => Promise<void>;

  constructor(webhook: WebhookSettings, closing: Closing, onSent: (failure: PostFailure | null) => Promise<void>) {
    this.webhook = webhook;
    this.#closing = closing;
    this.#onSent = onSent;
  }

  add(news: News): void {
    this.#queue.push(news);
    this.emptied = this.emptied.then(() => this.#sendNext());
  }

  async #sendNext(): Promise<void> {
    const news = this.#queue.length > MOST_APART ? summed(this.#queue.splice(0)) : this.#queue.shift();
    if (!news) return;
    const { begun, over } = this.#closing;
    let failure = await post(this.webhook, news, over);
    for (const ms of RETRY_MS) {
      if (!failure?.mayPass || (begun.aborted && !failure.answered)) break;
      await sleep(ms, null, { signal: begun.aborted ? over : begun }).catch(() => {});
      if (!over.aborted) failure = await post(this.webhook, news, over);
    }
    await this.#onSent(failure);
  }
}

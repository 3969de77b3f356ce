import { setImmediate as nextTurn } from "node:timers/promises";
import { z } from "zod";
import { loadDocument } from "../core/document/index.ts";
import { refusalOf } from "../core/halt.ts";
import type { NewEvent, RunEvent } from "../ledger/events.ts";
import { NO_CALLS } from "../ledger/folds/calls.ts";
import { HOST_GONE } from "../ledger/folds/wording.ts";
import type { RunSummary } from "../ledger/ledger.ts";
import type { CurrentSettings } from "../settings/current.ts";
import { WebhookSettings } from "../settings/schema.ts";
import { settingsPath } from "../settings/store.ts";
import { noteDelivery } from "./deliveries.ts";
import { endNews, type News, refusalNews } from "./news.ts";
import { Outbox } from "./outbox.ts";
import { RunWatch } from "./run-watch.ts";

/** The longest that a process which is done waits for its last messages. */
const LAST_WAIT_MS = 3000;

const WebhooksAlone = z.looseObject({ webhooks: z.array(WebhookSettings) });

/** Tells a person of the runs that this process executes. Each run has one such process, and so is told of once. */
export class Webhooks {
  readonly #settings: CurrentSettings;
  readonly #warn: ((words: string) => void) | undefined;
  readonly #watches = new Map<string, RunWatch>();
  readonly #outboxes = new Map<string, Outbox>();
  readonly #closing = new AbortController();
  readonly #over = new AbortController();
  #handedOut: Promise<void> = Promise.resolve();

  constructor(settings: CurrentSettings, warn?: (words: string) => void) {
    this.#settings = settings;
    this.#warn = warn;
  }

  hear(event: NewEvent): void {
    const { run_id } = event;
    if (event.kind === "run_started") {
      const { title, source, model } = event;
      const run = { run_id, title, source, scripted: model?.scripted ?? false, calls: NO_CALLS };
      this.#watches.set(run_id, new RunWatch(run, (news) => this.#tell(news)));
    }
    this.#watches.get(run_id)?.hear(event);
    if (event.kind === "run_finished") this.#watches.delete(run_id);
  }

  /** For a live run that was never put on record. */
  refused(title: string, error: unknown): void {
    this.#tell(refusalNews(title, refusalOf(error)));
  }

  /** A process that dies cannot say so. The app, which follows the ledger, says it instead. */
  hearOfCrashes(events: readonly RunEvent[], runs: readonly RunSummary[]): void {
    for (const event of events) {
      if (event.kind !== "run_finished" || event.message !== HOST_GONE) continue;
      const run = runs.find(({ run_id }) => run_id === event.run_id);
      const news = run && endNews(run, event);
      if (news) this.#tell(news);
    }
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#handedOut;
    const timer = setTimeout(() => this.#over.abort(), LAST_WAIT_MS);
    await Promise.all([...this.#outboxes.values()].map(({ emptied }) => emptied));
    clearTimeout(timer);
  }

  /** Not in this turn, in which a kill may be under way. */
  #tell(news: News): void {
    this.#handedOut = this.#handedOut.then(async () => {
      await nextTurn();
      for (const webhook of this.#webhooks()) this.#outboxOf(webhook).add(news);
    });
  }

  #webhooks(): WebhookSettings[] {
    try {
      return this.#settings.read().settings.webhooks ?? [];
    } catch {
      // A fault elsewhere in settings stops every run, which is just what a person wants to hear of.
      const read = loadDocument(settingsPath(this.#settings.home), WebhooksAlone);
      return read.ok ? read.value.webhooks : [];
    }
  }

  #outboxOf(webhook: WebhookSettings): Outbox {
    const closing = { begun: this.#closing.signal, over: this.#over.signal };
    const outbox: Outbox =
      this.#outboxes.get(webhook.url) ??
      new Outbox(webhook, closing, async (failure) => {
        const { name, url } = outbox.webhook;
        if (failure) this.#warn?.(`${name ? `The webhook ${name}` : "A webhook"} was not told. ${failure.why}`);
        await noteDelivery(this.#settings.home, url, failure?.why ?? null);
      });
    outbox.webhook = webhook;
    this.#outboxes.set(webhook.url, outbox);
    return outbox;
  }
}

import type { NewEvent } from "../ledger/events.ts";
import { countCalls } from "../ledger/folds/calls.ts";
import type { ApprovalRequest } from "../policy/approvals/requests.ts";
import { endNews, type News, type ToldRun, waitingNews } from "./news.ts";

/** Requests that open together make one message, and one that is answered at once makes none. */
const GATHER_MS = 1000;
/** While earlier requests still wait, each message about new ones comes after a longer silence. */
const SILENCES_MS = [60_000, 300_000, 1_800_000];
const MOST_KEPT = 1000;

/** Turns one run's events into a few messages. */
export class RunWatch {
  readonly #run: ToldRun;
  readonly #tell: (news: News) => void;
  readonly #waiting = new Map<string, ApprovalRequest>();
  readonly #untold = new Set<string>();
  readonly #unanswered: ApprovalRequest[] = [];
  /** Messages since the last moment at which nothing waited. */
  #told = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(run: ToldRun, tell: (news: News) => void) {
    this.#run = run;
    this.#tell = tell;
  }

  hear(event: NewEvent): void {
    this.#run.calls = countCalls(this.#run.calls, event);
    // A step waits because a person has paused the run, and they know that.
    if (event.kind === "request_opened" && event.request.kind !== "step") {
      this.#waiting.set(event.request.request_id, event.request);
      this.#untold.add(event.request.request_id);
      const delay = [GATHER_MS, ...SILENCES_MS][Math.min(this.#told, SILENCES_MS.length)];
      this.#timer ??= setTimeout(() => this.#tellWaiting(), delay).unref();
    } else if (event.kind === "request_closed") {
      const request = this.#waiting.get(event.request_id);
      const { outcome } = event.resolution;
      if (request && outcome !== "answered" && outcome !== "voided" && this.#unanswered.length < MOST_KEPT)
        this.#unanswered.push(request);
      this.#waiting.delete(event.request_id);
      this.#untold.delete(event.request_id);
      if (this.#waiting.size === 0) this.#reset();
    } else if (event.kind === "run_finished") {
      this.#reset();
      const news = endNews(this.#run, event, [...this.#unanswered, ...this.#waiting.values()]);
      if (news) this.#tell(news);
    }
  }

  #tellWaiting(): void {
    this.#timer = undefined;
    if (this.#untold.size === 0) return;
    this.#untold.clear();
    this.#told += 1;
    this.#tell(waitingNews(this.#run, [...this.#waiting.values()]));
  }

  #reset(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#told = 0;
  }
}

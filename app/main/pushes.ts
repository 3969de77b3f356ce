import type { RunEvent, StreamChunk } from "../../engine/ledger/events.ts";
import type { RunSummary } from "../../engine/ledger/ledger.ts";
import { PUSH_CHANNEL } from "../shared/channels.ts";
import type { AppState, Push } from "../shared/ipc.ts";
import type { MainWindow } from "./window.ts";

const FRAME_MS = 16;

/** What main tells the page, at most once a frame. A page that has just loaded reads the rest from the ledger. */
export class Pushes {
  readonly #window: MainWindow;
  readonly #state: () => AppState;
  #listening = false;
  #held: Push[] = [];
  #events: RunEvent[] = [];
  #chunks: StreamChunk[] = [];
  readonly #runs = new Map<string, RunSummary>();
  #sentState = "";
  #timer: NodeJS.Timeout | null = null;

  constructor(window: MainWindow, state: () => AppState) {
    this.#window = window;
    this.#state = state;
    window.browser?.webContents.on("did-navigate", () => {
      this.#listening = false;
    });
  }

  pageIsListening(): void {
    this.#listening = true;
    this.#sentState = "";
    this.soon();
  }

  /** Queues a push until a page has loaded and is listening. */
  send(push: Push): void {
    this.#held.push(push);
    this.soon();
  }

  events(events: RunEvent[], runs: RunSummary[]): void {
    if (!this.#listening) return;
    // run_started holds the plan, which may be megabytes. The page asks for it when it shows that run.
    this.#events.push(...events.filter(({ kind }) => kind !== "run_started"));
    for (const run of runs) this.#runs.set(run.run_id, run);
    this.soon();
  }

  chunk(chunk: StreamChunk): void {
    if (!this.#listening) return;
    const last = this.#chunks.at(-1);
    if (last?.run_id === chunk.run_id && last.item === chunk.item) last.text += chunk.text;
    else this.#chunks.push({ ...chunk });
    this.soon();
  }

  soon(): void {
    this.#timer ??= setTimeout(() => this.#flush(), FRAME_MS);
  }

  #flush(): void {
    this.#timer = null;
    const contents = this.#window.browser?.webContents;
    const [events, chunks, runs] = [this.#events.splice(0), this.#chunks.splice(0), [...this.#runs.values()]];
    this.#runs.clear();
    if (!contents || !this.#listening || contents.isCrashed()) return;
    const pushes = this.#held.splice(0);
    if (events.length + chunks.length + runs.length > 0) pushes.unshift({ type: "events", events, chunks, runs });
    const state = this.#state();
    // A request never changes, and may hold a large diff, so only its id is compared.
    const fingerprint = JSON.stringify({ ...state, requests: state.requests.map(({ request_id }) => request_id) });
    if (fingerprint !== this.#sentState) pushes.unshift({ type: "state", state });
    this.#sentState = fingerprint;
    for (const push of pushes) contents.send(PUSH_CHANNEL, push);
  }
}

import type { RunEvent, StreamChunk } from "../../engine/ledger/events.ts";
import type { RunSummary } from "../../engine/ledger/ledger.ts";
import { PUSH_CHANNEL } from "../shared/channels.ts";
import type { AppState, Push } from "../shared/ipc.ts";
import type { MainWindow } from "./window.ts";

const FRAME_MS = 16;
/** Nobody can read along with a batch, and drawing every frame would take a core from its items. */
const BATCH_MS = 200;

/** The page shows only a run's latest reading of the controls, so those that items made before it are dropped. */
function withoutStaleReadings(events: RunEvent[]): RunEvent[] {
  const isReading = ({ kind, batch_item }: RunEvent): boolean => kind === "controls_read" && batch_item !== undefined;
  const latest = new Map(events.filter(isReading).map((event) => [event.run_id, event]));
  return events.filter((event) => !isReading(event) || latest.get(event.run_id) === event);
}

/** What main tells the page, at most once a frame. A page that has just loaded reads the rest from the ledger. */
export class Pushes {
  readonly #window: MainWindow;
  readonly #state: () => AppState;
  #listening = false;
  #held: Push[] = [];
  #events: RunEvent[] = [];
  readonly #chunks = new Map<string, StreamChunk>();
  /** The runs that have items at work. */
  readonly #inBatch = new Set<string>();
  readonly #runs = new Map<string, RunSummary>();
  #sentState = "";
  #timer: NodeJS.Timeout | undefined;
  #due = Infinity;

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
    // It reads a batch's items a page at a time.
    this.#events.push(...events.filter(({ kind }) => kind !== "run_started" && kind !== "items_listed"));
    for (const run of runs) {
      const { run_id, batch, finished_at } = run;
      this.#runs.set(run_id, run);
      if (batch && finished_at === null && batch.done + batch.failed + batch.skipped < batch.total)
        this.#inBatch.add(run_id);
      else this.#inBatch.delete(run_id);
    }
    this.soon(events.every(({ run_id }) => this.#inBatch.has(run_id)) ? BATCH_MS : FRAME_MS);
  }

  chunk(chunk: StreamChunk): void {
    if (!this.#listening) return;
    const key = `${chunk.run_id} ${chunk.item}`;
    this.#chunks.set(key, { ...chunk, text: (this.#chunks.get(key)?.text ?? "") + chunk.text });
    this.soon(this.#inBatch.has(chunk.run_id) ? BATCH_MS : FRAME_MS);
  }

  soon(ms = FRAME_MS): void {
    const due = performance.now() + ms;
    if (due >= this.#due) return;
    this.#due = due;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#flush(), ms);
  }

  #flush(): void {
    this.#due = Infinity;
    const contents = this.#window.browser?.webContents;
    const events = withoutStaleReadings(this.#events.splice(0));
    const [chunks, runs] = [[...this.#chunks.values()], [...this.#runs.values()]];
    this.#chunks.clear();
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

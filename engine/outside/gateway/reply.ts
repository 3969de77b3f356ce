import type { ServerResponse } from "node:http";
import { type Deferred, deferred } from "../../core/deferred.ts";

/** SDKs pause for up to 8 s before they retry. */
const RETRY_WITHIN_MS = 10_000;
const KEEP_ALIVE_MS = 500;
/** A reply that is kept alive has lost its status and headers, so one that has not begun waits this long first. */
const PAD_AFTER_MS = { stream: 2000, whole: 20_000 };

type Headers = Record<string, string>;

export interface Whole {
  status: number;
  headers: Headers;
  body: string | Uint8Array;
}

export const JSON_TYPE = { "content-type": "application/json" };
const STREAM_TYPE = { "content-type": "text/event-stream", "cache-control": "no-cache" };

/** The reply to one request of the program's. It outlives a connection, so that an SDK's retry can take it over. */
export class Reply {
  readonly #streams: boolean;
  readonly #over = new AbortController();
  /** Aborts when the reply is sent, or the program has hung up for good. */
  readonly signal: AbortSignal = this.#over.signal;
  #response: ServerResponse | null = null;
  #connected: Deferred<void> = deferred();
  #padsFrom = 0;
  #givingUp: NodeJS.Timeout | undefined;
  #headers: Headers = {};
  readonly #frames: string[] = [];
  #ending: { whole: Whole | null; frame: string } | null = null;
  #waits = false;

  constructor(response: ServerResponse, streams: boolean) {
    this.#streams = streams;
    this.#padsFrom = performance.now() + PAD_AFTER_MS[streams ? "stream" : "whole"];
    this.#attach(response);
  }

  /** Whether an identical request is this one's retry. */
  get isLeft(): boolean {
    return this.#response === null && !this.signal.aborted;
  }

  join(retry: ServerResponse): void {
    // This SDK is known to be impatient.
    this.#padsFrom = 0;
    this.#attach(retry);
    if (this.#ending?.whole && this.#ending.whole.status >= 400) this.#frames.length = 0;
    if (this.#frames.length > 0) this.#write(this.#frames.join(""));
    this.#end();
  }

  /** Keeps the connection alive while Holdpoint is the one that takes its time. */
  async waitFor<T>(wait: Promise<T>): Promise<T> {
    const keepAlive = (): void => {
      // A stream may hold comments, and JSON may start with blank lines.
      if (this.#response?.headersSent || performance.now() >= this.#padsFrom)
        this.#write(this.#streams ? ": waiting\n\n" : "\n");
    };
    const timer = setInterval(keepAlive, KEEP_ALIVE_MS);
    this.#waits = true;
    try {
      return await wait;
    } finally {
      clearInterval(timer);
      this.#waits = false;
    }
  }

  /** Resolves while someone is there to read the reply. */
  async whenConnected(): Promise<void> {
    await this.#connected.promise;
    this.signal.throwIfAborted();
  }

  stream(frames: string, headers: Headers): void {
    this.#headers = headers;
    this.#frames.push(frames);
    this.#write(frames);
  }

  /** `whole` is for a reply that has not begun, and `frame` ends a stream that has. */
  end(whole: Whole | null, frame: string): void {
    this.#ending = { whole, frame };
    this.#end();
  }

  #attach(response: ServerResponse): void {
    clearTimeout(this.#givingUp);
    this.#response = response;
    this.#connected.resolve();
    response.once("close", () => this.#response === response && this.#leave());
  }

  #leave(): void {
    this.#response = null;
    if (this.signal.aborted) return;
    this.#connected = deferred();
    // No SDK retries a stream that it has read from, so the model need not write on.
    if (this.#frames.length > 0 && !this.#waits && !this.#ending) this.#close();
    else this.#givingUp = setTimeout(() => this.#close(), RETRY_WITHIN_MS);
  }

  #close(): void {
    this.#over.abort(new Error("The program hung up."));
    this.#connected.resolve();
  }

  #write(text: string): void {
    const response = this.#response;
    if (response && !response.headersSent)
      response.writeHead(200, { ...this.#headers, ...(this.#streams ? STREAM_TYPE : JSON_TYPE) });
    response?.write(text);
  }

  #end(): void {
    const response = this.#response;
    if (!response || !this.#ending) return;
    const { whole, frame } = this.#ending;
    if (whole && !response.headersSent) response.writeHead(whole.status, whole.headers).write(whole.body);
    else if (this.#streams) this.#write(frame);
    else if (whole?.status === 200) response.write(whole.body);
    else {
      // Its status has been given as 200. The SDK takes this for a broken connection, and its retry gets the error.
      response.destroy();
      return;
    }
    response.end();
    this.#close();
  }
}

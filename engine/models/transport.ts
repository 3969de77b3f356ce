import { httpFetch } from "../core/http.ts";

/** A path can only be added to `base`. A query may hold a key, so `base` is also what messages show. */
export function splitAddress(address: string): { base: string; query: string } {
  const [base = ""] = address.split(/[?#]/, 1);
  return { base: base.replace(/(?<!\/)\/+$/, ""), query: new URL(address).search };
}

/** Gemini's SDK has a query of its own. */
export const withQuery = (url: string, query: string): string =>
  url + (url.includes("?") ? query.replace("?", "&") : query);

/** Times a server's silence, and only while it owes us something. Any byte counts, a keep-alive included. */
export class Silence {
  readonly #ms: number;
  readonly #onTooLong: () => void;
  #timer: NodeJS.Timeout | undefined;

  constructor(seconds: number, onTooLong: () => void) {
    this.#ms = seconds * 1000;
    this.#onTooLong = onTooLong;
  }

  async fetch(url: string, init: RequestInit | undefined): Promise<Response> {
    this.end();
    this.#timer = setTimeout(this.#onTooLong, this.#ms);
    const response = await httpFetch(url, init).catch((error: unknown) => {
      this.end();
      throw error;
    });
    if (!response.body) {
      this.end();
      return response;
    }
    this.#timer?.refresh();
    const watcher = new TransformStream<Uint8Array, Uint8Array>({
      transform: (bytes, next) => {
        this.#timer?.refresh();
        next.enqueue(bytes);
      },
      flush: () => this.end(),
    });
    return new Response(response.body.pipeThrough(watcher), response);
  }

  end(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }
}

/** Retry-After is seconds or a date. OpenAI and Azure also send retry-after-ms. */
export function retryAfterMs(headers: Headers): number {
  const after = headers.get("retry-after") ?? "";
  return Number(headers.get("retry-after-ms")) || Number(after) * 1000 || Date.parse(after) - Date.now() || 0;
}

import { stripVTControlCharacters } from "node:util";

/** Past this, a live view gets no more. */
const MOST_STREAMED = 200_000;

/** Keeps the start and the end of a stream of any length. */
export class Ends {
  length = 0;
  readonly #kept: { start: number; end: number };
  readonly #stream: (text: string) => void;
  #start = "";
  #end = "";

  constructor(kept: { start: number; end: number }, stream: (text: string) => void) {
    this.#kept = kept;
    this.#stream = stream;
  }

  get cut(): number {
    return this.length - this.#start.length - this.#end.length;
  }

  add(text: string): void {
    if (this.length < MOST_STREAMED) this.#stream(stripVTControlCharacters(text));
    const room = this.#kept.start - this.#start.length;
    this.#start += text.slice(0, room);
    this.#end = (this.#end + text.slice(room)).slice(-this.#kept.end);
    this.length += text.length;
  }

  text(): string {
    const { cut } = this;
    const mark = `\n[${cut} characters cut. To see them, send the output to a file, and read or search that.]\n`;
    return [this.#start, this.#end]
      .map((part) => stripVTControlCharacters(part))
      .join(cut > 0 ? mark : "")
      .toWellFormed();
  }
}

import type { Model } from "../models/types.ts";

const GROWTH = 4;
const MOST_TOKENS = 64_000;

/** How long a reply may be. It starts at the model's setting, and grows when a reply is lost to it. */
export class ReplyRoom {
  wanted: number;
  readonly #model: Model;
  /** The most that the provider is known to take. */
  #accepted: number;
  #most: number;

  constructor(model: Model) {
    this.#model = model;
    this.wanted = model.maxOutputTokens;
    this.#accepted = this.wanted;
    this.#most = Math.min(model.longestReply ?? MOST_TOKENS, Math.floor((model.contextWindow ?? Infinity) / 2));
  }

  /** What a prompt must leave free in the context window. */
  get least(): number {
    return Math.min(this.wanted, Math.floor((this.#model.contextWindow ?? Infinity) / 4));
  }

  /** Some servers refuse a prompt and a reply limit that together pass the window. */
  after(inputTokens: number): number {
    return Math.min(this.wanted, Math.max(this.least, (this.#model.contextWindow ?? Infinity) - inputTokens));
  }

  /** Call it when a reply was cut off at `room`. False if more cannot be had. */
  grow(room: number): boolean {
    if (room < this.wanted || room >= this.#most) return false;
    this.#accepted = room;
    this.wanted = Math.min(this.#most, room * GROWTH);
    return true;
  }

  /** Call it when the provider refuses the request. False if the room is not to blame. */
  shrink(): boolean {
    if (this.wanted <= this.#accepted) return false;
    this.wanted = Math.max(this.#accepted, Math.floor(this.wanted / 2));
    this.#most = this.wanted;
    return true;
  }

  /** Call it on any reply. */
  accepted(): void {
    this.#accepted = this.wanted;
  }
}

/** A fixed number of places. Whoever comes back from waiting for a person goes before whoever has yet to start. */
export class Places {
  #free: number;
  readonly #returning: (() => void)[] = [];
  readonly #starting: (() => void)[] = [];

  constructor(count: number) {
    this.#free = count;
  }

  async take(who: "returning" | "starting"): Promise<void> {
    if (this.#free > 0) this.#free -= 1;
    else await new Promise<void>((resolve) => (who === "returning" ? this.#returning : this.#starting).push(resolve));
  }

  give(): void {
    const next = this.#returning.shift() ?? this.#starting.shift();
    if (next) next();
    else this.#free += 1;
  }
}

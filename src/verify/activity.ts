/** How often one field may change within a step before it counts as a loop and no longer as progress. */
const CHANGES_OF_A_FIELD = 8;

/**
 * Tells progress from its absence. Only what is new counts, so an operator that polls, retries or rewrites in a
 * loop still comes to rest, and its other behaviour can be judged.
 */
export class Activity {
  /** The longest pause in this step after which something more happened. */
  longestPauseMs = 0;
  readonly #seen = new Map<string, number>();
  #last = performance.now();
  #pending = 0;

  get idleMs(): number {
    return this.#pending > 0 ? 0 : performance.now() - this.#last;
  }

  /** Begins a step: everything is new again. */
  reset(): void {
    this.#seen.clear();
    this.#last = performance.now();
    this.longestPauseMs = 0;
  }

  isNew(key: string, times = 1): boolean {
    const count = (this.#seen.get(key) ?? 0) + 1;
    this.#seen.set(key, count);
    return count <= times;
  }

  fieldChanged(key: string): void {
    if (this.isNew(key, CHANGES_OF_A_FIELD)) this.touch();
  }

  async during<T>(work: Promise<T>): Promise<T> {
    this.touch();
    this.#pending++;
    try {
      return await work;
    } finally {
      this.touch();
      this.#pending--;
    }
  }

  touch(): void {
    this.longestPauseMs = Math.max(this.longestPauseMs, this.idleMs);
    this.#last = performance.now();
  }
}

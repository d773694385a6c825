export interface Turn {
  /** How long the key waited for it. */
  waitedMs: number;
  /** Lets other work have this turn's place, while it waits on something other than the API server. */
  release(): void;
  /** Whether the key has come again meanwhile, urgently. */
  isOvertaken(): boolean;
}

/** The longest that bulk work holds back for an urgent key, whose servers may be slow. */
const YIELD_MS = 500;

/**
 * Runs work by key, never twice at once for one key. Urgent keys go first and have places of their own, and
 * bulk work narrows for them, so that a failover meets fewer writes in the API server.
 */
export class Queue {
  readonly #work: (key: string, turn: Turn) => Promise<void>;
  readonly #places: number;
  /** Keys in order of arrival, with when they came. */
  readonly #bulk = new Map<string, number>();
  readonly #urgent = new Map<string, number>();
  readonly #running = new Map<string, Promise<void>>();
  /** Keys that came while they ran, and whether urgently. */
  readonly #again = new Map<string, boolean>();
  readonly #timers = new Map<string, NodeJS.Timeout>();
  /** Urgent keys that came from outside, and are not done yet. */
  readonly #pressing = new Set<string>();
  #yieldUntil = 0;
  #taken = 0;
  #state: 'idle' | 'started' | 'stopped' = 'idle';

  /** `work` must not reject. */
  constructor(places: number, work: (key: string, turn: Turn) => Promise<void>) {
    this.#places = places;
    this.#work = work;
  }

  get depth(): number {
    return this.#bulk.size + this.#urgent.size;
  }

  add(key: string, urgent = false): void {
    if (urgent) {
      this.#pressing.add(key);
      this.#yieldUntil = Date.now() + YIELD_MS;
    }
    this.#enqueue(key, urgent);
  }

  /** Adds the key after a delay, unless it runs before then. */
  addLater(key: string, delayMs: number, urgent = false): void {
    if (this.#state === 'stopped') return;
    clearTimeout(this.#timers.get(key));
    // A longer timer would fire at once.
    this.#timers.set(
      key,
      setTimeout(() => this.#enqueue(key, urgent), Math.min(Math.max(delayMs, 0), 2 ** 31 - 1)),
    );
  }

  start(): void {
    if (this.#state === 'idle') this.#state = 'started';
    this.#dispatch();
  }

  async stop(): Promise<void> {
    this.#state = 'stopped';
    for (const timer of this.#timers.values()) clearTimeout(timer);
    await Promise.all(this.#running.values());
  }

  #enqueue(key: string, urgent: boolean): void {
    if (this.#state === 'stopped') return;
    if (this.#running.has(key)) {
      this.#again.set(key, urgent || (this.#again.get(key) ?? false));
      return;
    }
    const since = this.#urgent.get(key) ?? this.#bulk.get(key) ?? Date.now();
    if (urgent) this.#bulk.delete(key);
    (urgent || this.#urgent.has(key) ? this.#urgent : this.#bulk).set(key, since);
    queueMicrotask(() => this.#dispatch());
  }

  #dispatch(): void {
    const yielding = this.#pressing.size > 0 && Date.now() < this.#yieldUntil;
    for (const [lane, places] of [
      [this.#urgent, 2 * this.#places],
      [this.#bulk, yielding ? Math.min(this.#pressing.size + 1, this.#places) : this.#places],
    ] as const) {
      for (const [key, since] of lane) {
        if (this.#state !== 'started' || this.#taken >= places) break;
        lane.delete(key);
        this.#run(key, since);
      }
    }
  }

  #run(key: string, since: number): void {
    clearTimeout(this.#timers.get(key));
    this.#timers.delete(key);
    this.#taken++;
    let held = true;
    const release = (): void => {
      if (held) this.#taken--;
      held = false;
      this.#dispatch();
    };
    const turn = { waitedMs: Date.now() - since, release, isOvertaken: () => this.#again.get(key) === true };
    const running = Promise.resolve()
      .then(() => this.#work(key, turn))
      .finally(() => {
        const urgent = this.#again.get(key);
        this.#again.delete(key);
        this.#running.delete(key);
        if (!urgent) this.#pressing.delete(key);
        if (urgent !== undefined) this.#enqueue(key, urgent);
        release();
      });
    this.#running.set(key, running);
  }
}

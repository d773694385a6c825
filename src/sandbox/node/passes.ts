import { setTimeout as sleep } from 'node:timers/promises';
import { backoff } from '../../kube/backoff.ts';

/** Calls `attempt` until it does not throw, or `signal` aborts. */
export async function persist<T>(
  signal: AbortSignal,
  attempt: () => Promise<T>,
  onError?: (error: unknown) => void,
): Promise<T | undefined> {
  for (let failures = 1; !signal.aborted; failures++) {
    try {
      return await attempt();
    } catch (error) {
      onError?.(error);
      await pause(backoff(failures, 20, 1000), signal);
    }
  }
  return undefined;
}

/** Resolves after `ms`, or as soon as `signal` aborts. */
export function pause(ms: number, signal: AbortSignal): Promise<void> {
  return sleep(ms, undefined, { signal }).catch(() => {});
}

export function aborted(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal.aborted) resolve();
    else signal.addEventListener('abort', () => resolve(), { once: true });
  });
}

/** Runs one pass at a time for each key, again if asked meanwhile, and again if it fails. */
export class Passes {
  readonly #signal: AbortSignal;
  readonly #wanted = new Map<string, () => Promise<void>>();
  readonly #running = new Map<string, Promise<void>>();

  constructor(signal: AbortSignal) {
    this.#signal = signal;
  }

  /** Resolves once `pass`, or one asked for later, has succeeded. */
  request(key: string, pass: () => Promise<void>): Promise<void> {
    this.#wanted.set(key, pass);
    const running = this.#running.get(key) ?? this.#drain(key);
    this.#running.set(key, running);
    return running;
  }

  async #drain(key: string): Promise<void> {
    // Requests made in one turn of the event loop share a pass.
    await new Promise(setImmediate);
    for (let pass = this.#wanted.get(key); pass; pass = this.#wanted.get(key)) {
      this.#wanted.delete(key);
      const asked = pass;
      await persist(this.#signal, () => (this.#wanted.get(key) ?? asked)());
    }
    this.#running.delete(key);
  }
}

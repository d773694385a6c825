import { setTimeout as sleep } from 'node:timers/promises';
import { backoff } from '../kube/backoff.ts';

/** Calls `check` until it neither throws nor returns false, and throws its last error when time is up. */
export async function eventually<T>(
  check: () => T | Promise<T>,
  timeoutMs = 60_000,
  signal?: AbortSignal,
): Promise<Exclude<T, false>> {
  const deadline = Date.now() + timeoutMs;
  for (let attempt = 1; ; attempt++) {
    try {
      const result = await check();
      if (result !== false) return result as Exclude<T, false>;
      throw new Error(`Still false after ${timeoutMs} ms: ${check}`);
    } catch (error) {
      if (Date.now() > deadline || signal?.aborted) throw error;
    }
    await sleep(backoff(attempt, 20, 200));
  }
}

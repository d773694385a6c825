import { backoff } from '../../kube/backoff.ts';
import type { Finding } from '../approval.ts';

interface Refusal {
  finding: Finding;
  count: number;
  retryAt: number;
}

const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 60_000;

/**
 * The writes of one resource that the API server has refused. Each backs off by itself, so that passes can go on
 * at their own pace without repeating it.
 */
export class Refusals {
  readonly #refusals = new Map<string, Refusal>();
  /** Those that this pass has come to. The others are no longer wanted. */
  readonly #met = new Set<string>();

  /** Why a write is not to be tried yet. */
  standing(write: string, now: number): Finding | undefined {
    const refusal = this.#refusals.get(write);
    if (!refusal || now >= refusal.retryAt) return undefined;
    this.#met.add(write);
    return refusal.finding;
  }

  note(write: string, finding: Finding, now: number): void {
    const count = (this.#refusals.get(write)?.count ?? 0) + 1;
    this.#refusals.set(write, {
      finding,
      count,
      retryAt: now + backoff(count, FIRST_RETRY_MS, LONGEST_RETRY_MS),
    });
    this.#met.add(write);
  }

  /** Ends a pass, and returns when the next retry is due. */
  settle(): number {
    for (const write of this.#refusals.keys()) if (!this.#met.delete(write)) this.#refusals.delete(write);
    return Math.min(...[...this.#refusals.values()].map(({ retryAt }) => retryAt));
  }
}

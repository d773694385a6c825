import { setTimeout as sleep } from 'node:timers/promises';
import { Cache } from './cache.ts';
import type { Address, Client } from './client.ts';
import { hasCode } from './errors.ts';
import { type Kind, kinds } from './kinds.ts';
import type { KubeObject } from './object.ts';

interface LeaseObject extends KubeObject {
  spec?: {
    holderIdentity?: string;
    leaseDurationSeconds?: number;
    acquireTime?: string;
    renewTime?: string;
    leaseTransitions?: number;
  };
}

export interface LeaseOptions extends Required<Address> {
  /** Unique to this process. */
  identity: string;
  /** How long the others wait for a holder that has gone silent. */
  seconds: number;
  /** A request failed, and will be tried again. */
  onError(error: unknown): void;
}

const KIND = kinds.Lease as Kind<LeaseObject>;
/** The holder gives up after this share of the duration, which leaves its last writes time to land. */
const TRUSTED_SHARE = 2 / 3;
const RENEWALS_PER_DURATION = 7;

function microTime(): string {
  return new Date().toISOString().replace('Z', '000Z');
}

/** One term of leadership. Only elapsed time is compared, so the processes' clocks need not agree. */
export class Lease {
  readonly #client: Client;
  readonly #options: LeaseOptions;
  readonly #lost = new AbortController();
  #object?: LeaseObject;
  #trustedUntil = 0;
  #expiry?: NodeJS.Timeout;
  #renewing?: Promise<void>;

  constructor(client: Client, options: LeaseOptions) {
    this.#client = client;
    this.#options = options;
  }

  /** Aborts when the term ends. */
  get lost(): AbortSignal {
    return this.#lost.signal;
  }

  /** It goes by the clock, so it is right even in a process that has just woken from a long pause. */
  get held(): boolean {
    return performance.now() < this.#trustedUntil;
  }

  /** Resolves once this process leads, or `signal` aborts. A watch tells it at once of a release. */
  async acquire(signal: AbortSignal): Promise<void> {
    const { namespace, name, seconds, onError } = this.#options;
    const watching = new AbortController();
    let changed = new AbortController();
    let freeAt = 0;
    const cache = new Cache(this.#client, KIND, {
      namespaces: [namespace],
      fieldSelector: `metadata.name=${name}`,
      signal: watching.signal,
      onError,
      onChange(now, before) {
        // The holder of a deleted lease may not know yet, so it gets its full time too.
        const { holderIdentity, leaseDurationSeconds = seconds } = (now ?? before)?.spec ?? {};
        freeAt = holderIdentity ? performance.now() + 1000 * leaseDurationSeconds : 0;
        changed.abort();
      },
    });
    let synced = false;
    void cache.synced.then(() => {
      synced = true;
      changed.abort();
    });
    while (!signal.aborted && !this.held) {
      changed = new AbortController();
      if (synced && performance.now() >= freeAt) await this.#take(cache.get(this.#options));
      if (this.held) break;
      await sleep(this.#intervalMs / 4, undefined, { signal: changed.signal }).catch(() => {});
    }
    watching.abort();
    if (this.held) this.#renewing = this.#keepRenewing();
  }

  /** Ends the term, and lets a standby take over without waiting. */
  async release(): Promise<void> {
    const wasHeld = this.held;
    this.#end();
    await this.#renewing;
    if (!wasHeld || !this.#object) return;
    const spec = { ...this.#object.spec, holderIdentity: undefined };
    await this.#client.update(KIND, { ...this.#object, spec }).catch(this.#options.onError);
  }

  get #intervalMs(): number {
    return (1000 * this.#options.seconds) / RENEWALS_PER_DURATION;
  }

  async #take(current: LeaseObject | undefined): Promise<void> {
    const { namespace, name, identity, seconds, onError } = this.#options;
    const spec = {
      holderIdentity: identity,
      leaseDurationSeconds: seconds,
      acquireTime: microTime(),
      leaseTransitions: current ? (current.spec?.leaseTransitions ?? 0) + 1 : 0,
    };
    const metadata = current?.metadata ?? { namespace, name };
    try {
      await this.#write({ apiVersion: KIND.apiVersion, kind: KIND.kind, metadata, spec });
    } catch (error) {
      if (!hasCode(error, 409)) onError(error);
    }
  }

  async #keepRenewing(): Promise<void> {
    let stale = false;
    while (
      await sleep(stale ? this.#intervalMs / 4 : this.#intervalMs, true, { signal: this.lost }).catch(
        () => false,
      )
    ) {
      try {
        // After a failure the write may have landed all the same, or someone may have taken the lease.
        const current: LeaseObject | undefined = stale
          ? await this.#client.get(KIND, this.#options)
          : this.#object;
        if (!this.held || current?.spec?.holderIdentity !== this.#options.identity) return this.#end();
        await this.#write(current);
        stale = false;
      } catch (error) {
        stale = true;
        if (!hasCode(error, 404, 409)) this.#options.onError(error);
      }
    }
  }

  async #write(object: LeaseObject): Promise<void> {
    const until = performance.now() + 1000 * this.#options.seconds * TRUSTED_SHARE;
    const renewed = { ...object, spec: { ...object.spec, renewTime: microTime() } };
    this.#object = await this.#client[object.metadata.uid ? 'update' : 'create'](KIND, renewed);
    if (this.lost.aborted || performance.now() >= until) return;
    this.#trustedUntil = until;
    clearTimeout(this.#expiry);
    this.#expiry = setTimeout(() => this.#end(), until - performance.now());
  }

  #end(): void {
    this.#trustedUntil = 0;
    clearTimeout(this.#expiry);
    this.#lost.abort();
  }
}

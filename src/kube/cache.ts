import type { Address, Client, ListOptions, Page } from './client.ts';
import type { Kind } from './kinds.ts';
import { type KubeObject, keyOf } from './object.ts';
import { type Mirror, reflect } from './reflector.ts';

export interface CacheOptions<T> extends Pick<ListOptions, 'labelSelector' | 'fieldSelector'> {
  /** One watch for each; all namespaces when absent. */
  namespaces?: string[];
  signal: AbortSignal;
  /** Cuts an object down to what is worth keeping. It may change its argument. */
  trim?(object: T): T;
  /** The key under which `indexed` finds an object. */
  index?(object: T): string | undefined;
  /** Called for others' changes. What `put` and `drop` already told the cache is not repeated. */
  onChange?(now: T | undefined, before: T | undefined): void;
  onServed?(): void;
  onError?(error: unknown): void;
}

export function versionOf(object: KubeObject): number {
  return Number(object.metadata.resourceVersion);
}

/** The objects of one kind, kept current by a watch, and never older than the caller's own writes. */
export class Cache<T extends KubeObject = KubeObject> {
  /** Resolves once every namespace is listed, the kind is known to be absent, or the signal aborts. */
  readonly synced: Promise<void>;
  /** Whether the cluster serves the kind. */
  served = false;
  isSynced = false;
  readonly #options: CacheOptions<T>;
  readonly #objects = new Map<string, T>();
  readonly #index = new Map<string, T[]>();
  /** UIDs that the caller deleted and whose deletion the watch has yet to deliver. */
  readonly #dropped = new Set<string | undefined>();
  /** How far each watch has come, by namespace. */
  readonly #seen = new Map<string | undefined, number>();

  constructor(client: Client, kind: Kind<T>, options: CacheOptions<T>) {
    this.#options = options;
    const { labelSelector, fieldSelector, signal } = options;
    const watches = (options.namespaces ?? [undefined]).map(
      (namespace) =>
        new Promise<void>((listed) => {
          const scope = { namespace, labelSelector, fieldSelector, signal };
          signal.addEventListener('abort', () => listed());
          void reflect(client, kind, scope, this.#mirror(namespace, listed));
        }),
    );
    this.synced = Promise.all(watches).then(() => {
      this.isSynced = true;
    });
  }

  get(address: Address): T | undefined {
    return this.#objects.get(keyOf(address));
  }

  list(): T[] {
    return [...this.#objects.values()];
  }

  indexed(key: string): readonly T[] {
    return this.#index.get(key) ?? [];
  }

  /** Takes in the answer to a write, unless the watch is already past it. */
  put(object: T): void {
    const scope = this.#options.namespaces && object.metadata.namespace;
    if (versionOf(object) > (this.#seen.get(scope) ?? 0) && this.#isNews(object)) this.#store(object);
  }

  /** Takes in a deletion. */
  drop(object: KubeObject): void {
    const held = this.get(object.metadata);
    if (!held || held.metadata.uid !== object.metadata.uid) return;
    this.#dropped.add(held.metadata.uid);
    this.#remove(held);
  }

  #mirror(namespace: string | undefined, listed: () => void): Mirror<T> {
    const inScope = (): T[] =>
      this.list().filter((held) => !namespace || held.metadata.namespace === namespace);
    const settle = (served: boolean): void => {
      const changed = this.served !== served;
      this.served = served;
      if (changed) this.#options.onServed?.();
      listed();
    };
    return {
      reset: async (pages: AsyncIterable<Page<T>>) => {
        const unseen = new Set(inScope());
        let version = '';
        for await (const page of pages) {
          version = page.resourceVersion;
          for (const object of page.items) {
            const held = this.get(object.metadata);
            // A listing overrules what was held before it began, even at a lower version: etcd may be restored.
            const overruled = held && unseen.delete(held) && versionOf(held) !== versionOf(object);
            if (overruled || this.#isNews(object)) this.#changed(object);
          }
        }
        for (const held of unseen) if (this.get(held.metadata) === held) this.#deleted(held);
        this.#seen.set(namespace, Number(version));
        settle(true);
        return version;
      },
      changed: (object) => {
        this.#seen.set(namespace, versionOf(object));
        if (this.#isNews(object)) this.#changed(object);
      },
      deleted: (object) => {
        this.#seen.set(namespace, versionOf(object));
        this.#dropped.delete(object.metadata.uid);
        const held = this.get(object.metadata);
        if (held && versionOf(held) <= versionOf(object)) this.#deleted(held);
      },
      unserved: () => {
        for (const held of inScope()) this.#deleted(held);
        settle(false);
      },
      failed: (error) => this.#options.onError?.(error),
    };
  }

  #isNews(object: T): boolean {
    const held = this.get(object.metadata);
    return !this.#dropped.has(object.metadata.uid) && (!held || versionOf(held) < versionOf(object));
  }

  #changed(object: T): void {
    const before = this.get(object.metadata);
    const now = this.#store(object);
    this.#options.onChange?.(now, before);
  }

  #deleted(held: T): void {
    this.#remove(held);
    this.#options.onChange?.(undefined, held);
  }

  #store(whole: T): T {
    const object = this.#options.trim?.(whole) ?? whole;
    const held = this.get(object.metadata);
    if (held) this.#remove(held);
    this.#objects.set(keyOf(object.metadata), object);
    const key = this.#options.index?.(object);
    if (key !== undefined) this.#index.set(key, [...this.indexed(key), object]);
    return object;
  }

  #remove(held: T): void {
    this.#objects.delete(keyOf(held.metadata));
    const key = this.#options.index?.(held);
    if (key === undefined) return;
    const rest = this.indexed(key).filter((other) => other !== held);
    if (rest.length > 0) this.#index.set(key, rest);
    else this.#index.delete(key);
  }
}

import { Cache } from '../kube/cache.ts';
import type { Client } from '../kube/client.ts';
import type { Kind } from '../kube/kinds.ts';
import type { KubeObject } from '../kube/object.ts';

export type Listener = (object: string, now?: KubeObject, before?: KubeObject) => void;

/** The cluster as it really is, past the proxy, for each kind that the operator has been seen to write. */
export class Observer {
  /** By namespace. */
  readonly listeners = new Map<string | undefined, Listener>();
  readonly #client: Client;
  readonly #signal: AbortSignal;
  readonly #watched = new Map<string, { kind: Kind; cache: Cache }>();

  constructor(client: Client, signal: AbortSignal) {
    this.#client = client;
    this.#signal = signal;
  }

  /** The cache of a kind, once it is filled. */
  async follow(kind: Kind): Promise<Cache> {
    const id = idOf(kind);
    const cache = this.#watched.get(id)?.cache ?? this.#watch(kind);
    this.#watched.set(id, { kind, cache });
    await cache.synced;
    return cache;
  }

  cacheOf(kind: Pick<Kind, 'apiVersion' | 'plural'>): Promise<Cache> | undefined {
    const cache = this.#watched.get(idOf(kind))?.cache;
    return cache?.synced.then(() => cache);
  }

  /** The objects of a namespace, by names such as `services/cache`. */
  objectsIn(namespace: string): Map<string, KubeObject> {
    const objects = new Map<string, KubeObject>();
    for (const { kind, cache } of this.#watched.values()) {
      for (const object of cache.indexed(namespace))
        objects.set(`${kind.plural}/${object.metadata.name}`, object);
    }
    return objects;
  }

  kindsIn(namespace: string): Kind[] {
    return [...this.#watched.values()].flatMap(({ kind, cache }) =>
      cache.indexed(namespace).length ? [kind] : [],
    );
  }

  #watch(kind: Kind): Cache {
    return new Cache(this.#client, kind, {
      signal: this.#signal,
      index: (object) => object.metadata.namespace,
      onChange: (now, before) => {
        const { namespace, name } = (now ?? before)?.metadata ?? {};
        this.listeners.get(namespace)?.(`${kind.plural}/${name}`, now, before);
      },
    });
  }
}

function idOf({ apiVersion, plural }: Pick<Kind, 'apiVersion' | 'plural'>): string {
  return `${apiVersion}/${plural}`;
}

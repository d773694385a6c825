import { Cache, type CacheOptions } from '../../kube/cache.ts';
import type { Client } from '../../kube/client.ts';
import { type Kind, kindId } from '../../kube/kinds.ts';
import { hasLabels, type KubeObject, keyOf } from '../../kube/object.ts';
import { kindOf, type Operator, type Resource } from '../operator.ts';
import type { EngineOptions } from '../options.ts';
import type { Sources } from '../render/sources.ts';
import { ownedKinds, selectorOf } from '../watched.ts';
import { inputKey, type References } from './references.ts';
import { share } from './share.ts';
import { trimOwned, trimRead } from './trim.ts';

export interface WatchContext extends Pick<EngineOptions, 'namespaces' | 'sharedNamespaces' | 'shard'> {
  client: Client;
  references: References;
  signal: AbortSignal;
  /** A resource, or one of its objects, has changed to this version, or is gone. */
  onChange(key: string, object: KubeObject, version: string | undefined): void;
  onInputChange(input: string): void;
  onError(kind: Kind, error: unknown): void;
}

/** The caches of one operator. All but that of its resources start when they are first needed. */
export class Watches {
  readonly resources: Cache<Resource>;
  readonly #operator: Operator;
  readonly #context: WatchContext;
  readonly #owned = new Map<string, Cache>();
  readonly #read = new Map<string, Cache>();
  #ownedSynced?: Promise<unknown>;

  constructor(operator: Operator, context: WatchContext) {
    this.#operator = operator;
    this.#context = context;
    this.resources = this.#cache(kindOf(operator.api), {
      labelSelector: context.shard,
      onChange: (now, before) => {
        const resource = now ?? before;
        void this.ownedSynced();
        if (resource) context.onChange(keyOf(resource.metadata), resource, now?.metadata.resourceVersion);
      },
    });
  }

  ownedSynced(): Promise<unknown> {
    this.#ownedSynced ??= Promise.all(
      ownedKinds(this.#operator).map((kind) => this.#watchOwned(kind).synced),
    );
    return this.#ownedSynced;
  }

  objectsOf(key: string): KubeObject[] {
    return [...this.#owned.values()].flatMap((cache) => cache.indexed(key));
  }

  /** Takes in the answer to a write. */
  put(object: KubeObject): void {
    if (this.#ownerKey(object)) this.#owned.get(kindId(object))?.put(object);
  }

  drop(object: KubeObject): void {
    this.#owned.get(kindId(object))?.drop(object);
  }

  /** The owned object that has this one's name now. */
  namesake(object: KubeObject): KubeObject | undefined {
    return this.#owned.get(kindId(object))?.get(object.metadata);
  }

  /** Whether an object that was being deleted has gone since. Any other may merely have lost its labels. */
  sawGo(object: KubeObject): boolean {
    const { uid, deletionTimestamp } = object.metadata;
    return (
      Boolean(deletionTimestamp && this.#ownerKey(object)) && this.namesake(object)?.metadata.uid !== uid
    );
  }

  /** The inputs of a rendering. `note` is told of each before it is read. */
  sources(note: (input: string) => void): Sources {
    const when = <T>(cache: Cache, answer: () => T): T | Promise<T> =>
      cache.isSynced ? answer() : cache.synced.then(answer);
    return {
      complete: true,
      data: (kind, address) => {
        note(inputKey(kind, address));
        return this.#context.references.get(kind, address);
      },
      read: <T extends KubeObject>(kind: Kind<T>, namespace: string | undefined, name?: string) => {
        const cache = this.#watchRead(kind, namespace);
        note(inputKey(kind, { namespace, name: name ?? '*' }));
        note(kindId(kind));
        return when(cache, () => {
          if (name !== undefined) return [cache.get({ namespace, name }) ?? []].flat() as T[];
          return (namespace === undefined ? cache.list() : [...cache.indexed(namespace)]) as T[];
        });
      },
      serves: (kind) => {
        const cache = this.#owned.get(kindId(kind)) ?? this.#watchRead(kind, undefined);
        note(kindId(kind));
        return when(cache, () => cache.served);
      },
    };
  }

  #cache<T extends KubeObject>(kind: Kind<T>, options: Partial<CacheOptions<T>>): Cache<T> {
    const { client, namespaces, signal, onError, onInputChange } = this.#context;
    return new Cache(client, kind, {
      namespaces,
      signal,
      trim: trimRead,
      onServed: () => onInputChange(kindId(kind)),
      onError: (error) => onError(kind, error),
      ...options,
    });
  }

  #ownerKey({ metadata: { namespace, labels } }: KubeObject): string | undefined {
    const name = labels?.[this.#operator.labels.owner];
    return name !== undefined && hasLabels(labels, this.#operator.labels.common)
      ? keyOf({ namespace, name })
      : undefined;
  }

  #watchOwned(kind: Kind): Cache {
    let last: KubeObject | undefined;
    const cache = this.#cache(kind, {
      labelSelector: selectorOf(this.#operator),
      // Most of an object is the same as in the one before it.
      trim: (object) => {
        last = share(trimOwned(object), last);
        return last;
      },
      index: (object) => this.#ownerKey(object),
      onChange: (...versions) => {
        for (const object of versions) {
          const key = object && this.#ownerKey(object);
          if (key) this.#context.onChange(key, object, versions[0]?.metadata.resourceVersion);
        }
      },
    });
    this.#owned.set(kindId(kind), cache);
    return cache;
  }

  #watchRead(kind: Kind, namespace: string | undefined): Cache {
    const declared = this.#operator.reads?.find((read) => kindId(read.kind) === kindId(kind));
    if (!declared) throw new Error(`${kind.kind} is not among the operator's "reads"`);
    const { namespaces, sharedNamespaces = [], onInputChange } = this.#context;
    // Every pod or Service of a cluster is too much to hold, so these are watched only where they are read.
    const local = namespace !== undefined && kind.apiVersion === 'v1' && !declared.labelSelector;
    const key = local ? `${kindId(kind)}/${namespace}` : kindId(kind);
    const scope =
      namespaces && !kind.clusterScoped ? [...new Set([...namespaces, ...sharedNamespaces])] : undefined;
    const cache =
      this.#read.get(key) ??
      this.#cache(kind, {
        labelSelector: declared.labelSelector,
        namespaces: local ? [namespace] : scope,
        index: ({ metadata }) => metadata.namespace,
        onChange: (now, before) => {
          const { namespace, name } = (now ?? before)?.metadata ?? { name: '' };
          for (const address of [{ namespace, name }, { namespace, name: '*' }, { name: '*' }])
            onInputChange(inputKey(kind, address));
        },
      });
    this.#read.set(key, cache);
    return cache;
  }
}

import type { Address, Client } from '../../kube/client.ts';
import { type DataObject, type Kind, objectId } from '../../kube/kinds.ts';
import { keyOf } from '../../kube/object.ts';
import { reflect } from '../../kube/reflector.ts';
import { trimRead } from './trim.ts';

export interface ReferencesOptions {
  namespaces: string[] | undefined;
  signal: AbortSignal;
  onChange(input: string): void;
  onError(kind: Kind, error: unknown): void;
}

export function inputKey(kind: Kind, address: Address): string {
  return objectId(kind, keyOf(address));
}

/**
 * The Secrets and ConfigMaps that resources refer to. It watches the metadata of all of them and lists none,
 * so it holds nothing for those that no resource uses.
 */
export class References {
  readonly #client: Client;
  readonly #options: ReferencesOptions;
  readonly #entries = new Map<string, { object?: DataObject; loading?: Promise<DataObject | undefined> }>();
  readonly #watching = new Map<Kind, Promise<unknown>>();

  constructor(client: Client, options: ReferencesOptions) {
    this.#client = client;
    this.#options = options;
  }

  get(kind: Kind<DataObject>, address: Address): DataObject | undefined | Promise<DataObject | undefined> {
    const key = inputKey(kind, address);
    const held = this.#entries.get(key);
    if (held) return held.loading ?? held.object;

    const entry: { object?: DataObject; loading?: Promise<DataObject | undefined> } = {};
    this.#entries.set(key, entry);
    entry.loading = this.#watch(kind)
      .then(() => this.#client.get(kind, address))
      .then(
        (object) => Object.assign(entry, { object: object && trimRead(object), loading: undefined }).object,
        (error) => {
          this.forget(key);
          throw error;
        },
      );
    return entry.loading;
  }

  forget(key: string): void {
    this.#entries.delete(key);
  }

  #outdate(key: string): void {
    if (this.#entries.delete(key)) this.#options.onChange(key);
  }

  /** Resolves once a change would be noticed, or the watch has failed and will outdate everything on its return. */
  #watch(kind: Kind): Promise<unknown> {
    const { namespaces = [undefined], signal, onError } = this.#options;
    const start = (namespace: string | undefined): Promise<void> =>
      new Promise((resolve) => {
        let started = false;
        const begin = (): void => {
          started = true;
          resolve();
        };
        signal.addEventListener('abort', begin);
        const changed = ({ metadata }: DataObject): void => this.#outdate(inputKey(kind, metadata));
        void reflect(
          this.#client,
          kind,
          { namespace, metadataOnly: true, limit: 1, signal },
          {
            reset: async (pages) => {
              const first = await pages[Symbol.asyncIterator]().next();
              if (started) for (const key of [...this.#entries.keys()]) this.#outdate(key);
              begin();
              return first.value.resourceVersion;
            },
            changed,
            deleted: changed,
            unserved: begin,
            failed: (error) => {
              begin();
              onError(kind, error);
            },
          },
        );
      });
    const watching = this.#watching.get(kind) ?? Promise.all(namespaces.map(start));
    this.#watching.set(kind, watching);
    return watching;
  }
}

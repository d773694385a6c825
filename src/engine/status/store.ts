import type { Cache } from '../../kube/cache.ts';
import type { Client } from '../../kube/client.ts';
import type { Kind } from '../../kube/kinds.ts';
import { mergeDiff } from '../../kube/merge-patch.ts';
import type { Resource } from '../operator.ts';
import type { ResourceRecord } from '../record.ts';

/**
 * Writes to a resource during one pass. Each write carries the version that it is based on, so one from an
 * out-of-date view fails.
 */
export class ResourceStore {
  /** As last read or written. */
  resource: Resource;
  /** What the next write stores. It stays as it is while this is absent. */
  record?: ResourceRecord;
  readonly #client: Client;
  readonly #kind: Kind<Resource>;
  readonly #cache: Cache<Resource>;
  readonly #written: Set<string | undefined>;
  #last: Promise<unknown> = Promise.resolve();

  constructor(
    client: Client,
    kind: Kind<Resource>,
    cache: Cache<Resource>,
    resource: Resource,
    written: Set<string | undefined>,
  ) {
    this.#written = written;
    this.#client = client;
    this.#kind = kind;
    this.#cache = cache;
    this.resource = resource;
  }

  /** Stores the record and these status fields, if anything differs. */
  save(fields: object = {}): Promise<void> {
    return this.#inTurn(async () => {
      const stored = this.resource.status ?? {};
      const next = JSON.parse(JSON.stringify({ ...stored, ...fields, record: this.record ?? stored.record }));
      const status = mergeDiff(stored, next);
      if (status) await this.#patch({ status }, {}, 'status');
    });
  }

  dropFinalizers(unwanted: string[]): Promise<void> {
    return this.#inTurn(async () => {
      const stored = this.resource.metadata.finalizers ?? [];
      const finalizers = stored.filter((finalizer) => !unwanted.includes(finalizer));
      if (finalizers.length < stored.length) await this.#patch({}, { finalizers });
    });
  }

  #inTurn(write: () => Promise<void>): Promise<void> {
    const result = this.#last.then(write);
    this.#last = result.catch(() => {});
    return result;
  }

  async #patch(body: object, metadata: object, subresource?: string): Promise<void> {
    const address = this.resource.metadata;
    const patch = { ...body, metadata: { ...metadata, resourceVersion: address.resourceVersion } };
    this.resource = await this.#client.patch(this.#kind, address, patch, { subresource });
    this.#written.add(this.resource.metadata.resourceVersion);
    // The answer to the write that lets a deleted resource go is no object to keep.
    if (!this.resource.metadata.deletionTimestamp) this.#cache.put(this.resource);
  }
}

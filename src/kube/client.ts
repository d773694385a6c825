import { createInterface } from 'node:readline';
import type { Connection } from './connection.ts';
import { ApiError, hasCode } from './errors.ts';
import type { Kind } from './kinds.ts';
import type { KubeObject } from './object.ts';
import { Transport, type TransportOptions } from './transport.ts';

export interface Address {
  namespace?: string;
  name: string;
}

export interface ListOptions {
  /** All namespaces when absent. */
  namespace?: string;
  labelSelector?: string;
  fieldSelector?: string;
  /** Leaves out everything but `metadata`. */
  metadataOnly?: boolean;
  limit?: number;
  signal?: AbortSignal;
}

export interface WriteOptions {
  subresource?: string;
  dryRun?: boolean;
  /** In place of the client's own. */
  fieldManager?: string;
}

export interface DeleteOptions {
  preconditions?: { uid?: string; resourceVersion?: string };
  propagationPolicy?: 'Orphan' | 'Background' | 'Foreground';
  gracePeriodSeconds?: number;
}

export interface Page<T> {
  items: T[];
  resourceVersion: string;
}

export interface WatchEvent<T> {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  object: T;
}

export interface ClientOptions extends TransportOptions {
  fieldManager?: string;
  /** How long a watch may be silent before it is taken for dead. */
  watchSilenceMs?: number;
}

type Query = Record<string, string | number | boolean | undefined>;

const PAGE_SIZE = 250;
/** The server is asked to end each watch after one to two times this, so one that is silent for longer is dead. */
const WATCH_SECONDS = 60;
const WATCH_SILENCE_MS = 130_000;

export function pathOf(
  kind: Kind,
  address: Partial<Address>,
  subresource?: string,
  query: Query = {},
): string {
  const segments = [
    ...(address.namespace && !kind.clusterScoped ? ['namespaces', address.namespace] : []),
    kind.plural,
    address.name,
    subresource,
  ].flatMap((segment) => (segment ? [encodeURIComponent(segment)] : []));
  const search = new URLSearchParams();
  for (const [key, value] of Object.entries(query)) if (value) search.set(key, String(value));
  const root = kind.apiVersion === 'v1' ? 'api' : 'apis';
  return `/${root}/${kind.apiVersion}/${segments.join('/')}${search.size ? `?${search}` : ''}`;
}

function accepting(options: ListOptions, as: string): Record<string, string> {
  return options.metadataOnly ? { accept: `application/json;as=${as};g=meta.k8s.io;v=v1` } : {};
}

/** The Kubernetes API as plain JSON: no field is dropped or renamed on the way. */
export class Client {
  readonly transport: Transport;
  readonly fieldManager: string;
  readonly #watchSilenceMs: number;

  constructor(connection: Connection, options: ClientOptions = {}) {
    this.transport = new Transport(connection, options);
    this.fieldManager = options.fieldManager ?? 'keelson';
    this.#watchSilenceMs = options.watchSilenceMs ?? WATCH_SILENCE_MS;
  }

  /** Resolves to undefined when there is no such object. */
  async get<T extends KubeObject>(kind: Kind<T>, address: Address): Promise<T | undefined> {
    try {
      const body = await this.transport.send({ method: 'GET', path: pathOf(kind, address) });
      return (await body.json()) as T;
    } catch (error) {
      if (hasCode(error, 404)) return undefined;
      throw error;
    }
  }

  async *pages<T extends KubeObject>(kind: Kind<T>, options: ListOptions = {}): AsyncGenerator<Page<T>> {
    const { labelSelector, fieldSelector, limit = PAGE_SIZE, signal } = options;
    let next: string | undefined;
    do {
      const body = await this.transport.send({
        method: 'GET',
        path: pathOf(kind, options, undefined, { labelSelector, fieldSelector, limit, continue: next }),
        headers: accepting(options, 'PartialObjectMetadataList'),
        signal,
      });
      const list = (await body.json()) as {
        items: T[] | null;
        metadata: { resourceVersion: string; continue?: string };
      };
      const items = list.items ?? [];
      // The items of a built-in list come without their kind.
      for (const item of items) Object.assign(item, { apiVersion: kind.apiVersion, kind: kind.kind });
      yield { items, resourceVersion: list.metadata.resourceVersion };
      next = list.metadata.continue;
    } while (next);
  }

  async list<T extends KubeObject>(kind: Kind<T>, options: ListOptions = {}): Promise<T[]> {
    const items: T[] = [];
    for await (const page of this.pages(kind, options)) items.push(...page.items);
    return items;
  }

  /** One watch request. It ends within two minutes, and throws 410 if `resourceVersion` is too old. */
  async *watch<T extends KubeObject>(
    kind: Kind<T>,
    resourceVersion: string,
    options: ListOptions = {},
  ): AsyncGenerator<WatchEvent<T>> {
    const { labelSelector, fieldSelector, signal } = options;
    const timeoutSeconds = Math.round(WATCH_SECONDS * (1 + Math.random()));
    const query = { watch: true, allowWatchBookmarks: true, resourceVersion, timeoutSeconds };
    const body = await this.transport.send({
      method: 'GET',
      path: pathOf(kind, options, undefined, { ...query, labelSelector, fieldSelector }),
      headers: accepting(options, 'PartialObjectMetadata'),
      silenceMs: this.#watchSilenceMs,
      signal,
    });
    // Destroying the body is an error, which readline passes on even when the loop has ended.
    const lines = createInterface({ input: body }).on('error', () => {});
    try {
      for await (const line of lines) {
        const event = JSON.parse(line);
        if (event.type === 'ERROR') throw new ApiError(event.object);
        yield event;
      }
    } finally {
      body.on('error', () => {}).destroy();
    }
  }

  create<T extends KubeObject>(kind: Kind<T>, object: T, options: WriteOptions = {}): Promise<T> {
    const { namespace, name } = object.metadata;
    return this.#write(
      'POST',
      kind,
      options.subresource ? { namespace, name } : { namespace },
      object,
      options,
    );
  }

  update<T extends KubeObject>(kind: Kind<T>, object: T, options: WriteOptions = {}): Promise<T> {
    return this.#write('PUT', kind, object.metadata, object, options);
  }

  /** Server-side apply, taking over fields that another manager set. */
  apply<T extends KubeObject>(kind: Kind<T>, object: T, options: WriteOptions = {}): Promise<T> {
    return this.#write('PATCH', kind, object.metadata, object, options, 'apply-patch+yaml');
  }

  /** A JSON merge patch, or a strategic one, which merges the lists of built-in kinds by key. */
  patch<T extends KubeObject>(
    kind: Kind<T>,
    address: Address,
    patch: object,
    options: WriteOptions & { strategic?: boolean } = {},
  ): Promise<T> {
    const type = options.strategic ? 'strategic-merge-patch+json' : 'merge-patch+json';
    return this.#write('PATCH', kind, address, patch, options, type);
  }

  /** Resolves to the object while it is terminating, and to undefined once it is gone. */
  async delete<T extends KubeObject>(
    kind: Kind<T>,
    address: Address,
    options: DeleteOptions = {},
  ): Promise<T | undefined> {
    try {
      const body = await this.transport.send({
        method: 'DELETE',
        path: pathOf(kind, address),
        body: options,
      });
      const answer = (await body.json()) as T;
      const { deletionTimestamp, finalizers, deletionGracePeriodSeconds } =
        answer.metadata as T['metadata'] & {
          deletionGracePeriodSeconds?: number;
        };
      return deletionTimestamp && (finalizers?.length || deletionGracePeriodSeconds) ? answer : undefined;
    } catch (error) {
      if (hasCode(error, 404)) return undefined;
      throw error;
    }
  }

  close(): Promise<void> {
    return this.transport.close();
  }

  async #write<T extends KubeObject>(
    method: 'POST' | 'PUT' | 'PATCH',
    kind: Kind<T>,
    address: Partial<Address>,
    content: object,
    options: WriteOptions,
    type = 'json',
  ): Promise<T> {
    const body = await this.transport.send({
      method,
      path: pathOf(kind, address, options.subresource, {
        fieldManager: options.fieldManager ?? this.fieldManager,
        force: type === 'apply-patch+yaml',
        dryRun: options.dryRun && 'All',
        // The default parses each body a second time, for warnings that nothing here reads.
        fieldValidation: 'Ignore',
      }),
      headers: { 'content-type': `application/${type}` },
      body: content,
    });
    return (await body.json()) as T;
  }
}

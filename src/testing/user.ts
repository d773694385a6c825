import { Client, type DeleteOptions, type WriteOptions } from '../kube/client.ts';
import type { Connection } from '../kube/connection.ts';
import { Discovery } from '../kube/discovery.ts';
import type { Kind } from '../kube/kinds.ts';
import { parseManifests } from '../kube/manifest.ts';
import type { KubeObject, Metadata } from '../kube/object.ts';

/** An object from the cluster, typed so that a test can reach into it. */
export interface Live extends KubeObject {
  // biome-ignore lint/suspicious/noExplicitAny: tests assert on fields of any kind
  [field: string]: any;
}

/** `Kind/name`, or the object itself. */
export type Ref = string | { apiVersion: string; kind: string; metadata: Metadata };

/** YAML text of one or more documents, or objects. */
export type Manifests = string | object | object[];

export interface AsManager {
  /** The field manager, for playing another controller. */
  manager?: string;
}

function objectsOf(manifests: Manifests): KubeObject[] {
  if (typeof manifests !== 'string') return [manifests].flat() as KubeObject[];
  return parseManifests(manifests, 'the manifest').map(({ object }) => object);
}

/** Does in one namespace what a user does with kubectl. */
export class User {
  readonly namespace: string;
  readonly connection: Connection;
  readonly client: Client;
  readonly #discovery: Discovery;
  readonly #clients = new Map<string, Client>();

  constructor(connection: Connection) {
    this.namespace = connection.namespace;
    this.connection = connection;
    this.client = this.#clientOf({});
    this.#discovery = new Discovery(this.client);
  }

  /** Applies on the server, into this namespace whichever one the objects name. Resolves to the last object. */
  apply(manifests: Manifests, options: AsManager & WriteOptions = {}): Promise<Live> {
    return this.#write('apply', manifests, options);
  }

  /** Like `apply`, with a plain create. */
  create(manifests: Manifests, options: AsManager & WriteOptions = {}): Promise<Live> {
    return this.#write('create', manifests, options);
  }

  /** A JSON merge patch, unless `strategic`. */
  async patch(
    ref: Ref,
    patch: object,
    options: AsManager & WriteOptions & { strategic?: boolean } = {},
  ): Promise<Live> {
    return this.#clientOf(options).patch(...(await this.#locate(ref)), patch, options);
  }

  annotate(ref: Ref, annotations: Record<string, string | null>): Promise<Live> {
    return this.patch(ref, { metadata: { annotations } });
  }

  async find(ref: Ref): Promise<Live | undefined> {
    return this.client.get(...(await this.#locate(ref)));
  }

  /** Throws if there is no such object. */
  async get(ref: Ref): Promise<Live> {
    const [kind, address] = await this.#locate(ref);
    const object = await this.client.get(kind, address);
    if (!object) throw new Error(`${kind.kind}/${address.name} does not exist.`);
    return object;
  }

  async list(kind: string, labelSelector?: string): Promise<Live[]> {
    return this.client.list(await this.#discovery.kind(kind), { namespace: this.namespace, labelSelector });
  }

  async delete(ref: Ref, options?: DeleteOptions): Promise<void> {
    await this.client.delete(...(await this.#locate(ref)), options);
  }

  async close(): Promise<void> {
    await Promise.all([...this.#clients.values()].map((client) => client.close()));
  }

  async #locate(ref: Ref): Promise<[Kind, { namespace: string; name: string }]> {
    const [kind = '', name] = typeof ref === 'string' ? ref.split('/') : ([ref, ref.metadata.name] as const);
    if (!name) throw new Error(`"${ref}" names no object. Write it as Kind/name.`);
    return [await this.#discovery.kind(kind), { namespace: this.namespace, name }];
  }

  async #write(
    verb: 'apply' | 'create',
    manifests: Manifests,
    options: AsManager & WriteOptions,
  ): Promise<Live> {
    let last: Live | undefined;
    for (const object of objectsOf(manifests)) {
      const kind = await this.#discovery.kind(object);
      const metadata = { ...object.metadata, namespace: kind.clusterScoped ? undefined : this.namespace };
      last = await this.#clientOf(options)[verb](kind, { ...object, metadata }, options);
    }
    if (!last) throw new Error(`There is no object to ${verb}.`);
    return last;
  }

  #clientOf({ manager = 'kubectl' }: AsManager): Client {
    const client =
      this.#clients.get(manager) ??
      new Client(this.connection, { userAgent: 'test-user', fieldManager: manager });
    this.#clients.set(manager, client);
    return client;
  }
}

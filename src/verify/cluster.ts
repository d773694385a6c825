import { setMaxListeners } from 'node:events';
import { readFileSync } from 'node:fs';
import { Agent } from 'node:https';
import { join } from 'node:path';
import type { V1APIResource } from '@kubernetes/client-node';
import type { Cache } from '../kube/cache.ts';
import { Client, pathOf } from '../kube/client.ts';
import { Discovery } from '../kube/discovery.ts';
import { kinds } from '../kube/kinds.ts';
import type { KubeObject } from '../kube/object.ts';
import { type Access, connectionTo } from '../sandbox/access.ts';
import { ControlPlane, type ControlPlaneOptions } from '../sandbox/control-plane.ts';
import { installCrds } from '../sandbox/crds.ts';
import { eventually } from '../sandbox/eventually.ts';
import { SimulatedNode } from '../sandbox/node/node.ts';
import type { PodPrograms } from '../sandbox/program.ts';
import { type Listener, Observer } from './observer.ts';
import type { Call } from './proxy/call.ts';
import type { ProxyOptions } from './proxy/proxy.ts';
import { NAMESPACE_PREFIX } from './proxy/traffic.ts';

export interface ClusterOptions extends Pick<ControlPlaneOptions, 'crds' | 'onFetch'> {
  programs?: PodPrograms;
  /** A running control plane to use, in place of a new one. */
  access?: Access;
}

export interface Tenancy {
  node: SimulatedNode;
  /** Stops the node and empties the namespace. */
  leave(): Promise<void>;
}

/** The one control plane that all tests share, as its administrator sees it. */
export class Cluster {
  readonly access: Access;
  readonly client: Client;
  readonly observer: Observer;
  readonly proxying: Omit<ProxyOptions, 'interceptor'>;
  readonly #discovery: Discovery;
  readonly #programs?: PodPrograms;
  readonly #stop = new AbortController();

  static async run<T>(options: ClusterOptions, use: (cluster: Cluster) => Promise<T>): Promise<T> {
    const plane = options.access
      ? { access: options.access, stop: async () => {} }
      : await ControlPlane.start(options);
    const cluster = new Cluster(plane.access, options.programs);
    try {
      if (options.access) await installCrds(cluster.client, options.crds ?? []);
      return await use(cluster);
    } finally {
      cluster.#stop.abort();
      cluster.proxying.agent.destroy();
      await cluster.client.close();
      await plane.stop();
    }
  }

  private constructor(access: Access, programs?: PodPrograms) {
    const { server, ca, folder } = access;
    setMaxListeners(0, this.#stop.signal);
    this.access = access;
    this.client = new Client(connectionTo(access), { userAgent: 'keelson-verify', fieldManager: 'user' });
    this.observer = new Observer(this.client, this.#stop.signal);
    // The API server's certificate is good for any port of 127.0.0.1, so the proxies borrow it.
    const tls = { cert: ca, key: readFileSync(join(folder, 'apiserver.key'), 'utf8') };
    this.proxying = { upstream: server, agent: new Agent({ ca, keepAlive: true }), tls };
    this.#discovery = new Discovery(this.client);
    this.#programs = programs;
  }

  /** All have one length, so that no derived name is cut short in one test and not in another. */
  nextNamespace(): string {
    return NAMESPACE_PREFIX + crypto.randomUUID().slice(0, 8);
  }

  /** Applies an object of the user's in a namespace, whichever it names itself. */
  async apply(namespace: string, object: KubeObject, dryRun = false): Promise<KubeObject> {
    const { name, labels, annotations } = object.metadata;
    const own = { ...object, metadata: { name, namespace, labels, annotations }, status: undefined };
    const kind = await this.#discovery.kind(object);
    const cache = await this.observer.follow(kind);
    const applied = await this.client.apply(kind, own, { dryRun });
    if (!dryRun) cache.put(applied);
    return applied;
  }

  /** The true state of the kind that a request is for, if it can be watched. */
  async cacheOf({ apiVersion, plural }: Call): Promise<Cache | undefined> {
    const known = this.observer.cacheOf({ apiVersion, plural });
    if (known) return known;
    const path = `${apiVersion === 'v1' ? '/api' : '/apis'}/${apiVersion}`;
    const served = await this.client.transport.send({ method: 'GET', path }).catch(() => undefined);
    const { resources = [] } = ((await served?.json()) ?? {}) as { resources?: V1APIResource[] };
    const found = resources.find(({ name, verbs }) => name === plural && verbs.includes('watch'));
    return found && this.observer.follow({ apiVersion, plural, kind: found.kind });
  }

  async patch(object: KubeObject, mergePatch: object): Promise<KubeObject> {
    const kind = await this.#discovery.kind(object);
    const patched = await this.client.patch(kind, object.metadata, mergePatch);
    (await this.observer.follow(kind)).put(patched);
    return patched;
  }

  /** Makes a namespace with a node of its own. */
  async enter(namespace: string, objects: KubeObject[], listener: Listener): Promise<Tenancy> {
    const { client, observer } = this;
    await Promise.all([kinds.Pod, kinds.Claim].map((kind) => observer.follow(kind)));
    observer.listeners.set(namespace, listener);
    await client.create(kinds.Namespace, {
      apiVersion: 'v1',
      kind: 'Namespace',
      metadata: { name: namespace },
    });
    await eventually(
      async () => (await client.get(kinds.ServiceAccount, { namespace, name: 'default' })) ?? false,
    );
    for (const object of objects) await this.apply(namespace, object);
    const node = await SimulatedNode.start(this.access, { namespace, programs: this.#programs });
    const leave = async (): Promise<void> => {
      observer.listeners.delete(namespace);
      await node.stop();
      // Deleting the namespace would cost a request for every kind that the cluster has. Pods go last.
      for (const kind of observer.kindsIn(namespace).toReversed()) {
        const path = pathOf(kind, { namespace }, undefined, { gracePeriodSeconds: '0' });
        await (await client.transport.send({ method: 'DELETE', path })).dump();
      }
    };
    return { node, leave };
  }
}

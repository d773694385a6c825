import { setMaxListeners } from 'node:events';
import { join } from 'node:path';
import { Cache } from '../../kube/cache.ts';
import { type Address, Client } from '../../kube/client.ts';
import { kinds, type Pod, type Service } from '../../kube/kinds.ts';
import { type KubeObject, keyOf } from '../../kube/object.ts';
import { type Access, connectionTo } from '../access.ts';
import type { PodPrograms } from '../program.ts';
import { Addresses } from './addresses.ts';
import { resolveName } from './dns.ts';
import { Passes } from './passes.ts';
import { type PodHost, PodRun } from './pod-run.ts';
import { Storage } from './storage.ts';

export interface NodeOptions {
  /** Runs the pods of this namespace only; those of all when absent. */
  namespace?: string;
  programs?: PodPrograms;
}

const LOG_LINES = 200;

/**
 * Stands in for the scheduler, a kubelet, a storage driver and a cloud's load balancers. Its methods take
 * the name of a pod or claim in its namespace, or `namespace/name`.
 */
export class SimulatedNode {
  readonly #namespace: string;
  readonly #stop = new AbortController();
  readonly #passes = new Passes(this.#stop.signal);
  readonly #addresses = new Addresses();
  readonly #host: PodHost;
  readonly #pods: Cache<Pod>;
  readonly #services: Cache<Service>;
  readonly #synced: Promise<unknown>;
  readonly #runs = new Map<string, PodRun>();
  readonly #unfinished = new Set<PodRun>();
  readonly #logs = new Map<string, string[]>();
  readonly #unready = new Set<(pod: Pod) => boolean>();

  static async start(access: Access, options: NodeOptions = {}): Promise<SimulatedNode> {
    const node = new SimulatedNode(access, options);
    const { client, name } = node.#host;
    await client.create(kinds.Node, {
      apiVersion: 'v1',
      kind: 'Node',
      metadata: { name, labels: { 'kubernetes.io/hostname': name } },
      status: { conditions: [{ type: 'Ready', status: 'True' }] },
    });
    await node.#synced;
    return node;
  }

  private constructor(access: Access, { namespace, programs = {} }: NodeOptions) {
    const name = namespace ? `node-${namespace}` : 'sandbox';
    const client = new Client(connectionTo(access), { userAgent: 'sandbox-node', fieldManager: 'kubelet' });
    const scope = { namespaces: namespace ? [namespace] : undefined, signal: this.#stop.signal };
    setMaxListeners(0, scope.signal);
    this.#namespace = namespace ?? 'default';
    this.#host = {
      name,
      client,
      programs,
      folder: join(access.folder, 'pods'),
      storage: new Storage(client, { ...scope, folder: join(access.folder, 'volumes') }),
      nextAddress: () => this.#addresses.next(),
      resolve: (host, from) => this.resolve(host, from),
      holdsUnready: (pod) => [...this.#unready].some((holds) => holds(pod)),
      log: ({ metadata }, line) => {
        this.#logs.set(keyOf(metadata), [...(this.#logs.get(keyOf(metadata)) ?? []).slice(-LOG_LINES), line]);
      },
    };
    this.#pods = new Cache(client, kinds.Pod, {
      ...scope,
      onChange: (now, old) => this.#podChanged(now, old),
    });
    this.#services = new Cache(client, kinds.Service, {
      ...scope,
      onChange: (now) => now && this.#balance(now),
    });
    const files = [kinds.ConfigMap, kinds.Secret].map(
      (kind) => new Cache(client, kind, { ...scope, onChange: (now) => now && this.#filesChanged(now) }),
    );
    const caches = [this.#pods, this.#services, this.#host.storage.claims, ...files];
    this.#synced = Promise.all(caches.map(({ synced }) => synced));
  }

  /** Kills a container, by default the pod's first. It restarts as the pod's policy says. */
  crash(pod: string, container?: string): void {
    this.#run(pod).crash(container);
  }

  /** Cuts a pod off: it answers nothing, its status stays as it is, and its deletion does not finish. */
  freeze(pod: string): void {
    this.#run(pod).setFrozen(true);
  }

  thaw(pod: string): void {
    this.#run(pod).setFrozen(false);
  }

  /** Once deleted, the pod goes on running, past its grace period, until the returned function is called. */
  hangOnShutdown(pod: string): () => void {
    const run = this.#run(pod);
    run.setHanging(true);
    return () => run.setHanging(false);
  }

  /** Ends a pod for good, in the phase `Failed`, as an eviction by the kubelet does. */
  fail(pod: string): void {
    this.#run(pod).fail();
  }

  /** Fails the readiness probes of matching pods, present and future, until the returned function is called. */
  holdUnready(matches: (pod: Pod) => boolean): () => void {
    const reconsider = (): void => {
      for (const run of this.#runs.values()) run.update();
    };
    this.#unready.add(matches);
    reconsider();
    return () => {
      this.#unready.delete(matches);
      reconsider();
    };
  }

  /** Makes a claim's growth fail until the returned function is called. */
  failExpansion(claim: string): () => void {
    return this.#host.storage.failExpansion(this.#address(claim));
  }

  /** The folder that holds a claim's data. */
  claimPath(claim: string): string {
    return this.#host.storage.pathOf(this.#address(claim));
  }

  /** The last lines from the containers of all pods that have had this name. */
  logs(pod: string): string[] {
    return this.#logs.get(keyOf(this.#address(pod))) ?? [];
  }

  /** The addresses of the pods behind a Service's or a pod's DNS name. */
  resolve(name: string, namespace: string = this.#namespace): string[] {
    return resolveName(name, namespace, {
      service: (address) => this.#services.get(address),
      pods: (wanted) => this.#pods.list().filter(({ metadata }) => metadata.namespace === wanted),
    });
  }

  /** Kills every container, and leaves the objects as they are. */
  async stop(): Promise<void> {
    this.#stop.abort();
    for (const run of this.#unfinished) run.discard();
    await Promise.all([...this.#unfinished].map(({ finished }) => finished));
    await Promise.all([this.#addresses.release(), this.#host.client.close()]);
  }

  #address(text: string): Address {
    const [name = '', namespace = this.#namespace] = text.split('/').reverse();
    return { namespace, name };
  }

  #run(pod: string): PodRun {
    const run = this.#runs.get(keyOf(this.#address(pod)));
    if (!run) throw new Error(`The node has no pod ${pod}.`);
    return run;
  }

  #podChanged(now: Pod | undefined, before: Pod | undefined): void {
    if (this.#stop.signal.aborted) return;
    if (before && before.metadata.uid !== now?.metadata.uid) {
      this.#runs.get(keyOf(before.metadata))?.discard();
      this.#runs.delete(keyOf(before.metadata));
    }
    if (!now) return;
    const key = keyOf(now.metadata);
    this.#runs.get(key)?.update(now);
    if (this.#runs.has(key)) return;
    const run = new PodRun(now, this.#host);
    this.#runs.set(key, run);
    this.#unfinished.add(run);
    void run.finished.then(() => this.#unfinished.delete(run));
  }

  #filesChanged({ metadata }: KubeObject): void {
    for (const [key, run] of this.#runs) {
      if (key.startsWith(`${metadata.namespace}/`) && run.volumes.uses(metadata.name)) run.refreshFiles();
    }
  }

  #balance({ metadata }: Service): void {
    void this.#passes.request(keyOf(metadata), async () => {
      const service = this.#services.get(metadata);
      if (service?.spec.type !== 'LoadBalancer' || service.status?.loadBalancer?.ingress) return;
      const status = { loadBalancer: { ingress: [{ ip: await this.#addresses.next() }] } };
      const patch = { metadata: { resourceVersion: service.metadata.resourceVersion }, status };
      await this.#host.client.patch(kinds.Service, metadata, patch, { subresource: 'status' });
    });
  }
}

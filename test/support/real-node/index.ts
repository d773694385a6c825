import { join } from 'node:path';
import { inject } from 'vitest';
import { Client, pathOf } from '../../../src/kube/client.ts';
import { kinds } from '../../../src/kube/kinds.ts';
import { connectionTo } from '../../../src/sandbox/access.ts';
import { Storage } from '../../../src/sandbox/node/storage.ts';
import { startTestbedOn } from '../../../src/testing/start.ts';
import { type Access, type TestbedOptions, testWith } from '../index.ts';
import { type Image, loadImage } from './image.ts';
import { sh } from './programs.ts';

export type { Image } from './image.ts';
export * from './images.ts';
export { install } from './install.ts';

/** One namespace's share of the real node. Its methods mean what the simulated node's do. */
class RealNode {
  readonly #namespace: string;
  readonly #client: Client;
  readonly #storage: Storage;
  readonly #stop = new AbortController();

  constructor(access: Access, namespace: string) {
    this.#namespace = namespace;
    this.#client = new Client(connectionTo(access), {
      userAgent: 'sandbox-node',
      fieldManager: 'provisioner',
    });
    const folder = join(access.folder, 'volumes');
    this.#storage = new Storage(this.#client, { folder, namespaces: [namespace], signal: this.#stop.signal });
  }

  async crash(pod: string): Promise<void> {
    const id = (await this.#status(pod)).containerStatuses![0]!.containerID!.replace('containerd://', '');
    await sh('ctr', '-n', 'k8s.io', 'tasks', 'kill', '--all', '--signal', 'SIGKILL', id);
  }

  /** Drops every packet to and from the pod. Its probes fail too. */
  freeze(pod: string): Promise<void> {
    return this.#filter('--insert', pod);
  }

  thaw(pod: string): Promise<void> {
    return this.#filter('--delete', pod);
  }

  /** What to dial for a name. Here that is the name itself, for real DNS and the real proxy to resolve. */
  resolve(name: string): string[] {
    return [`${name}.${this.#namespace}`];
  }

  claimPath(name: string): string {
    return this.#storage.pathOf({ namespace: this.#namespace, name });
  }

  failExpansion(name: string): () => void {
    return this.#storage.failExpansion({ namespace: this.#namespace, name });
  }

  async logs(name: string): Promise<string[]> {
    const path = pathOf(kinds.Pod, { namespace: this.#namespace, name }, 'log', { tailLines: 200 });
    const text = this.#client.transport.send({ method: 'GET', path }).then((body) => body.text());
    return (await text.catch(String)).trimEnd().split('\n');
  }

  /** Real pods cost CPU, so they go at once. */
  async stop(): Promise<void> {
    const namespace = this.#namespace;
    this.#stop.abort();
    await this.#client.delete(kinds.Namespace, { name: namespace });
    for (const { metadata } of await this.#client.list(kinds.Pod, { namespace })) {
      await this.#client.delete(kinds.Pod, metadata, { gracePeriodSeconds: 1 });
    }
    await this.#client.close();
  }

  async #status(name: string) {
    return (await this.#client.get(kinds.Pod, { namespace: this.#namespace, name }))!.status!;
  }

  async #filter(action: string, pod: string): Promise<void> {
    const ip = (await this.#status(pod)).podIP!;
    for (const side of ['--source', '--destination']) {
      await sh('iptables', '--wait', '--table', 'raw', action, 'PREROUTING', side, ip, '--jump', 'DROP');
    }
  }
}

async function open({
  images = [],
  ...options
}: Omit<TestbedOptions, 'programs'> & { images?: Image[] } = {}) {
  const access = inject('access');
  await Promise.all(images.map(loadImage));
  return startTestbedOn(access, async (namespace) => new RealNode(access, namespace), options);
}

/** Tests run on the node itself: they can dial pods and Services, by address or as `name.namespace`. */
export const test = testWith(open);

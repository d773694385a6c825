import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { Client } from '../kube/client.ts';
import { kinds } from '../kube/kinds.ts';
import type { KubeObject } from '../kube/object.ts';
import { type Access, connectionTo, writeKubeconfig } from './access.ts';
import { type AssetOptions, findProgram, type ProgramName } from './assets.ts';
import {
  apiServerFlags,
  auditPolicy,
  controllerManagerFlags,
  ETCD_SOCKET,
  etcdFlags,
} from './control-plane-flags.ts';
import { installCrds } from './crds.ts';
import { Daemon, type Flags } from './daemon.ts';
import { storageClasses } from './node/storage.ts';
import { scratchFolder } from './process.ts';

export interface ControlPlaneOptions extends AssetOptions {
  /** Installed before the garbage collector starts, which would take up to 30 s to notice them later. */
  crds?: KubeObject[];
  /** Where the API server listens; 127.0.0.1 by default. */
  address?: string;
  /** Added to the sandbox's own, or in their place. */
  apiServerFlags?: Flags;
  /** Controllers to run besides those for workloads, namespaces and garbage. `-name` leaves one out. */
  controllers?: string[];
}

async function freePort(host: string): Promise<number> {
  const server = createServer().listen(0, host);
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** A real etcd, API server and controller manager, which last no longer than this process. */
export class ControlPlane {
  readonly access: Access;
  readonly #options: ControlPlaneOptions;
  readonly #scratch = scratchFolder();
  readonly #daemons = new Map<ProgramName, Daemon>();
  readonly #controllerToken = randomUUID();
  /** The path of an administrator's kubeconfig. */
  readonly kubeconfig = this.#path('kubeconfig');

  static async start(options: ControlPlaneOptions = {}): Promise<ControlPlane> {
    const { address = '127.0.0.1' } = options;
    const plane = new ControlPlane(`https://${address}:${await freePort(address)}`, options);
    try {
      await plane.#start();
      return plane;
    } catch (error) {
      await plane.stop();
      throw error;
    }
  }

  private constructor(server: string, options: ControlPlaneOptions) {
    this.#options = options;
    this.access = { server, ca: '', token: randomUUID(), folder: this.#scratch.path };
  }

  /** Rejects if one of the programs that run now exits by itself. */
  get died(): Promise<never> {
    return Promise.race([...this.#daemons.values()].map(({ died }) => died));
  }

  /** Kills the API server and starts it again, with the same address and data. */
  async restartApiServer(whileDown?: () => unknown): Promise<void> {
    await this.#daemons.get('kube-apiserver')?.kill();
    await whileDown?.();
    await this.#startApiServer();
  }

  async stop(): Promise<void> {
    await Promise.all([...this.#daemons.values()].map((daemon) => daemon.kill()));
    await this.#scratch.remove();
  }

  async #start(): Promise<void> {
    this.#writeFiles();
    const etcd = await this.#run('etcd', etcdFlags);
    await etcd.until(() => existsSync(this.#path(ETCD_SOCKET)));
    await this.#startApiServer();
    writeKubeconfig(this.kubeconfig, this.access);
    writeKubeconfig(this.#path('controller-manager.kubeconfig'), {
      ...this.access,
      token: this.#controllerToken,
    });
    await this.#withClient(async (client) => {
      await installCrds(client, this.#options.crds ?? []);
      for (const storageClass of storageClasses) await client.create(kinds.StorageClass, storageClass);
      const flags = controllerManagerFlags(this.#options.controllers);
      const manager = await this.#run('kube-controller-manager', flags);
      const account = { namespace: 'default', name: 'default' };
      await manager.until(async () => (await client.get(kinds.ServiceAccount, account)) ?? false);
    });
  }

  #writeFiles(): void {
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    writeFileSync(this.#path('service-accounts.key'), privateKey.export({ type: 'sec1', format: 'pem' }));
    writeFileSync(this.#path('audit-policy.json'), JSON.stringify(auditPolicy));
    writeFileSync(
      this.#path('tokens.csv'),
      `${this.access.token},admin,admin,system:masters\n` +
        `${this.#controllerToken},controller-manager,controller-manager,system:masters\n`,
    );
  }

  async #startApiServer(): Promise<void> {
    const { hostname, port } = new URL(this.access.server);
    const server = await this.#run('kube-apiserver', {
      ...apiServerFlags,
      'bind-address': hostname,
      'advertise-address': hostname,
      'secure-port': port,
      ...this.#options.apiServerFlags,
    });
    await server.until(() => {
      // The server makes its own certificate as it starts.
      this.access.ca = readFileSync(this.#path('apiserver.crt'), 'utf8');
      return this.#withClient(async ({ transport }) => {
        await (await transport.send({ method: 'GET', path: '/readyz' })).dump();
      });
    });
  }

  async #run(name: ProgramName, flags: Flags): Promise<Daemon> {
    const program = await findProgram(name, this.#options);
    // Collecting garbage less often trades some memory for a good part of these programs' CPU time.
    const daemon = new Daemon(program, flags, this.access.folder, { GOGC: '200' });
    this.#daemons.set(name, daemon);
    return daemon;
  }

  async #withClient(use: (client: Client) => Promise<void>): Promise<void> {
    const client = new Client(connectionTo(this.access), { userAgent: 'sandbox', fieldManager: 'sandbox' });
    await use(client).finally(() => client.close());
  }

  #path(file: string): string {
    return join(this.#scratch.path, file);
  }
}

import { createServer, type Socket } from 'node:net';
import { PassThrough } from 'node:stream';
import { setTimeout } from 'node:timers/promises';
import type { Host } from './host.ts';
import { Caller, tie } from './resp.ts';
import type { Valkey } from './valkey.ts';

const TUNNEL_PORT = 16380;
const GREETING_MS = 2000;

interface Master {
  host: string;
  port: number;
  id: string;
  tunnel?: Socket;
  /** The tunnel that is open has finished its sync. */
  synced?: boolean;
  /** The data is a whole copy, though perhaps an old one. */
  passedFullSync?: boolean;
  /** Another process answered at the master's address, so the link stays down. */
  broken?: boolean;
}

export interface LinkOptions {
  breakOnRestart: boolean;
  /** Makes each sync last at least this long. */
  loadMs: number;
}

/** A replica's side of replication, after Dragonfly's `replica.cc`. Valkey's stream runs through it. */
export class Link {
  readonly #host: Host;
  readonly #valkey: Valkey;
  readonly #options: LinkOptions;
  #master: Master | undefined;
  /** Valkey's latest attempt to reach its master. It has given up all earlier ones. */
  #attempt: Socket | undefined;
  #takeovers: Promise<unknown> = Promise.resolve();

  constructor(host: Host, valkey: Valkey, options: LinkOptions) {
    this.#host = host;
    this.#valkey = valkey;
    this.#options = options;
  }

  get following(): boolean {
    return this.#master !== undefined;
  }

  get syncing(): boolean {
    return !!this.#master?.tunnel && !this.#master.synced;
  }

  listen(): Promise<void> {
    const server = createServer((socket) => void this.#tunnel(socket).catch(() => socket.destroy()));
    return this.#host.listen(server, TUNNEL_PORT);
  }

  /** The old link stays unless the new master answers. */
  async follow(host: string, port: number): Promise<void> {
    const { caller, id } = await this.#greet(host, port).catch((error: Error) => {
      throw new Error(`could not connect to master: ${error.message}`);
    });
    caller.socket.destroy();
    this.#master = { host, port, id };
    await Promise.all([
      this.#valkey.call('REPLICAOF', 'NO', 'ONE'),
      this.#valkey.call('REPLICAOF', this.#host.ip, String(TUNNEL_PORT)),
    ]);
  }

  async stop(): Promise<void> {
    await this.#valkey.call('REPLICAOF', 'NO', 'ONE');
    this.#master = undefined;
  }

  /** One at a time, as under Dragonfly's `replicaof_mu_`. */
  takeOver(seconds: number): Promise<void> {
    const takeover = this.#takeovers.then(() => this.#takeOver(seconds));
    this.#takeovers = takeover.catch(() => {});
    return takeover;
  }

  async #takeOver(seconds: number): Promise<void> {
    const master = this.#master;
    if (!master) return;
    if (!master.tunnel || !master.synced) throw new Error('Full sync not done');
    let caller: Caller | undefined;
    try {
      caller = await this.#dial(master.host, master.port, (seconds + 10) * 1000);
      await caller.call('DFLY', 'TAKEOVER', String(seconds), this.#host.ip);
    } catch (error) {
      throw new Error(`Couldn't execute takeover: ${(error as Error).message}`);
    } finally {
      caller?.socket.destroy();
    }
    await this.stop();
  }

  /** The fields of `INFO replication`, on a replica. */
  async fields(): Promise<Record<string, string | number | undefined> | undefined> {
    const offset = (await this.#valkey.info('replication')).get('slave_repl_offset');
    const master = this.#master;
    return (
      master && {
        role: 'slave',
        master_host: master.host,
        master_port: master.port,
        master_link_status: master.tunnel ? 'up' : 'down',
        // Dragonfly counts the acknowledgements that it sends, so this says nothing of the master.
        master_last_io_seconds_ago: 0,
        master_sync_in_progress: Number(this.syncing),
        master_replid: master.id,
        slave_repl_offset: master.passedFullSync && !this.syncing ? offset : undefined,
      }
    );
  }

  #dial(host: string, port: number, timeout: number): Promise<Caller> {
    return Caller.open({ host, port, timeout, localAddress: this.#host.ip });
  }

  async #greet(host: string, port: number): Promise<{ caller: Caller; id: string }> {
    const caller = await this.#dial(host, port, GREETING_MS);
    try {
      return { caller, id: String(await caller.call('REPLCONF', 'capa', 'dragonfly')) };
    } catch (error) {
      caller.socket.destroy();
      throw error;
    }
  }

  /** Valkey dials this for each attempt to reach its master. */
  async #tunnel(local: Socket): Promise<void> {
    const master = this.#master;
    this.#attempt = local;
    // What Valkey says is held back until there is a master to hear it.
    const held = local.pipe(new PassThrough());
    if (!master || master.broken) throw new Error('No master');
    const { caller, id } = await this.#greet(master.host, master.port);
    const remote = caller.release();
    tie(local, remote);
    if (local !== this.#attempt) throw new Error('Superseded');
    if (id !== master.id && this.#options.breakOnRestart) {
      master.broken = true;
      throw new Error('Encountered different master repl id');
    }
    Object.assign(master, { id, tunnel: remote, synced: false });
    remote.on('close', () => {
      if (master.tunnel === remote) master.tunnel = undefined;
    });
    await setTimeout(this.#options.loadMs);
    held.pipe(remote).pipe(local);
    while (master.tunnel === remote && !master.synced) {
      await setTimeout(10);
      master.synced = (await this.#valkey.info('replication')).get('master_link_status') === 'up';
      master.passedFullSync ||= master.synced;
    }
  }
}

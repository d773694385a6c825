import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join, posix } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { followReadinessProbe } from '../../../src/sandbox/probes.ts';
import type { Container } from '../../../src/sandbox/program.ts';
import { load, type Message, RaftNode, save } from './raft.ts';

/** What the servers of one test share: NATS, and the databases. */
export interface World {
  servers: Set<StandIn>;
  databases: Map<string, Stored>;
}

interface Stored {
  clusterId: string;
  nodeId?: string;
  messages: Message[];
}

const TICK_MS = 25;
const JOIN_TICKS = 40;
const SWITCHES = /^(clustered|SD|SV|cluster_(bootstrap|raft_logging|allow_add_remove_node))$/;

function parseFlags(words: string[]) {
  const flags: Record<string, string | undefined> = {};
  for (let index = 0; index < words.length; index++) {
    const [, name = '', value] = /^--?([^=]+)(?:=(.*))?$/.exec(words[index]!)!;
    flags[name] = value ?? (SWITCHES.test(name) ? 'true' : words[++index]);
  }
  return flags;
}

/**
 * A stand-in for nats-streaming-server, written from its source at v0.23.2: how it starts, founds, joins and
 * locks, and what it reports. It takes its version from the image's tag. Clients call it directly.
 */
export class StandIn {
  state = 'STANDALONE';
  raft?: RaftNode;
  readonly flags: Record<string, string | undefined>;
  readonly #container: Container;
  readonly #world: World;
  readonly #minor: number;
  readonly #config: any;
  readonly #storeKey: string;
  #store?: Stored;
  #removed = false;

  constructor(container: Container, world: World) {
    const flags = parseFlags([...container.command.slice(1), ...container.args]);
    this.flags = flags;
    this.#container = container;
    this.#world = world;
    this.#minor = Number(/:0\.(\d+)/.exec(container.spec.image!)?.[1] ?? 25);
    const config = flags.sc ? JSON.parse(readFileSync(this.#path(flags.sc), 'utf8')) : {};
    this.#config = config.streaming ?? config;
    this.#storeKey = flags.dir
      ? this.#path(flags.dir, 'server.json')
      : (flags.sql_source ?? this.#config.sql?.source);
  }

  get serving(): boolean {
    if (!this.#store || !this.#alive) return false;
    return this.raft ? this.raft.role === 'Leader' : true;
  }

  get messages(): Message[] {
    return this.raft?.messages ?? this.#store?.messages ?? [];
  }

  get #alive(): boolean {
    return !this.#container.killed.aborted && !this.#container.frozen;
  }

  get #peers(): StandIn[] {
    const { cluster_id } = this.flags;
    return [...this.#world.servers].filter((other) => other.#alive && other.flags.cluster_id === cluster_id);
  }

  handles(channel: string): boolean {
    if (!this.#config.partitioning) return true;
    const pattern = (text: string) => text.replaceAll('.', '\\.').replaceAll('*', '[^.]+').replace('>', '.+');
    return Object.keys(this.#config.store_limits.channels).some((text) =>
      channel.match(`^${pattern(text)}$`),
    );
  }

  publish(message: Message): boolean {
    if (this.raft) return this.raft.commit({ message });
    this.#store!.messages.push(message);
    this.#save();
    return true;
  }

  changeVoters(change: string, id: string): string | undefined {
    if (!this.raft || !this.flags.cluster_allow_add_remove_node) return undefined;
    const others = this.raft.voters.filter((voter) => voter !== id);
    if (!this.raft.commit({ voters: change === 'add' ? [...others, id] : others }))
      return '-ERR leadership lost';
    this.#removed = change === 'remove' && id === this.raft.id;
    return '+OK';
  }

  async run(): Promise<number> {
    const { flags } = this;
    const { listen, resolve, stopping } = this.#container;
    if (flags.cluster_allow_add_remove_node && this.#minor < 19)
      throw new Error('flag provided but not defined');
    if (resolve(new URL(flags.nats_server!).hostname).length === 0) throw new Error('no servers available');
    if (flags.store === 'SQL' && !this.#storeKey) throw new Error('sql: unknown driver ""');
    this.#world.servers.add(this);
    try {
      if (flags.ft_group) this.state = 'FT_STANDBY';
      else if (flags.clustered) await this.#startRaft();
      else this.#startAlone();
      const monitor = createServer((request, response) =>
        response.end(JSON.stringify(this.#page(request.url!))),
      );
      await listen(monitor, Number(flags.m));
      followReadinessProbe(this.#container);
      while (!stopping.aborted && !this.#removed) await this.#tick();
      return 0;
    } finally {
      this.#world.servers.delete(this);
    }
  }

  async #tick() {
    await sleep(TICK_MS);
    if (!this.#alive) return;
    this.raft?.tick();
    const locked = this.#peers.some(
      (other) => other.state === 'FT_ACTIVE' && other.#storeKey === this.#storeKey,
    );
    if (this.state !== 'FT_STANDBY' || locked) return;
    this.state = 'FT_ACTIVE';
    this.#open();
  }

  #startAlone() {
    if (!this.#config.partitioning && this.#peers.some(({ serving }) => serving)) {
      throw new Error('discovered another streaming server with this cluster ID');
    }
    this.#open();
  }

  async #startRaft() {
    const { cluster_node_id, cluster_log_path, cluster_id, cluster_peers, cluster_bootstrap } = this.flags;
    this.state = 'CLUSTERED';
    const recovered = this.#open();
    const id = this.#store!.nodeId;
    if (!id) throw new Error('cannot restart server in clustered mode if it was not previously clustered');
    const file = this.#path(cluster_log_path ?? `${cluster_id}/${cluster_node_id}`, 'raft.json');
    const raft = new RaftNode(id, file, (peer) => this.#peers.find(({ raft }) => raft?.id === peer)?.raft);
    if (recovered && !raft.hadState)
      throw new Error('streaming state was recovered but cluster log path is empty');
    this.raft = raft;
    if (raft.hadState) return;
    const peers = cluster_peers?.split(',').filter((peer) => peer && peer !== id) ?? [];
    if (peers.length > 0 || cluster_bootstrap === 'true') return raft.found(peers);
    for (let attempt = 0; attempt < JOIN_TICKS && this.#alive; attempt++) {
      const leader = this.#peers.find(({ serving }) => serving)?.raft;
      if (leader?.commit({ voters: [...new Set([...leader.voters, id])] })) return;
      await this.#tick();
    }
    throw new Error('failed to join Raft group');
  }

  /** Opens the store, and tells whether it held state. */
  #open(): boolean {
    const { dir, cluster_id = '', cluster_node_id } = this.flags;
    const found = dir ? load<Stored>(this.#storeKey) : this.#world.databases.get(this.#storeKey);
    if (found && found.clusterId !== cluster_id) throw new Error('cluster ID does not match recovered value');
    this.#store = found ?? { clusterId: cluster_id, nodeId: cluster_node_id, messages: [] };
    this.#save();
    return found !== undefined;
  }

  #save() {
    if (this.flags.dir) save(this.#storeKey, this.#store);
    else if (this.flags.store === 'SQL') this.#world.databases.set(this.#storeKey, this.#store!);
  }

  #page(url: string) {
    if (!url.includes('channelsz')) {
      const role = this.#minor > 12 ? this.raft?.role : undefined;
      return { cluster_id: this.#store?.clusterId ?? '', state: this.state, role };
    }
    const counts = new Map<string, number>();
    for (const { channel } of this.messages) counts.set(channel, (counts.get(channel) ?? 0) + 1);
    return counts.size > 0 ? { channels: [...counts].map(([name, last_seq]) => ({ name, last_seq })) } : {};
  }

  #path(path: string, ...within: string[]): string {
    return join(this.#container.hostPath(posix.resolve('/', path)), ...within);
  }
}

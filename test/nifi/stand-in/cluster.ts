import { randomUUID } from 'node:crypto';
import type { NifiNode } from './node.ts';
import { refuse } from './refusal.ts';
import { Tenants } from './tenants.ts';

const ELECTION_MS = 150;
/** Stands for the 40 s in which a dead node is still listed as connected. */
const MISSED_HEARTBEATS_MS = 1000;

export interface Entry {
  node: NifiNode;
  status: string;
  /** Since when its status, or its silence, has lasted. */
  since: number;
  /** From its last heartbeat, which is dropped when it is disconnected. */
  queued?: number;
}

/** What the coordinator knows, after NodeClusterCoordinator and AbstractHeartbeatMonitor. */
export class Cluster {
  readonly entries = new Map<string, Entry>();
  readonly tenants = new Tenants();
  readonly root = randomUUID();
  readonly config = { version: 0, maxTimerDrivenThreadCount: 10, maxEventDrivenThreadCount: 1 };
  readonly tasks: { id: string; version: number; name: string; state: string; properties: any }[] = [];
  coordinator?: NifiNode;
  #vacantSince = 0;

  connected() {
    return [...this.entries.values()].filter(({ status }) => status === 'CONNECTED').map(({ node }) => node);
  }

  /** A node asks to join. Whoever had its address before is forgotten. */
  admit(node: NifiNode) {
    const peer = this.connected().find((other) => other.alive);
    if (peer && !node.canJoin(peer)) return false;
    if (!peer && this.tenants.policies.length === 0) node.seed(this.tenants);
    for (const [id, entry] of this.entries)
      if (entry.node.config.host === node.config.host) this.entries.delete(id);
    this.entries.set(node.id, { node, status: 'CONNECTING', since: Date.now() });
    return true;
  }

  /** What would happen by heartbeats and messages. */
  tick() {
    const now = Date.now();
    for (const entry of this.entries.values()) {
      const { node, status } = entry;
      if (!node.alive) {
        const expected = status === 'CONNECTED' || status === 'CONNECTING';
        if (expected && now - entry.since > MISSED_HEARTBEATS_MS) this.set(entry, 'DISCONNECTED');
      } else if (status === 'CONNECTING' || status === 'CONNECTED') {
        Object.assign(entry, { status: 'CONNECTED', since: now, queued: node.queued });
        Object.assign(node, { connected: true, running: 1 });
      } else if (now - entry.since > 50) {
        node.connected = false;
        const peers = this.connected().filter((peer) => peer.alive);
        if (status === 'OFFLOADING' && node.offloadSome(peers)) this.set(entry, 'OFFLOADED');
      }
    }
    if (this.coordinator && !(this.coordinator.alive && this.coordinator.connected)) {
      this.coordinator = undefined;
      this.#vacantSince = now;
    }
    if (now - this.#vacantSince > ELECTION_MS)
      this.coordinator ??= this.connected().find((node) => node.alive);
  }

  set(entry: Entry, status: string) {
    Object.assign(entry, { status, since: Date.now(), queued: undefined });
  }

  update(id: string, status: string) {
    const entry = this.entries.get(id) ?? refuse(404, `No node exists with ID ${id}`);
    if (status === 'CONNECTING') this.set(entry, status);
    if (status === 'DISCONNECTING') {
      if (entry.status === 'CONNECTED' && this.connected().length === 1) {
        refuse(409, `Cannot disconnect node ${id} because it is the only node currently connected`);
      }
      this.set(entry, 'DISCONNECTED');
    }
    if (status === 'OFFLOADING' && !entry.status.startsWith('OFFLOAD')) {
      if (entry.status !== 'DISCONNECTED')
        refuse(409, `Cannot offload node ${id} because it is not currently disconnected`);
      this.set(entry, status);
    }
    return this.describe(entry);
  }

  remove(id: string) {
    const { status } = this.entries.get(id) ?? refuse(404, `Cannot remove Node with ID ${id}`);
    if (status !== 'OFFLOADED' && status !== 'DISCONNECTED') {
      refuse(409, `Cannot remove Node with ID ${id} because it is not disconnected or offloaded`);
    }
    this.entries.delete(id);
  }

  describe({ node, status, queued }: Entry) {
    return {
      nodeId: node.id,
      address: node.config.host,
      apiPort: node.config.port,
      status,
      roles: node === this.coordinator ? ['Primary Node', 'Cluster Coordinator'] : [],
      queued: queued === undefined ? undefined : `${queued.toLocaleString('en')} / ${queued} KB`,
    };
  }
}

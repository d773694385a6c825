import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { kinds } from '../../src/index.ts';
import { dragonfly } from '../../src/operators/dragonfly/index.ts';
import { Caller } from '../../src/sandbox/dragonfly/resp.ts';
import { type Bed, dragonflyStandIn, type Live } from '../support/index.ts';

export const CACHE = 'Dragonfly/cache';
export const withDragonfly = { operators: [dragonfly], programs: { dragonfly: dragonflyStandIn } };

export function cache(spec: object, name = 'cache') {
  return { apiVersion: 'dragonflydb.io/v1alpha1', kind: 'Dragonfly', metadata: { name }, spec };
}

export function secret(name: string, stringData: Record<string, string>) {
  return { apiVersion: 'v1', kind: 'Secret', metadata: { name }, stringData };
}

export function claimOf(storage: string) {
  return { accessModes: ['ReadWriteOnce'], resources: { requests: { storage } } };
}

export const ipOf = async (bed: Bed, pod: string): Promise<string> =>
  (await bed.get(`Pod/${pod}`)).status.podIP;

/** One command on a pod's admin port. */
export async function ask(bed: Bed, pod: string, ...command: string[]): Promise<any> {
  const caller = await Caller.open({ host: await ipOf(bed, pod), port: 9999, timeout: 30_000 });
  return caller.call(...command).finally(() => caller.socket.destroy());
}

export async function withRole(bed: Bed, role: string): Promise<string[]> {
  return (await bed.list('Pod', `app=cache,role=${role}`)).map(({ metadata }) => metadata.name);
}

/** Waits until one pod, other than `former`, is behind the Service. */
export function masterOf(bed: Bed, former?: string): Promise<string> {
  return bed.eventually(async () => {
    const masters = await withRole(bed, 'master');
    expect(masters).toHaveLength(1);
    expect(masters[0]).not.toBe(former);
    return masters[0]!;
  }, 120_000);
}

/** Waits until the resource is ready, and every pod has its role and the master's keys. */
export function settled(bed: Bed): Promise<string> {
  return bed.eventually(async () => {
    const { spec, status, metadata } = await bed.get(CACHE);
    expect(status).toMatchObject({ phase: 'Ready', observedGeneration: metadata.generation });
    expect(status.conditions).toContainEqual(expect.objectContaining({ type: 'Ready', status: 'True' }));
    expect(await withRole(bed, 'master')).toEqual([status.master]);
    const replicas = await withRole(bed, 'replica');
    expect(replicas).toHaveLength(spec.replicas - 1);
    const [, id] = /master_replid:(\w+)/.exec(await ask(bed, status.master, 'INFO', 'replication'))!;
    for (const replica of replicas) {
      expect(await ask(bed, replica, 'INFO', 'replication')).toMatch(
        new RegExp(`link_status:up.*${id}\\s+slave_repl_offset`, 's'),
      );
    }
    return status.master as string;
  }, 120_000);
}

/** Creates the resource, and writes a key that every pod has when this resolves to the master's name. */
export async function seeded(bed: Bed, spec: object): Promise<string> {
  await bed.apply(cache(spec));
  const master = await settled(bed);
  await ask(bed, master, 'SET', 'seed', 'kept');
  await expectSeedEverywhere(bed);
  return master;
}

export function expectSeedEverywhere(bed: Bed): Promise<unknown> {
  return bed.eventually(async () => {
    const pods = await bed.list('Pod', 'app=cache');
    expect(pods).not.toEqual([]);
    for (const { metadata } of pods) expect(await ask(bed, metadata.name, 'GET', 'seed')).toBe('kept');
  });
}

export async function leadWith(bed: Bed, pod: string): Promise<void> {
  if ((await settled(bed)) === pod) return;
  await bed.annotate(CACHE, { 'keelson.dev/switchover': `${Date.now()}/${pod}` });
  await bed.eventually(async () => expect(await settled(bed)).toBe(pod));
}

export async function uids(bed: Bed, kind = 'Pod'): Promise<Record<string, string>> {
  return Object.fromEntries((await bed.list(kind)).map(({ metadata }) => [metadata.name, metadata.uid!]));
}

/** Watches every state of the pods. `stop` fails if two were ever in the Service, and gives the masters in order. */
export async function watchMasters(bed: Bed): Promise<{ stop(): Promise<string[]> }> {
  const stopped = new AbortController();
  const options = {
    namespace: bed.namespace,
    labelSelector: 'app=cache,role=master',
    signal: stopped.signal,
  };
  const { items, resourceVersion } = (await bed.client.pages(kinds.Pod, options).next()).value;
  const now = new Set<string>(items.map((pod: Live) => pod.metadata.name));
  const history = [...now];
  let most = now.size;
  const watching = (async () => {
    for await (const { type, object } of bed.client.watch(kinds.Pod, resourceVersion, options)) {
      const { name } = object.metadata;
      if (type === 'DELETED') now.delete(name);
      if (type !== 'ADDED') continue;
      most = Math.max(most, now.add(name).size);
      if (history.at(-1) !== name) history.push(name);
    }
  })().catch(() => {});
  return {
    async stop() {
      const [last] = await withRole(bed, 'master');
      await bed.eventually(() => now.has(last!));
      stopped.abort();
      await watching;
      expect(most, 'pods in the Service at once').toBe(1);
      return history;
    },
  };
}

/**
 * A client that writes without pause. Like most, it keeps its connection through error replies, and dials the
 * Service again only when the connection closes or falls silent, as one to a pod that is gone may.
 */
export async function startWriter(bed: Bed) {
  const key = `written-${randomUUID()}`;
  const acknowledged: string[] = [];
  let running = true;
  let caller: Caller | undefined;
  let refusal = '';
  const writing = (async () => {
    for (let value = 0; running; value++) {
      try {
        if (!caller || caller.socket.destroyed) {
          const [host] = bed.node.resolve('cache');
          caller = host ? await Caller.open({ host, port: 6379, timeout: 10_000 }) : undefined;
        }
        if (await caller?.call('SADD', key, String(value))) acknowledged.push(String(value));
      } catch (error) {
        refusal = `${caller?.socket.remoteAddress} last said ${error}`;
      }
      await sleep(2, undefined, { ref: false });
    }
  })();
  const progress = (): Promise<unknown> => {
    const goal = acknowledged.length + 5;
    return bed.eventually(() => expect(acknowledged.length, refusal).toBeGreaterThan(goal));
  };
  await progress();
  return {
    /** Fails unless writes still succeed, and the master has every one that was acknowledged. */
    async expectNothingLost() {
      await progress().finally(() => (running = false));
      await writing;
      caller?.socket.destroy();
      const read = async () => ask(bed, await masterOf(bed), 'SMEMBERS', key);
      const stored = new Set(await bed.eventually(read, 120_000));
      expect(acknowledged.filter((value) => !stored.has(value))).toEqual([]);
    },
  };
}

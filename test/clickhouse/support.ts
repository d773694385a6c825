import { request } from 'undici';
import { expect } from 'vitest';
import { clickhouse } from '../../src/operators/clickhouse/index.ts';
import type { Bed, Live, TestbedOptions } from '../support/index.ts';
import { World } from './stand-in.ts';

type AnyBed = Omit<Bed, 'node'>;

export const DB = 'ClickHouseInstallation/db';
export const label = (name: string) => `clickhouse.altinity.com/${name}`;
export const podOf = (host: string) => `chi-db-main-${host}-0`;

export interface Shape {
  shards?: number;
  replicas?: number;
  image?: string;
  storage?: string;
  reclaimPolicy?: string;
  serviceType?: string;
  cluster?: object;
  configuration?: object;
  container?: object;
  spec?: object;
}

export function installation(shape: Shape = {}) {
  const {
    shards = 1,
    replicas = 2,
    image = 'clickhouse-server:25.8',
    storage = '1Gi',
    reclaimPolicy,
  } = shape;
  const type = shape.serviceType;
  const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage } } };
  return {
    apiVersion: 'clickhouse.altinity.com/v1',
    kind: 'ClickHouseInstallation',
    metadata: { name: 'db' },
    spec: {
      defaults: {
        templates: {
          podTemplate: 'server',
          dataVolumeClaimTemplate: 'data',
          serviceTemplate: type && 'clients',
        },
      },
      configuration: {
        zookeeper: { nodes: [{ host: 'zookeeper' }] },
        users: { 'app/password': 'first', 'app/networks/ip': '::/0' },
        clusters: [
          { name: 'main', layout: { shardsCount: shards, replicasCount: replicas }, ...shape.cluster },
        ],
        ...shape.configuration,
      },
      templates: {
        podTemplates: [
          { name: 'server', spec: { containers: [{ name: 'clickhouse', image, ...shape.container }] } },
        ],
        volumeClaimTemplates: [{ name: 'data', reclaimPolicy, spec: claim }],
        serviceTemplates: type && [{ name: 'clients', spec: { type, ports: [{ port: 8123 }] } }],
      },
      ...shape.spec,
    },
  };
}

export async function change(bed: AnyBed, shape: Shape): Promise<Live> {
  await bed.apply(installation(shape));
  return bed.ready(DB, 150_000);
}

/** One statement on a connection of its own. It throws what the server refuses. */
export async function query(host: string, text: string, parameters: Record<string, string | number> = {}) {
  const { statusCode, body } = await request(`http://${host}:8123/`, {
    method: 'POST',
    body: text,
    query: { user: 'app', password: 'first', ...parameters },
    reset: true,
    signal: AbortSignal.timeout(20_000),
  });
  const answer = (await body.text()).trim();
  if (statusCode !== 200) throw new Error(answer);
  return answer;
}

export async function ipOf(bed: AnyBed, pod: string): Promise<string> {
  return (await bed.get(`Pod/${pod}`)).status.podIP;
}

export async function servingPods(bed: AnyBed): Promise<string[]> {
  return (await bed.list('Pod', `${label('ready')}=yes`)).map(({ metadata }) => metadata.name);
}

export async function uidsOf(bed: AnyBed, ...kinds: string[]): Promise<Record<string, string>> {
  const objects = (await Promise.all(kinds.map((kind) => bed.list(kind)))).flat();
  return Object.fromEntries(objects.map(({ kind, metadata }) => [`${kind}/${metadata.name}`, metadata.uid!]));
}

/** Waits until the resource is not ready, for a reason that reads like this. */
export function waitsFor(bed: AnyBed, message: string | RegExp): Promise<unknown> {
  return bed.eventually(async () =>
    expect((await bed.condition(DB, 'Ready', 'False')).message).toMatch(message),
  );
}

export async function approve(bed: AnyBed): Promise<void> {
  const { status } = await bed.get(DB);
  await bed.annotate(DB, { 'keelson.dev/approve': status.approvals.map(({ id }) => id).join() });
}

/** Deletes a host's claim and its pod, as happens when a node with a local disk is replaced. */
export async function loseDisk(bed: AnyBed, pod: string): Promise<void> {
  const claim = `PersistentVolumeClaim/data-${pod}`;
  const { uid } = (await bed.get(claim)).metadata;
  await bed.delete(claim);
  await bed.delete(`Pod/${pod}`);
  await bed.eventually(async () => {
    const [now, holder] = [await bed.find(claim), await bed.find(`Pod/${pod}`)];
    // A pod that was made while the old claim was going waits for it for good.
    if (!now && holder?.status.phase === 'Pending') await bed.delete(holder).catch(() => {});
    expect(now?.metadata.uid ?? uid).not.toBe(uid);
  }, 90_000);
}

export const ORDERS = 'CREATE TABLE default.orders (id Int64) ENGINE = ReplicatedMergeTree ORDER BY id';

/** A testbed whose ClickHouse pods run the stand-in. With a shape, it is ready and has 100 replicated orders. */
export async function withStandIn(
  start: (options: TestbedOptions) => Promise<Bed>,
  shape?: Shape,
  options: TestbedOptions = {},
) {
  const world = new World();
  const bed = await start({
    operators: [clickhouse],
    programs: { 'clickhouse-server': world.program },
    ...options,
  });
  const server = (host: string) => world.servers.get(podOf(host))!;
  if (shape) {
    await change(bed, shape);
    for (const each of world.servers.values()) each.execute(ORDERS);
    server('0-0').insert('orders', 100);
    for (const each of world.servers.values()) each.rowsOf('orders');
  }
  const replicasOf = (shard: string) =>
    [...(world.keeper.get(`/tables/${shard}/orders`)?.replicas ?? [])].sort();
  return { bed, world, server, replicasOf };
}

/** The writes that are not the resource's status, an event or a nudge to a pod. */
export async function objectWrites(bed: AnyBed, action: () => Promise<unknown>): Promise<string[]> {
  const writes = await bed.writesDuring(action);
  return writes
    .filter(
      ({ resource, verb }) =>
        verb === 'delete' || !/^(?:pods|events|clickhouseinstallations)$/.test(resource),
    )
    .map(({ resource, name }) => `${resource}/${name}`);
}

// ClickHouse 18.16 and ZooKeeper from Debian, in real containers. In the first story, Keelson is a pod too.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { clickhouse } from '../../src/operators/clickhouse/index.ts';
import {
  CLICKHOUSE,
  clickhouseImage,
  install,
  keelsonImage,
  test,
  ZOOKEEPER,
  zookeeperImage,
} from '../support/real-node/index.ts';
import {
  approve,
  change,
  DB,
  installation,
  ipOf,
  loseDisk,
  objectWrites,
  podOf,
  query,
  type Shape,
} from './support.ts';

const SEEDS = 1000;
const quick = {
  image: CLICKHOUSE,
  container: { readinessProbe: { httpGet: { path: '/ping', port: 'http' }, periodSeconds: 1 } },
};

const zookeeper = `
apiVersion: v1
kind: Pod
metadata: {name: zookeeper, labels: {app: zookeeper}}
spec:
  containers:
    - {name: zookeeper, image: "${ZOOKEEPER}", readinessProbe: {tcpSocket: {port: 2181}, periodSeconds: 1}}
---
apiVersion: v1
kind: Service
metadata: {name: zookeeper}
spec: {selector: {app: zookeeper}, ports: [{port: 2181}]}
`;

const schema = [
  'CREATE DATABASE shop',
  `CREATE TABLE shop.orders (id Int64) ENGINE = ReplicatedMergeTree('/orders/{shard}', '{replica}') ORDER BY id`,
  'CREATE TABLE shop.all_orders AS shop.orders ENGINE = Distributed(main, shop, orders, rand())',
  'CREATE VIEW shop.a_seeds AS SELECT id FROM shop.all_orders WHERE id < 0',
  `INSERT INTO shop.orders SELECT -1 - toInt64(number) FROM numbers(${SEEDS})`,
];

/** Inserts and reads through the Service without pause, each time on a new connection. */
function startClients(service: string) {
  const acknowledged: number[] = [];
  const wrongReads: string[] = [];
  let [running, reads, attempts, id] = [true, 0, 0, 0];
  let gate: Promise<unknown> = Promise.resolve();
  const repeat = async (step: () => Promise<unknown>) => {
    while (running) await Promise.all([step(), sleep(100)]);
  };
  const insert = async () => {
    const value = id++;
    const statement = `INSERT INTO shop.all_orders VALUES (${value})`;
    await query(service, statement, { insert_distributed_sync: 1 }).then(
      () => acknowledged.push(value),
      () => {},
    );
  };
  const read = async () => {
    // The first count is over the cluster, and the second needs the table of the replica that answers.
    const both = 'SELECT count() FROM shop.a_seeds WHERE (SELECT count() FROM shop.orders) >= 0';
    const answer = await query(service, both).catch(String);
    attempts++;
    if (answer === `${SEEDS}`) reads++;
    else if (/^\d+$|doesn't exist/.test(answer)) wrongReads.push(answer);
  };
  const inTurn = (action: () => Promise<unknown>) => {
    const result = gate.then(action);
    gate = result.catch(() => {});
    return result;
  };
  const loops = Promise.all([repeat(() => inTurn(insert)), repeat(read)]);
  return {
    acknowledged,
    wrongReads,
    progress: () => Math.min(reads, acknowledged.length),
    attempts: () => attempts,
    withoutInserts: inTurn,
    stop() {
      running = false;
      return loops;
    },
  };
}

test('under load, replicas and a shard come and go, pods roll, a claim grows and a disk is lost', {
  timeout: 600_000,
}, async ({ start, onTestFinished }) => {
  const images = [clickhouseImage(), zookeeperImage(), keelsonImage()];
  const bed = await start({ operators: [clickhouse], running: false, images });
  const uninstall = await install(bed, 'for-clickhouse', '--operators=clickhouse');
  const on = async (host: string, text: string) => query(await ipOf(bed, podOf(host)), text);
  let shape: Shape = { ...quick, replicas: 1 };
  await bed.apply(zookeeper);
  await Promise.all([change(bed, shape), bed.ready('Pod/zookeeper')]);
  for (const statement of schema) await bed.eventually(() => on('0-0', statement));

  const clients = startClients(`clickhouse-db.${bed.namespace}`);
  onTestFinished(() => clients.stop());
  const step = async (more: Shape, meanwhile?: () => Promise<unknown>) => {
    shape = { ...shape, ...more };
    await bed.apply(installation(shape));
    await meanwhile?.();
    await bed.ready(DB, 150_000);
    const before = clients.progress();
    await bed.eventually(() => expect(clients.progress()).toBeGreaterThan(before));
    expect(clients.wrongReads).toEqual([]);
  };
  const synced = (shard: number) =>
    bed.eventually(async () => {
      const count = (replica: number) => on(`${shard}-${replica}`, 'SELECT count() FROM shop.orders');
      expect(await count(0)).toBe(await count(1));
    });
  const removeByHand = async (path: string) => {
    await bed.eventually(
      async () => expect((await bed.stalled(DB, 'StaleReplica')).message).toContain(path),
      120_000,
    );
    expect(await bed.kubectl(['exec', 'zookeeper', '--', 'zk', 'deleteall', path])).toMatchObject({
      code: 0,
    });
  };

  await step({ replicas: 3 });
  expect(await on('0-2', 'SELECT count() FROM shop.orders WHERE id < 0')).toBe(`${SEEDS}`);

  await step({ replicas: 2 }, () => removeByHand('/orders/0/replicas/chi-db-main-0-2'));
  expect(await on('0-0', 'SELECT total_replicas FROM system.replicas')).toBe('2');

  await step({ shards: 2 });
  await bed.eventually(async () => expect(await on('1-1', 'SELECT count() FROM shop.orders')).not.toBe('0'));

  const shards = await Promise.all(
    ['0', '1'].map((shard) => bed.recordPods(`clickhouse.altinity.com/shard=${shard}`)),
  );
  await step({ configuration: { settings: { max_connections: 2000 } } });
  expect(shards).toMatchObject([0, 1].map(() => ({ restarted: { length: 2 }, lowestReady: 1 })));

  const pods = await bed.recordPods();
  await step({ storage: '2Gi' });
  expect((await bed.get(`PersistentVolumeClaim/data-${podOf('1-1')}`)).status.capacity.storage).toBe('2Gi');
  expect(pods.restarted).toEqual([]);

  // Replication is asynchronous, so no operator could save a row that only the lost disk had.
  await clients.withoutInserts(async () => {
    await synced(0);
    await loseDisk(bed, podOf('0-0'));
  });
  await step({}, async () => {
    // The new pod passes its probes and has no table, for as long as the test leaves it so.
    await bed.stalled(DB, 'StaleReplica');
    await bed.ready(`Pod/${podOf('0-0')}`);
    const goal = clients.attempts() + 50;
    await bed.eventually(() => clients.attempts() > goal);
    const slices = await bed.list('EndpointSlice', 'kubernetes.io/service-name=clickhouse-db');
    const behind = slices.flatMap(({ endpoints }) => endpoints).map(({ targetRef }) => targetRef.name);
    expect(behind.sort()).toEqual(['0-1', '1-0', '1-1'].map(podOf));
    await removeByHand('/orders/0/replicas/chi-db-main-0-0');
  });

  await clients.stop();
  await Promise.all([0, 1].map(synced));
  const idsOn = async (host: string) => {
    return (await on(host, 'SELECT id FROM shop.orders')).split('\n').map(Number);
  };
  for (const replica of [0, 1]) {
    const stored = new Set([...(await idsOn(`0-${replica}`)), ...(await idsOn(`1-${replica}`))]);
    expect(clients.acknowledged.filter((id) => !stored.has(id))).toEqual([]);
  }

  const rows = (await idsOn('1-0')).length;
  await bed.apply(installation({ ...shape, shards: 1 }));
  expect((await bed.stalled(DB, 'ApprovalRequired')).message).toContain(
    `shard main/1 takes away ${rows.toLocaleString('en')} row`,
  );
  await approve(bed);
  await bed.ready(DB, 150_000);
  expect(await on('0-0', "SELECT count() FROM system.clusters WHERE cluster = 'main'")).toBe('2');
  await uninstall();
});

test('once Ready, the new password works and the old one fails, after one write and no restart', {
  timeout: 300_000,
}, async ({ start }) => {
  const bed = await start({ operators: [clickhouse], images: [clickhouseImage()] });
  await bed.setLoadBalancerClass('example.com/cloud');
  const resource = (password: string) => {
    const configuration = { users: { 'app/password': password, 'app/networks/ip': '::/0' } };
    return installation({ ...quick, shards: 2, configuration, serviceType: 'LoadBalancer' });
  };
  await bed.apply(resource('first'));
  const { status } = await bed.ready(DB, 150_000);
  const everywhere = (password: string) =>
    Promise.all(status['pod-ips'].map((ip) => query(ip, 'SELECT 1', { password }).catch(() => 'refused')));
  expect(await everywhere('first')).toEqual(['1', '1', '1', '1']);
  await expect(query(status['pod-ips'][0], 'SELECT 1', { user: 'default', password: '' })).rejects.toThrow(
    'not allowed',
  );

  const pods = await bed.recordPods();
  const writes = await objectWrites(bed, async () => {
    const began = Date.now();
    await bed.apply(resource('a <second> & "better" one'));
    await bed.ready(DB);
    console.log(`Ready with the new password after ${Date.now() - began} ms`);
  });
  expect(await everywhere('a <second> & "better" one')).toEqual(['1', '1', '1', '1']);
  expect(await everywhere('first')).toEqual(['refused', 'refused', 'refused', 'refused']);
  expect(writes).toEqual(['secrets/chi-db-common-usersd']);
  expect(pods.restarted).toEqual([]);
});

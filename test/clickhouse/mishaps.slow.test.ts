import { spawn } from 'node:child_process';
import { clickhouse } from '../../src/operators/clickhouse/index.ts';
import { CLI } from '../support/cli.ts';
import { everyKillPoint, test } from '../support/index.ts';
import type { World } from './stand-in.ts';
import { change, DB, installation, podOf, servingPods, uidsOf, waitsFor, withStandIn } from './support.ts';

test('a replica is replaced by one of another name, wherever the operator is killed', {
  timeout: 900_000,
}, async ({ start, expect }) => {
  const worlds = new Map<object, World>();
  const named = (name: string) => ({ cluster: { layout: { replicas: [{ name }] } } });
  const open = async () => {
    const { bed, world } = await withStandIn(start, named('0'));
    worlds.set(bed, world);
    return bed;
  };
  await everyKillPoint(
    open,
    {
      act: (bed) => bed.apply(installation(named('b'))),
      async assert(bed) {
        await bed.ready(DB, 150_000);
        const { servers, keeper } = worlds.get(bed)!;
        expect(await servingPods(bed)).toEqual([podOf('0-b')]);
        expect(servers.get(podOf('0-b'))!.rowsOf('orders')).toBe(100);
        expect([...keeper.get('/tables/0/orders')!.replicas]).toEqual(['chi-db-main-0-b']);
      },
    },
    { concurrency: 6 },
  );
});

test.concurrent('rows that reach a replica after its last sync keep it in ZooKeeper, and come back with it', async ({
  start,
  expect,
}) => {
  const { bed, world, server, replicasOf } = await withStandIn(start, { reclaimPolicy: 'Delete' });
  const undo = await bed.refuse({ resource: 'statefulsets', operations: ['DELETE'], message: 'not yet' });
  await bed.apply(installation({ replicas: 1, reclaimPolicy: 'Delete' }));
  await waitsFor(bed, 'not yet');
  world.lagging.add(podOf('0-0'));
  server('0-1').insert('orders', 3);
  undo();
  expect((await bed.stalled(DB, 'ApprovalRequired')).message).toContain('rows that only the removed');
  expect(replicasOf('0')).toHaveLength(2);

  world.lagging.clear();
  await change(bed, { reclaimPolicy: 'Delete' });
  expect(server('0-0').rowsOf('orders')).toBe(103);
});

test.concurrent('a new shard gets only what its schema policy allows', async ({ start, expect }) => {
  const cluster = { schemaPolicy: { shard: 'DistributedTablesOnly' } };
  const { bed, server } = await withStandIn(start, { replicas: 1, cluster });
  server('0-0').execute(
    "CREATE TABLE default.everywhere (id Int64) ENGINE = Distributed('main', 'default', 'orders')",
  );
  server('0-0').execute('CREATE TABLE default.notes (id Int64) ENGINE = MergeTree ORDER BY id');
  await change(bed, { shards: 2, replicas: 1, cluster });
  expect(server('1-0').tables.map(({ name }) => name)).toEqual(['orders', 'everywhere']);
});

test.concurrent('a claim that cannot grow is kept, and the resource says so', async ({ start, expect }) => {
  const { bed } = await withStandIn(start, {});
  const kept = await uidsOf(bed, 'PersistentVolumeClaim', 'Pod');
  await bed.refuse({ resource: 'persistentvolumeclaims', operations: ['UPDATE'], message: 'over the quota' });
  await bed.apply(installation({ storage: '2Gi' }));
  await waitsFor(bed, 'over the quota');
  expect(await uidsOf(bed, 'PersistentVolumeClaim', 'Pod')).toEqual(kept);
});

test.concurrent('a release that renders pods differently restarts none, and no operator is needed to delete the namespace', async ({
  start,
  expect,
}) => {
  const { bed } = await withStandIn(start, {});
  const pods = await bed.recordPods();
  const render: typeof clickhouse.render = (resource, inputs) => {
    const rendering = clickhouse.render(resource, inputs);
    return {
      ...rendering,
      workloads: rendering.workloads!.map((each) => ({ ...each, restartOn: 'next release' })),
    };
  };
  const { templates } = (await bed.get(DB)).status.record;
  await bed.operator.restart({ operators: [{ ...clickhouse, render }] as any });
  await bed.eventually(async () =>
    expect((await bed.get(DB)).status.record.templates).not.toEqual(templates),
  );
  await change(bed, { replicas: 3, configuration: { users: { 'app/password': 'second' } } });
  expect(pods.restarted).toEqual([]);

  await bed.operator.stop();
  await bed.delete(`Namespace/${bed.namespace}`);
  await bed.gone(`Namespace/${bed.namespace}`);
});

test.concurrent('the built program runs a cluster that has only TLS ports', async ({
  start,
  expect,
  onTestFinished,
}) => {
  const { bed } = await withStandIn(start, undefined, { running: false });
  const flags = [
    '--no-leader-elect',
    '--operators',
    'clickhouse',
    '--watch-namespaces',
    bed.namespace,
    '--port',
    '0',
  ];
  const operator = spawn(process.execPath, [CLI, 'run', '--kubeconfig', bed.kubeconfig, ...flags], {
    stdio: 'ignore',
  });
  onTestFinished(() => void operator.kill());
  await change(bed, { cluster: { secure: 'yes', insecure: 'no' } });
  expect(await servingPods(bed)).toHaveLength(2);
});

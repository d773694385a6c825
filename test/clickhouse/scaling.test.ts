import { test } from '../support/index.ts';
import {
  approve,
  change,
  DB,
  installation,
  loseDisk,
  podOf,
  servingPods,
  waitsFor,
  withStandIn,
} from './support.ts';

const clusterOf = (server) => /<main>.*?<\/main>/s.exec(server.config)![0];

test.concurrent('a new replica is in no Service and no cluster until it has its tables and rows', async ({
  start,
  expect,
}) => {
  const { bed, world, server } = await withStandIn(start, { replicas: 1 });
  server('0-0').execute('CREATE VIEW default.a_report AS SELECT * FROM default.orders');
  world.lagging.add(podOf('0-1'));
  world.failing = /system\.tables/;
  await bed.apply(installation({ replicas: 2 }));
  await waitsFor(bed, 'Memory limit exceeded');
  world.failing = /^CREATE VIEW/;
  expect((await bed.stalled(DB, 'SchemaCopyFailed')).message).toContain('table default.a_report');
  world.failing = undefined;
  await waitsFor(bed, 'catching up on table default.orders');
  expect(await servingPods(bed)).toEqual([podOf('0-0')]);
  expect(clusterOf(server('0-0'))).not.toContain('main-0-1');

  world.lagging.clear();
  await bed.ready(DB);
  expect(server('0-1').tables).toMatchObject([{ name: 'orders', rows: 100 }, { name: 'a_report' }]);
  expect(await servingPods(bed)).toHaveLength(2);
  expect(clusterOf(server('0-0'))).toContain('main-0-1');
  await bed.quiet();
});

test.concurrent('a removed replica passes on its rows, is dropped once its session ends, and can come back', async ({
  start,
  expect,
}) => {
  const { bed, world, server, replicasOf } = await withStandIn(start, { replicas: 2 });
  world.lagging.add(podOf('0-0'));
  world.lingering.add('chi-db-main-0-1');
  server('0-1').insert('orders', 5);
  await bed.apply(installation({ replicas: 1 }));
  await waitsFor(bed, 'is fetching table default.orders');
  expect(await servingPods(bed)).toEqual([podOf('0-0')]);
  expect(clusterOf(server('0-0'))).not.toContain('main-0-1');

  world.lagging.clear();
  await waitsFor(bed, 'session of replica chi-db-main-0-1');
  await bed.operator.restart();
  world.lingering.clear();
  await bed.ready(DB);
  expect(server('0-0').rowsOf('orders')).toBe(105);
  expect(replicasOf('0')).toEqual(['chi-db-main-0-0']);
  await bed.gone('Service/chi-db-main-0-1');
  expect(await bed.list('PersistentVolumeClaim')).toHaveLength(2);

  await change(bed, { replicas: 2 });
  expect(replicasOf('0')).toHaveLength(2);
});

test.concurrent('a shard that holds rows is read and not written until its removal is approved', async ({
  start,
  expect,
}) => {
  const { bed, server, replicasOf } = await withStandIn(start, {
    shards: 3,
    replicas: 1,
    reclaimPolicy: 'Delete',
  });
  server('1-0').insert('orders', 1234);
  await bed.apply(installation({ shards: 1, replicas: 1, reclaimPolicy: 'Delete' }));
  expect((await bed.stalled(DB, 'ApprovalRequired')).message).toMatch(
    /shard main\/1 takes away 1,234 rows.*deleted/,
  );
  await bed.gone(`PersistentVolumeClaim/data-${podOf('2-0')}`);
  expect(await servingPods(bed)).toEqual([podOf('0-0'), podOf('1-0')]);
  expect(clusterOf(server('0-0'))).toMatch(/<weight>0<\/weight>\s*<replica>\s*<host>chi-db-main-1-0</);

  await approve(bed);
  await bed.ready(DB);
  await bed.gone(`PersistentVolumeClaim/data-${podOf('1-0')}`);
  expect([replicasOf('1'), replicasOf('2')]).toEqual([[], []]);
  expect(clusterOf(server('0-0'))).not.toContain('main-1-0');
});

test.concurrent('a replica with a table that is not replicated, or on a renamed claim, waits for approval', async ({
  start,
  expect,
}) => {
  const { bed, server } = await withStandIn(start, { replicas: 2 });
  server('0-1').execute('CREATE TABLE default.notes (id Int64) ENGINE = MergeTree ORDER BY id');
  server('0-1').insert('notes', 7);
  const pods = await bed.recordPods();
  await bed.apply(installation({ replicas: 1 }));
  expect((await bed.stalled(DB, 'ApprovalRequired')).message).toContain(
    `Removing ${podOf('0-1')} takes away 7 rows`,
  );
  await change(bed, { replicas: 2 });

  await bed.apply(JSON.stringify(installation({ replicas: 2 })).replaceAll('"data"', '"other"'));
  await bed.eventually(async () => {
    expect((await bed.stalled(DB, 'ApprovalRequired')).message).toContain(
      `Restarting ${podOf('0-1')} takes away 7 rows`,
    );
  });
  expect(pods.restarted).not.toContain(podOf('0-1'));
});

test.concurrent('replica 0 loses its disk and later its StatefulSet, and is rebuilt from a peer that answers', async ({
  start,
  expect,
}) => {
  const { bed, server, replicasOf } = await withStandIn(start, { replicas: 3 });
  const release = bed.node.holdUnready((pod) => pod.metadata.name === podOf('0-1'));
  await loseDisk(bed, podOf('0-0'));
  await bed.eventually(() => expect(server('0-0').rowsOf('orders')).toBe(100));
  release();
  await bed.ready(DB);
  expect(replicasOf('0')).toHaveLength(3);

  const { metadata } = await bed.get(`Pod/${podOf('0-0')}`);
  await bed.delete('StatefulSet/chi-db-main-0-0');
  await bed.eventually(async () => {
    expect((await bed.get(`Pod/${podOf('0-0')}`)).metadata.uid).not.toBe(metadata.uid);
    expect(await servingPods(bed)).toHaveLength(3);
  });
});

test.concurrent('the only replica of a shard is not rebuilt empty without approval', async ({
  start,
  expect,
}) => {
  const { bed, server } = await withStandIn(start, { shards: 2, replicas: 1 });
  await loseDisk(bed, podOf('0-0'));
  expect((await bed.stalled(DB, 'ApprovalRequired')).message).toContain('No other replica has its rows');
  expect(await servingPods(bed)).toEqual([podOf('1-0')]);
  await approve(bed);
  await bed.ready(DB);
  expect(server('0-0').rowsOf('orders')).toBe(0);
});

import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from '../support/index.ts';
import {
  change,
  DB,
  installation,
  ipOf,
  label,
  objectWrites,
  podOf,
  query,
  servingPods,
  uidsOf,
  waitsFor,
  withStandIn,
} from './support.ts';

const CASE = join(import.meta.dirname, '../../../shared/cases/clickhouse-password-change.yaml');
const restarting = { configuration: { settings: { timezone: 'UTC' } } };

test.concurrent.skipIf(!existsSync(CASE))(
  'the reported password change is one write, and none to a Service',
  async ({ start, expect }) => {
    const { bed } = await withStandIn(start);
    await bed.setLoadBalancerClass('example.com/cloud');
    const text = readFileSync(CASE, 'utf8');
    const small = await bed.apply(text);
    await bed.ready(small);
    await bed.condition(small, 'SpecHonored');
    expect((await bed.writes()).filter(({ name }) => name === 'chi-small-operator')).toHaveLength(1);
    const [service, pods] = [await bed.get('Service/clickhouse-small'), await bed.recordPods()];
    expect(service.spec.loadBalancerClass).toBe('example.com/cloud');

    const writes = await objectWrites(bed, async () =>
      bed.ready(await bed.apply(text.replace('first-example', 'second'))),
    );
    expect(writes).toEqual(['secrets/chi-small-common-usersd']);
    expect(await bed.get('Service/clickhouse-small')).toMatchObject({
      metadata: { uid: service.metadata.uid },
      spec: service.spec,
    });
    expect(pods.restarted).toEqual([]);
  },
);

test.concurrent('Ready waits for the last server to load a password, and labels restart nothing', async ({
  start,
  expect,
}) => {
  const { bed, world } = await withStandIn(start, {});
  const pods = await bed.recordPods();
  world.deaf.add(podOf('0-1'));
  await bed.apply(
    installation({ configuration: { users: { 'app/password': 'second' } }, spec: { taskID: 'rotate' } }),
  );
  await waitsFor(bed, `${podOf('0-1')} has yet to load its configuration`);
  expect((await bed.get(DB)).status).toMatchObject({ status: 'InProgress', taskIDsStarted: ['rotate'] });
  world.deaf.clear();
  expect((await bed.ready(DB)).status).toMatchObject({
    status: 'Completed',
    taskIDsCompleted: ['rotate'],
    hostsCompleted: 2,
  });
  await expect(query(await ipOf(bed, podOf('0-1')), 'SELECT 1')).rejects.toThrow('Authentication failed');

  await bed.patch(DB, { metadata: { labels: { team: 'data' } } });
  await bed.eventually(async () => expect(await bed.list('StatefulSet', 'team=data')).toHaveLength(2));
  await bed.ready(DB);
  expect(pods.restarted).toEqual([]);
});

test.concurrent.for(['services', 'statefulsets'])(
  'an update of %s that is refused changes nothing, is reported, and is made later',
  async (resource, { start, expect }) => {
    const { bed } = await withStandIn(start, { replicas: 1 });
    const kind = resource === 'services' ? 'Service' : 'StatefulSet';
    const stored = async () =>
      (await bed.list(kind)).map(({ metadata, spec }) => [metadata.uid, metadata.labels, spec]);
    const before = await stored();
    const undo = await bed.refuse({ resource, operations: ['UPDATE'], message: 'frozen for the audit' });
    await bed.patch(DB, { metadata: { labels: { team: 'data' } } });
    await waitsFor(bed, 'frozen for the audit');
    expect((await bed.get(DB)).status.status).not.toBe('Completed');
    expect(await stored()).toEqual(before);

    undo();
    await bed.ready(DB);
    expect(await bed.list(kind, 'team=data')).toHaveLength(before.length);
  },
);

test.concurrent('a rollout drains queries, runs shards side by side, and never has two replicas down', async ({
  start,
  expect,
}) => {
  const { bed, world, server } = await withStandIn(start, { shards: 2 });
  const [first, second] = await Promise.all(
    [0, 1].map((shard) => bed.recordPods(`${label('shard')}=${shard}`)),
  );
  world.busy.add(podOf('0-1'));
  const release = bed.node.hangOnShutdown(podOf('0-1'));
  await bed.apply(installation({ shards: 2, image: 'clickhouse-server:25.9' }));
  await bed.eventually(() => expect(second!.restarted).toHaveLength(2));
  await waitsFor(bed, `${podOf('0-1')} is finishing its queries`);
  expect(await servingPods(bed)).not.toContain(podOf('0-1'));
  expect(server('0-0').config).toMatch(/main-0-1<\/host>[^h]*<priority>1000/);
  expect(first!.restarted).toEqual([]);

  world.busy.clear();
  await bed.eventually(() => expect(first!.restarted).toEqual([podOf('0-1')]));
  await bed.operator.restart();
  await waitsFor(bed, podOf('0-1'));
  expect(await servingPods(bed)).toContain(podOf('0-0'));
  release();
  await bed.ready(DB);
  expect([first, second]).toMatchObject([0, 1].map(() => ({ restarted: { length: 2 }, lowestReady: 1 })));
});

test.concurrent('a limit on parallel shards is kept, and taking "restart" away restarts nothing', async ({
  start,
  expect,
}) => {
  const shape = { shards: 2, replicas: 1 };
  const reconcile = { runtime: { reconcileShardsThreadsNumber: 1 } };
  const { bed } = await withStandIn(start, shape);
  const pods = await bed.recordPods();
  await change(bed, { ...shape, spec: { reconcile, restart: 'RollingUpdate' } });
  await change(bed, { ...shape, spec: { reconcile } });
  expect(pods).toEqual({ restarted: [podOf('0-0'), podOf('1-0')], lowestReady: 1 });
});

test.concurrent('a configuration that the servers refuse restarts none of them', async ({
  start,
  expect,
}) => {
  const { bed } = await withStandIn(start, {});
  const pods = await bed.recordPods();
  await bed.apply(installation({ configuration: { files: { 'disks.xml': '<clickhouse><unclosed>' } } }));
  expect((await bed.stalled(DB, 'ConfigRejected')).message).toContain('config.d/disks.xml');
  expect(await servingPods(bed)).toHaveLength(2);
  await change(bed, {});
  expect(pods.restarted).toEqual([]);
});

test.concurrent('stop keeps claims and Services, and suspend holds a change back', async ({
  start,
  expect,
}) => {
  const { bed, server } = await withStandIn(start, {});
  const kept = await uidsOf(bed, 'PersistentVolumeClaim', 'Service');
  await bed.apply(installation({ spec: { stop: 'yes' } }));
  await bed.eventually(async () => expect(await bed.list('Pod')).toEqual([]));
  await bed.apply(installation({ ...restarting, spec: { suspend: 'yes' } }));
  await bed.condition(DB, 'Ready', 'Unknown', 'Paused');
  expect(await bed.list('Pod')).toEqual([]);

  await change(bed, restarting);
  expect(server('0-1').rowsOf('orders')).toBe(100);
  expect(await uidsOf(bed, 'PersistentVolumeClaim', 'Service')).toEqual(kept);
});

test.concurrent('a missing template stalls the resource, and an edit of it takes effect at once', async ({
  start,
  expect,
}) => {
  const { bed, server } = await withStandIn(start);
  const template = (level: string) => ({
    apiVersion: 'clickhouse.altinity.com/v1',
    kind: 'ClickHouseInstallationTemplate',
    metadata: { name: 'logging' },
    spec: { configuration: { settings: { 'logger/verbosity': level } } },
  });
  await bed.apply(installation({ replicas: 1, spec: { useTemplates: [{ name: 'logging' }] } }));
  expect((await bed.stalled(DB)).message).toContain('no ClickHouseInstallationTemplate logging');
  expect(await bed.list('StatefulSet')).toEqual([]);
  await bed.apply(template('low'));
  await bed.ready(DB);
  await bed.apply(template('high'));
  await bed.eventually(() => expect(server('0-0').setting('verbosity')).toBe('high'));
});

test.concurrent('claims grow in place, one replica can be evicted, and deleting the resource keeps the claims', async ({
  start,
  expect,
}) => {
  const { bed } = await withStandIn(start, {});
  const kept = await uidsOf(bed, 'PersistentVolumeClaim', 'Pod');
  await change(bed, { storage: '2Gi' });
  expect((await bed.list('PersistentVolumeClaim')).map(({ status }) => status.capacity.storage)).toEqual([
    '2Gi',
    '2Gi',
  ]);
  expect(await uidsOf(bed, 'PersistentVolumeClaim', 'Pod')).toEqual(kept);

  const evict = (name: string) =>
    bed.kubectl(['create', '--raw', `/api/v1/namespaces/${bed.namespace}/pods/${name}/eviction`, '-f', '-'], {
      input: JSON.stringify({ apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name } }),
    });
  await bed.eventually(async () =>
    expect((await bed.get('PodDisruptionBudget/chi-db-main-0')).status.disruptionsAllowed).toBe(1),
  );
  bed.node.holdUnready((pod) => pod.metadata.name === podOf('0-0'));
  await bed.eventually(async () => expect(await evict(podOf('0-0'))).toMatchObject({ code: 0 }));
  expect((await evict(podOf('0-1'))).stderr).toContain('disruption budget');

  expect((await bed.get(DB)).metadata.finalizers).toBeUndefined();
  await bed.delete(DB);
  await bed.gone(`Pod/${podOf('0-1')}`);
  expect(kept).toMatchObject(await uidsOf(bed, 'PersistentVolumeClaim'));
  expect(await bed.list('PersistentVolumeClaim')).toHaveLength(2);
});

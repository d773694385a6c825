import { setTimeout as sleep } from 'node:timers/promises';
import { test } from '../support/index.ts';
import {
  approve,
  durable,
  ETL,
  etl,
  expectNodes,
  listeners,
  names,
  podUids,
  propertiesOf,
  running,
  scene,
  storage,
} from './support.ts';

const heap = (nifiJvmMemory: string) => ({
  readOnlyConfig: { ...durable().readOnlyConfig, bootstrapProperties: { nifiJvmMemory } },
});

test.concurrent('a rollout waits for each node to rejoin, though its pod is ready', async ({
  start,
  expect,
}) => {
  const bed = await scene(start);
  await running(bed, etl([0, 1, 2]));
  const coordinator = bed.nifi.cluster.coordinator!.name;
  for (const id of [0, 1, 2]) {
    bed.nifi.node(`etl-${id}-node`).queued = 10;
    bed.nifi.isolated.add(`etl-${id}-node`);
  }
  const before = await podUids(bed);
  const record = await bed.recordPods();
  await bed.apply(etl([0, 1, 2], heap('1g')));
  await bed.eventually(() => record.restarted.length > 0);
  await bed.eventually(async () => {
    const pod = await bed.ready(`Pod/${record.restarted[0]}`);
    return pod.metadata.uid !== before[pod.metadata.name];
  });
  await sleep(1500);
  expect(record.restarted).toHaveLength(1);
  expect((await bed.get(ETL)).status.state).toBe('ClusterRollingUpgrading');

  bed.nifi.isolated.clear();
  await bed.ready(ETL);
  expect(record.restarted).toHaveLength(3);
  expect(record.restarted.at(-1)).toBe(coordinator);
  expect(bed.nifi.queued()).toBe(30);
  expect(bed.nifi.calls.filter((call) => call.endsWith('OFFLOADING'))).toEqual([]);
});

test.concurrent('a node with no claims offloads before it restarts, also to get them', async ({
  start,
  expect,
}) => {
  const bed = await scene(start);
  await running(bed, etl([0, 1], { nodeConfigGroups: { main: {} } }));
  for (const id of [0, 1]) bed.nifi.node(`etl-${id}-node`).queued = 30;
  await running(bed, etl([0, 1]));
  await expectNodes(bed, [0, 1]);
  expect(await names(bed, 'PersistentVolumeClaim')).toHaveLength(2);
  expect(bed.nifi.queued()).toBe(60);
});

test.concurrent('renaming a volume loses neither its FlowFiles nor its claims', async ({ start, expect }) => {
  const bed = await scene(start);
  await running(bed, etl([0, 1], durable({ reclaimPolicy: 'Delete' })));
  bed.nifi.node('etl-1-node').queued = 30;
  await running(
    bed,
    etl([0, 1], { nodeConfigGroups: { main: { storageConfigs: [storage('new', '/opt/nifi/data')] } } }),
  );
  expect(bed.nifi.queued()).toBe(30);
  expect(await names(bed, 'PersistentVolumeClaim')).toHaveLength(4);
});

test.concurrent('a corrected setting reaches a node that the wrong one broke', async ({ start, expect }) => {
  const bed = await scene(start, { engine: { timing: { brokenAfterMs: 500 } } });
  await running(bed, etl([0, 1]));
  const record = await bed.recordPods();
  const broken = etl([0, 1]);
  broken.spec.readOnlyConfig.nifiProperties.overrideConfigs += '\nnifi.sensitive.props.key=not-the-first-key';
  await bed.apply(broken);
  await bed.eventually(() => bed.node.logs(record.restarted[0]!).join().includes('Decryption failed'));
  await running(bed, etl([0, 1]));
  await expectNodes(bed, [0, 1]);
  expect(new Set(record.restarted).size).toBe(1);
});

test.concurrent('an upgrade of NiFi 1 waits for approval, then stops all nodes first', async ({
  start,
  expect,
}) => {
  const bed = await scene(start);
  await running(bed, etl([0, 1], { clusterImage: 'apache/nifi:1.27.0' }));
  bed.nifi.node('etl-0-node').queued = 12;
  const before = await podUids(bed);
  await bed.apply(etl([0, 1]));
  await bed.stalled(ETL, 'ApprovalRequired');
  await bed.quiet();
  expect(await podUids(bed)).toEqual(before);
  expect(await approve(bed)).toContain('from NiFi 1.27.0 to 1.28.1');
  await bed.ready(ETL);
  await expectNodes(bed, [0, 1]);
  expect((await bed.list('Pod')).map((pod) => pod.spec.containers[0].image)).toEqual(
    Array(2).fill('apache/nifi:1.28.1'),
  );
  expect(bed.nifi.queued()).toBe(12);
});

test.concurrent('NiFi 2 on Kubernetes elections rolls to a new version and a new port', async ({
  start,
  expect,
}) => {
  const bed = await scene(start);
  const two = { clusterManager: 'kubernetes', zkAddress: undefined };
  await running(bed, etl([0, 1], { ...two, clusterImage: 'apache/nifi:2.4.0' }));
  const record = await bed.recordPods();
  const internalListeners = [{ ...listeners('http')[0], containerPort: 8081 }, listeners('http')[1]];
  await running(
    bed,
    etl([0, 1], { ...two, clusterImage: 'apache/nifi:2.5.0', listenersConfig: { internalListeners } }),
  );
  expect(record.restarted).toHaveLength(2);
  expect(record.lowestReady).toBe(1);
});

test.concurrent('sets thread counts and the Prometheus task with no restart', async ({ start, expect }) => {
  const bed = await scene(start);
  const spec = (maximumTimerDrivenThreadCount: number) => ({
    readOnlyConfig: { maximumTimerDrivenThreadCount },
    listenersConfig: {
      internalListeners: listeners('http', { name: 'metrics', type: 'prometheus', containerPort: 9092 }),
    },
  });
  await running(bed, etl([0], spec(20)));
  const before = await podUids(bed);
  await running(bed, etl([0], spec(30)));
  expect(bed.nifi.cluster.config.maxTimerDrivenThreadCount).toBe(30);
  expect(bed.nifi.cluster.tasks).toMatchObject([
    { state: 'RUNNING', properties: { 'prometheus-reporting-task-metrics-endpoint-port': '9092' } },
  ]);
  expect(await podUids(bed)).toEqual(before);
});

test.concurrent('an override that goes missing stalls the cluster, and changes nothing', async ({
  start,
  expect,
}) => {
  const bed = await scene(start);
  await bed.apply({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'extra' },
    data: { p: 'nifi.ui.banner.text=a' },
  });
  await running(
    bed,
    etl([0], { readOnlyConfig: { nifiProperties: { overrideConfigMap: { name: 'extra', data: 'p' } } } }),
  );
  const before = await podUids(bed);
  await bed.delete('ConfigMap/extra');
  expect((await bed.stalled(ETL, 'MissingInput')).message).toContain('overrideConfigMap');
  expect((await propertiesOf(bed, 0))['nifi.ui.banner.text']).toBe('a');
  expect(await podUids(bed)).toEqual(before);
});

test.concurrent('a cluster that is deleted and made again finds its claims and its key', async ({
  start,
  expect,
}) => {
  const bed = await scene(start);
  await running(bed, etl([0]));
  bed.nifi.node('etl-0-node').queued = 9;
  const key = (await propertiesOf(bed, 0))['nifi.sensitive.props.key'];
  await bed.delete(ETL);
  for (const object of ['Pod/etl-0-node', 'Secret/etl-config-0', 'Service/etl-headless'])
    await bed.gone(object);
  await running(bed, etl([0]));
  expect(bed.nifi.queued()).toBe(9);
  expect((await propertiesOf(bed, 0))['nifi.sensitive.props.key']).toBe(key);
});

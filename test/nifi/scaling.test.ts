import { test } from '../support/index.ts';
import {
  approve,
  durable,
  ETL,
  etl,
  expectNodes,
  NEWER,
  names,
  nodes,
  OLDER,
  podUids,
  ref,
  reverseMidOffload,
  running,
  scene,
} from './support.ts';

const changes = (calls: string[]) =>
  calls.filter((call) => !call.startsWith('GET')).map((call) => call.replace(/ \S+/, ''));

test.concurrent.for([
  [NEWER, false],
  [OLDER, true],
] as const)(
  'goes from 3 nodes to 2, 5 and 1 with no FlowFile lost and no restart (%s, headless %s)',
  async ([apiVersion, headlessEnabled], { start, expect }) => {
    const bed = await scene(start);
    const scaleTo = async (...ids: number[]) => {
      const cluster = await running(bed, etl(ids, { service: { headlessEnabled } }, apiVersion));
      await expectNodes(bed, ids);
      expect(Object.keys(cluster.status.nodesState)).toEqual(ids.map(String));
      expect(cluster.status).toMatchObject({
        state: 'ClusterRunning',
        rootProcessGroupId: bed.nifi.cluster.root,
      });
      return podUids(bed);
    };
    const three = await scaleTo(0, 1, 2);
    for (const name of Object.keys(three)) bed.nifi.node(name).queued = 100;

    const two = await scaleTo(0, 2);
    // A node whose queues are empty while it still reads OFFLOADING is disconnected once more.
    expect(changes(bed.nifi.calls).join()).toMatch(
      /^PUT DISCONNECTING,PUT OFFLOADING,(PUT DISCONNECTING,)?DELETE$/,
    );
    expect(three).toMatchObject(two);
    expect(await scaleTo(0, 2, 3, 4, 7)).toMatchObject(two);
    expect(two).toMatchObject(await scaleTo(2));

    expect(bed.nifi.node('etl-2-node').queued).toBe(300);
    await bed.eventually(async () => {
      expect(await names(bed, 'Secret', 'nodeId')).toEqual(['etl-config-2']);
      expect(await names(bed, 'Service', 'nodeId')).toEqual(headlessEnabled ? [] : ['etl-2-node']);
    });
    expect(await names(bed, 'PersistentVolumeClaim')).toHaveLength(6);
    await bed.quiet();
  },
);

test.concurrent('removes the coordinator, and with it the claims that say Delete', async ({
  start,
  expect,
}) => {
  const bed = await scene(start);
  const spec = durable({ reclaimPolicy: 'Delete' });
  await running(bed, etl([0, 1], spec));
  const coordinator = bed.nifi.cluster.coordinator!;
  coordinator.queued = 50;
  const other = coordinator.name === 'etl-0-node' ? 1 : 0;
  await running(bed, etl([other], spec));
  await expectNodes(bed, [other]);
  expect(bed.nifi.queued()).toBe(50);
  await bed.eventually(async () =>
    expect(await names(bed, 'PersistentVolumeClaim')).toEqual([`etl-${other}-state-storage`]),
  );
});

test.concurrent('removes nodes that never joined, whether they started or not', async ({ start, expect }) => {
  const bed = await scene(start);
  const spec = durable({ reclaimPolicy: 'Delete' });
  await running(bed, etl([0], spec));
  bed.nifi.isolated.add('etl-1-node');
  const grown = etl([0, 1], spec);
  grown.spec.nodes.push({
    id: 2,
    nodeConfigGroup: 'main',
    nodeConfig: { nodeSelector: { unschedulable: 'x' } },
  } as any);
  await bed.apply(grown);
  await bed.eventually(() => bed.ready('Pod/etl-1-node'));
  expect(await names(bed, 'Pod')).toHaveLength(3);
  await running(bed, etl([0], spec));
  await expectNodes(bed, [0]);
});

test.concurrent('clears a node whose pod is already gone, and keeps its claim', async ({ start, expect }) => {
  const bed = await scene(start);
  await running(bed, etl([0, 1]));
  await bed.operator.stop();
  await bed.delete('Pod/etl-1-node');
  await bed.gone('Pod/etl-1-node');
  await bed.apply(etl([0]));
  await bed.operator.start();
  await bed.ready(ETL);
  await expectNodes(bed, [0]);
  expect(await names(bed, 'PersistentVolumeClaim')).toHaveLength(2);
});

test.concurrent('reconnects a node that is put back while it offloads', async ({ start, expect }) => {
  const bed = await scene(start);
  await running(bed, etl([0, 1]));
  const before = await podUids(bed);
  bed.nifi.node('etl-1-node').queued = 40;
  await reverseMidOffload(bed);
  await expectNodes(bed, [0, 1]);
  expect(await podUids(bed)).toEqual(before);
  expect(bed.nifi.queued()).toBe(40);
});

test.concurrent('restarts a node that is put back after NiFi deleted it', async ({ start, expect }) => {
  const bed = await scene(start);
  await running(bed, etl([0, 1]));
  const before = await podUids(bed);
  const stopped = new Promise((resolve) => {
    bed.nifi.afterCall = (call) => {
      if (call.startsWith('DELETE')) resolve(bed.operator.stop());
      return !call.startsWith('DELETE');
    };
  });
  await bed.apply(etl([0]));
  await stopped;
  await bed.apply(etl([0, 1]));
  await bed.operator.start();
  await bed.ready(ETL);
  await expectNodes(bed, [0, 1]);
  expect((await podUids(bed))['etl-0-node']).toBe(before['etl-0-node']);
});

test.concurrent('leaves alone a node that an administrator disconnected', async ({ start, expect }) => {
  const bed = await scene(start);
  await running(bed, etl([0, 1]));
  bed.nifi.cluster.update(bed.nifi.node('etl-1-node').id, 'DISCONNECTING');
  await bed.operator.restart();
  const { message } = await bed.condition(ETL, 'Ready', 'False');
  expect(message).toContain('DISCONNECTED');
  await bed.quiet();
  expect(changes(bed.nifi.calls)).toEqual([]);
});

test.concurrent('asks before it removes a node that holds FlowFiles and is in no cluster', async ({
  start,
  expect,
}) => {
  const bed = await scene(start);
  await running(bed, etl([0, 1]));
  const node = bed.nifi.node('etl-1-node');
  node.queued = 7;
  node.connected = false;
  bed.nifi.cluster.entries.delete(node.id);
  await bed.apply(etl([0]));
  await bed.stalled(ETL, 'ApprovalRequired');
  expect(await names(bed, 'Pod')).toHaveLength(2);
  expect(await approve(bed)).toContain('etl-1-node holds FlowFiles');
  await bed.ready(ETL);
  await expectNodes(bed, [0]);
});

test.concurrent('asks before it removes a node whose pod died in the middle of its offload', async ({
  start,
  expect,
}) => {
  const bed = await scene(start);
  await running(bed, etl([0, 1]));
  Object.assign(bed.nifi.node('etl-1-node'), { queued: 7, backPressure: true });
  await bed.apply(etl([0]));
  await bed.eventually(() => bed.nifi.members()['etl-1-node'] === 'OFFLOADING');
  await bed.node.fail('etl-1-node');
  expect(await approve(bed)).toContain('held FlowFiles when last seen');
  await bed.ready(ETL);
  await expectNodes(bed, [0]);
});

test.concurrent('gathers everything on the last node, and asks before it removes that one', async ({
  start,
  expect,
}) => {
  const bed = await scene(start);
  await running(bed, etl([0, 1]));
  for (const id of [0, 1]) bed.nifi.node(`etl-${id}-node`).queued = 5;
  await bed.apply(etl([]));
  await bed.stalled(ETL, 'ApprovalRequired');
  expect(await names(bed, 'Pod')).toHaveLength(1);
  expect(bed.nifi.queued()).toBe(10);
  await approve(bed);
  expect((await bed.ready(ETL)).status.state).toBe('NifiClusterNoNodes');
  expect(await names(bed, 'Pod')).toEqual([]);
});

test.concurrent('finds a node under the address that an override gave it', async ({ start, expect }) => {
  const bed = await scene(start);
  const selector = { nifi_cr: 'etl', nodeId: '1' };
  await bed.apply({ ...ref('Service', 'alias', 'v1'), spec: { clusterIP: 'None', selector } });
  const aliased = {
    ...nodes(1)[0],
    readOnlyConfig: { nifiProperties: { overrideConfigs: 'nifi.web.http.host=alias' } },
  };
  await running(bed, etl([], { nodes: [...nodes(0), aliased] }));
  bed.nifi.node('etl-1-node').queued = 8;
  await running(bed, etl([0]));
  await expectNodes(bed, [0]);
  expect(bed.nifi.queued()).toBe(8);
});

test.concurrent('sees that an offload has ended though NiFi never says so', async ({ start, expect }) => {
  const bed = await scene(start);
  await running(bed, etl([0, 1]));
  const node = Object.assign(bed.nifi.node('etl-1-node'), {
    queued: 8,
    forgetsToReport: true,
  });
  await reverseMidOffload(bed);

  node.queued = 4;
  await running(bed, etl([0]));
  await expectNodes(bed, [0]);
  expect(bed.nifi.queued()).toBe(12);
});

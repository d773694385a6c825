import { bareCrd } from '../support/bare-crd.ts';
import { test } from '../support/index.ts';
import { identities, leftByNifikop } from './predecessor.ts';
import {
  durable,
  etl,
  expectNodes,
  NEWER,
  names,
  nodes,
  OLDER,
  propertiesOf,
  ref,
  scene,
} from './support.ts';

const oldFormat = {
  'sensitive.props.key': '',
  'sensitive.props.algorithm': 'PBEWITHMD5AND256BITAES-CBC-OPENSSL',
  'flow.configuration.file': '../data/flow.xml.gz',
};
const newFormat = {
  'sensitive.props.key': 'a-key-of-their-own',
  'sensitive.props.algorithm': 'NIFI_PBKDF2_AES_GCM_256',
  'flow.configuration.file': '../data/flow.json.gz',
};

test.concurrent.for([
  [OLDER, { clusterImage: 'apache/nifi:1.12.1', service: { headlessEnabled: false } }, oldFormat],
  [NEWER, durable({ reclaimPolicy: 'Delete' }), newFormat],
] as const)(
  'takes over a cluster of %s with no restart, then scales and rolls it',
  async ([apiVersion, spec, properties], { start, expect }) => {
    const bed = await scene(start, { running: false });
    const cluster = await leftByNifikop(bed, etl([3, 5], spec, apiVersion), { properties });
    bed.nifi.node('etl-5-node').queued = 40;
    const before = await identities(bed);
    const claims = await names(bed, 'PersistentVolumeClaim');

    await bed.operator.start();
    const { metadata, status } = await bed.ready(cluster);
    expect(await identities(bed)).toEqual(before);
    expect(metadata.finalizers).toBeUndefined();
    expect(status.nodesState).toMatchObject({ 3: { initClusterNode: true }, 5: { initClusterNode: false } });
    for (const claim of await bed.list('PersistentVolumeClaim'))
      expect(claim.metadata.ownerReferences).toBeUndefined();
    await bed.operator.restart();
    await bed.quiet();

    const record = await bed.recordPods();
    await bed.ready(await bed.patch(cluster, { spec: { nodes: nodes(3, 6) } }));
    await expectNodes(bed, [3, 6]);
    expect(record.restarted).toEqual([expect.stringMatching(/^etl-5-node./)]);

    await bed.ready(await bed.patch(cluster, { spec: { pod: { labels: { tier: 'new' } } } }));
    expect(await names(bed, 'Pod')).toEqual(['etl-3-node', 'etl-6-node']);
    expect(bed.nifi.queued()).toBe(40);
    expect(await names(bed, 'PersistentVolumeClaim')).toEqual([...claims, 'etl-6-state-storage']);
    const kept = Object.entries(properties).map(([key, value]) => [`nifi.${key}`, value]);
    expect(await propertiesOf(bed, 3)).toMatchObject(Object.fromEntries(kept));
  },
);

test.concurrent('finishes the scale-down that NiFiKop was stuck on', async ({ start, expect }) => {
  const bed = await scene(start, { running: false });
  const cluster = await leftByNifikop(bed, etl([0, 1], { service: { headlessEnabled: false } }), {
    properties: newFormat,
  });
  bed.nifi.node('etl-1-node').queued = 40;
  await bed.patch(cluster, { spec: { nodes: nodes(0) } });
  await bed.operator.start();
  await bed.ready(cluster);
  await expectNodes(bed, [0]);
  expect(bed.nifi.queued()).toBe(40);
});

test.concurrent('plan names what nothing will run, and a Delete that it does not trust', async ({
  start,
  expect,
}) => {
  const dataflows = { apiVersion: NEWER, kind: 'NifiDataflow', plural: 'nifidataflows' };
  const bed = await scene(start, { running: false, crds: [bareCrd(dataflows)] });
  await leftByNifikop(bed, etl([0], durable({ reclaimPolicy: 'Delete' })), { properties: newFormat });
  await bed.apply({ ...ref('NifiDataflow', 'orders'), spec: { clusterRef: { name: 'etl' } } });
  const { stdout, stderr } = await bed.cli(['plan']);
  expect(stdout + stderr).toContain('NifiDataflow/orders will not be run');
  expect(stdout + stderr).toContain('storageConfigs[0].reclaimPolicy');
});

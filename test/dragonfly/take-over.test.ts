import { type Bed, test } from '../support/index.ts';
import {
  ask,
  CACHE,
  cache,
  claimOf,
  expectSeedEverywhere,
  ipOf,
  masterOf,
  settled,
  uids,
  withDragonfly,
} from './support.ts';

const OLD_IMAGE = 'docker.dragonflydb.io/dragonflydb/dragonfly:v1.37.0';
const spec = { replicas: 2, snapshot: { persistentVolumeClaimSpec: claimOf('1Gi') } };
const asOldOperator = { manager: 'manager' };

/** A running instance, as release 1.5 of the old operator leaves one. Its master is cache-1. */
async function inherit(bed: Bed) {
  const { apiVersion, kind, metadata } = await bed.apply(cache(spec));
  const matchLabels = {
    app: 'cache',
    'app.kubernetes.io/name': 'dragonfly',
    'app.kubernetes.io/part-of': 'dragonfly',
  };
  const owned = (apiVersionOf: string, kindOf: string, spec: object) => ({
    apiVersion: apiVersionOf,
    kind: kindOf,
    metadata: {
      name: 'cache',
      labels: {
        ...matchLabels,
        'app.kubernetes.io/managed-by': 'dragonfly-operator',
        'app.kubernetes.io/version': 'v1.37.0',
      },
      ownerReferences: [{ apiVersion, kind, name: 'cache', uid: metadata.uid, controller: true }],
    },
    spec,
  });
  const container = {
    name: 'dragonfly',
    image: OLD_IMAGE,
    args: [
      '--break_replication_on_master_restart=true',
      '--admin_port=9999',
      '--admin_nopass',
      '--dir=/dragonfly/snapshots',
    ],
    volumeMounts: [{ name: 'df', mountPath: '/dragonfly/snapshots' }],
  };
  const oldOperator = { podSelector: { matchLabels: { 'control-plane': 'controller-manager' } } };
  await bed.create(
    [
      owned('apps/v1', 'StatefulSet', {
        replicas: 2,
        serviceName: 'cache',
        selector: { matchLabels },
        updateStrategy: { type: 'OnDelete' },
        template: { metadata: { labels: matchLabels }, spec: { containers: [container] } },
        volumeClaimTemplates: [{ metadata: { name: 'df', labels: matchLabels }, spec: claimOf('1Gi') }],
      }),
      owned('v1', 'Service', {
        selector: { app: 'cache', 'app.kubernetes.io/name': 'dragonfly', role: 'master' },
        ports: [{ name: 'redis', port: 6379 }],
      }),
      owned('policy/v1', 'PodDisruptionBudget', { selector: { matchLabels }, maxUnavailable: 1 }),
      owned('networking.k8s.io/v1', 'NetworkPolicy', {
        podSelector: { matchLabels },
        ingress: [
          { ports: [{ port: 6379 }], from: [{ podSelector: {} }] },
          { ports: [{ port: 9999 }], from: [oldOperator, { podSelector: { matchLabels } }] },
        ],
      }),
    ],
    asOldOperator,
  );
  await bed.eventually(() => ask(bed, 'cache-1', 'SET', 'seed', 'kept'));
  const masterIp = await ipOf(bed, 'cache-1');
  await ask(bed, 'cache-0', 'SLAVEOF', masterIp, '9999');
  const annotations = { 'operator.dragonflydb.io/masterIP': masterIp };
  await bed.patch('Pod/cache-1', { metadata: { labels: { role: 'master' }, annotations } }, asOldOperator);
  await bed.patch(
    'Pod/cache-0',
    { metadata: { labels: { role: 'replica', 'master-ip': masterIp }, annotations } },
    asOldOperator,
  );
  await bed.patch(CACHE, { status: { phase: 'Ready' } }, { ...asOldOperator, subresource: 'status' });
  await expectSeedEverywhere(bed);
}

const identities = async (bed: Bed) => ({
  pods: await uids(bed),
  claims: await uids(bed, 'PersistentVolumeClaim'),
  statefulSets: await uids(bed, 'StatefulSet'),
  address: (await bed.get('Service/cache')).spec.clusterIP,
});

test.concurrent('a running instance is taken over with no restart, and keeps its image and its policy', async ({
  start,
  expect,
}) => {
  const operatorPods = { namespace: 'keelson', labels: { app: 'keelson' } };
  const bed = await start({ ...withDragonfly, running: false, engine: { operatorPods } });
  await inherit(bed);
  const before = await identities(bed);

  await bed.operator.start();

  expect(await settled(bed)).toBe('cache-1');
  await bed.eventually(() => bed.quiet(1000));
  await bed.operator.restart();
  await bed.quiet();
  expect(await identities(bed)).toEqual(before);
  const [clients, admins] = (await bed.get('NetworkPolicy/cache')).spec.ingress;
  expect(clients.from).toEqual([{ podSelector: {} }]);
  expect(admins.from.map(({ podSelector }: any) => podSelector.matchLabels.app)).toEqual([
    'cache',
    'keelson',
  ]);

  await bed.apply(cache({ ...spec, args: ['--maxmemory=1gb'] }));

  await settled(bed);
  for (const pod of await bed.list('Pod')) {
    expect(pod.spec.containers[0]).toMatchObject({
      image: OLD_IMAGE,
      args: expect.arrayContaining(['--maxmemory=1gb']),
    });
  }
  expect(await uids(bed, 'StatefulSet')).toEqual(before.statefulSets);
  await expectSeedEverywhere(bed);
});

test.concurrent('a master that restarted empty between the two operators is found out', async ({
  start,
  expect,
}) => {
  const bed = await start({ ...withDragonfly, running: false });
  await inherit(bed);
  bed.node.crash('cache-1');
  await bed.eventually(async () => (await ask(bed, 'cache-1', 'DBSIZE')) === 0);

  await bed.operator.start();

  expect(await masterOf(bed, 'cache-1')).toBe('cache-0');
  await expectSeedEverywhere(bed);
});

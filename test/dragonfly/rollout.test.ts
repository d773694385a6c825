import { test } from '../support/index.ts';
import {
  ask,
  CACHE,
  cache,
  claimOf,
  expectSeedEverywhere,
  leadWith,
  masterOf,
  seeded,
  settled,
  startWriter,
  uids,
  watchMasters,
  withDragonfly,
  withRole,
} from './support.ts';

const resources = { limits: { memory: '1Gi' } };

test.concurrent('a rollout replaces one pod at a time, the master last, and loses no write', async ({
  start,
  expect,
}) => {
  const bed = await start(withDragonfly);
  // Slow to load, and the servers refuse CONFIG meanwhile.
  const spec = {
    replicas: 3,
    env: [{ name: 'STAND_IN_LOAD_MS', value: '500' }],
    enableReplicationReadinessGate: true,
    snapshot: { cron: '0 * * * *', enableOnMasterOnly: true, persistentVolumeClaimSpec: claimOf('1Gi') },
  };
  const first = await seeded(bed, spec);
  const [pods, masters, writer] = await Promise.all([bed.recordPods(), watchMasters(bed), startWriter(bed)]);

  await bed.apply(cache({ ...spec, resources }));

  const second = await settled(bed);
  await writer.expectNothingLost();
  expect(pods.restarted).toHaveLength(3);
  expect(pods.restarted.at(-1)).toBe(first);
  expect(await masters.stop()).toEqual([first, second]);
  const schedule = async (pod: string) => (await ask(bed, pod, 'CONFIG', 'GET', 'snapshot_cron'))[1];
  await bed.eventually(async () =>
    expect(await Promise.all([second, first].map(schedule))).toEqual(['0 * * * *', '']),
  );

  await bed.apply(cache({ ...spec, resources, snapshot: { ...spec.snapshot, enableOnMasterOnly: false } }));

  await bed.eventually(async () => expect(await schedule(first)).toBe('0 * * * *'));
  expect(pods.restarted).toHaveLength(3);
});

test.concurrent('no second replica goes while the first is still terminating', async ({ start, expect }) => {
  const bed = await start(withDragonfly);
  await seeded(bed, { replicas: 3 });
  const releases = (await withRole(bed, 'replica')).map((pod) => bed.node.hangOnShutdown(pod));
  const pods = await bed.recordPods();

  await bed.apply(cache({ replicas: 3, resources }));

  await bed.eventually(async () => expect((await bed.get(CACHE)).status.phase).toBe('RollingUpdate'));
  await bed.eventually(() => bed.quiet());
  expect(pods.restarted).toHaveLength(1);
  for (const release of releases) release();
  await settled(bed);
  expect(pods.lowestReady).toBe(2);
});

test.concurrent('a switchover, then scaling away the master, lose no write', async ({ start, expect }) => {
  const bed = await start(withDragonfly);
  await seeded(bed, { replicas: 3 });
  await leadWith(bed, 'cache-0');
  const [masters, writer] = await Promise.all([watchMasters(bed), startWriter(bed)]);

  expect(await bed.cli(['switchover', 'dragonfly/cache', '--to', 'cache-2'])).toMatchObject({ code: 0 });
  await bed.eventually(async () => expect(await settled(bed)).toBe('cache-2'));
  expect(await bed.kubectl(['scale', 'dragonfly/cache', '--replicas=1'])).toMatchObject({ code: 0 });

  await settled(bed);
  await writer.expectNothingLost();
  expect(await masters.stop()).toEqual(['cache-0', 'cache-2', 'cache-0']);
  expect(Object.keys(await uids(bed))).toEqual(['cache-0']);
  await bed.gone('PodDisruptionBudget/cache');
});

test.concurrent('a master that is evicted hands over before it stops', async ({ start }) => {
  const bed = await start(withDragonfly);
  const first = await seeded(bed, { replicas: 2 });
  const writer = await startWriter(bed);

  await bed.delete(`Pod/${first}`);

  await masterOf(bed, first);
  await writer.expectNothingLost();
  await bed.eventually(async () =>
    (await bed.list('Event')).some(({ message }) => /Handed the lead over/.test(message)),
  );
});

test.concurrent('a bad image spares the master, and a good one then rolls out by itself', async ({
  start,
  expect,
}) => {
  const bed = await start(withDragonfly);
  const master = await seeded(bed, { replicas: 2, image: 'dragonfly:1' });
  const [replica] = await withRole(bed, 'replica');
  const pods = await bed.recordPods();

  await bed.apply(cache({ replicas: 2, image: 'dragonfly:nonexistent' }));
  await bed.stalled(CACHE, 'ImagePullFailed');
  expect(pods.restarted).toEqual([replica]);
  await bed.apply(cache({ replicas: 2, image: 'dragonfly:2' }));

  await settled(bed);
  expect(pods.restarted).toEqual([replica, replica, master]);
  for (const pod of await bed.list('Pod')) expect(pod.spec.containers[0].image).toBe('dragonfly:2');
  await expectSeedEverywhere(bed);
});

test.concurrent('a lone pod saves before it restarts', async ({ start, expect }) => {
  const bed = await start(withDragonfly);
  await seeded(bed, { replicas: 1, snapshot: { persistentVolumeClaimSpec: claimOf('1Gi') } });
  // With no grace period, the server gets no chance to save by itself.
  const release = bed.node.hangOnShutdown('cache-0');
  const pods = await bed.recordPods();

  await bed.annotate(CACHE, { 'keelson.dev/restart': 'now' });
  await bed.eventually(() => expect(pods.restarted).toEqual(['cache-0']));
  await bed.delete('Pod/cache-0', { gracePeriodSeconds: 0 });
  release();

  await bed.eventually(async () => !(await bed.get('Pod/cache-0')).metadata.deletionTimestamp);
  await expectSeedEverywhere(bed);
});

test.concurrent('a lone pod that has nowhere to save keeps running until the user approves', async ({
  start,
  expect,
}) => {
  const bed = await start(withDragonfly);
  await seeded(bed, { replicas: 1 });
  const pods = await bed.recordPods();

  await bed.apply(cache({ replicas: 1, resources }));

  expect((await bed.stalled(CACHE, 'ApprovalRequired')).message).toContain('only copy of the data');
  expect(pods.restarted).toEqual([]);
  await bed.annotate(CACHE, { 'keelson.dev/approve': (await bed.get(CACHE)).status.approvals[0].id });
  await settled(bed);
  expect(pods.restarted).toEqual(['cache-0']);
});

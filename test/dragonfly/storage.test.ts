import { test } from '../support/index.ts';
import { volumeAdded, volumeGrown, volumeShrunk } from './storage-stories.ts';
import {
  ask,
  CACHE,
  cache,
  claimOf,
  expectSeedEverywhere,
  leadWith,
  seeded,
  settled,
  withDragonfly,
  withRole,
} from './support.ts';

test.concurrent.for([
  { name: 'added, one pod at a time', story: volumeAdded(3) },
  { name: 'grown with no restart', story: volumeGrown(2) },
  { name: 'shrunk once approved', story: volumeShrunk(2) },
])('a snapshot volume is $name, and no write is lost', async ({ story }, { start }) => {
  const bed = await start(withDragonfly);
  await story.arrange?.(bed);
  await story.act(bed);
  await story.assert(bed);
});

test.concurrent('after a full stop, an empty pod that starts first does not lead', async ({
  start,
  expect,
}) => {
  const bed = await start(withDragonfly);
  const snapshot = { persistentVolumeClaimSpec: claimOf('1Gi') };
  await bed.apply(cache({ replicas: 2, snapshot }));
  await leadWith(bed, 'cache-1');
  await ask(bed, 'cache-1', 'SET', 'seed', 'kept');
  await ask(bed, 'cache-1', 'SAVE');
  await bed.operator.stop();
  const allow = await bed.refuse({ resource: 'pods', operations: ['CREATE'], name: 'cache-1' });
  for (const pod of ['cache-1', 'cache-0']) await bed.delete(`Pod/${pod}`, { gracePeriodSeconds: 0 });
  await bed.eventually(async () => (await ask(bed, 'cache-0', 'DBSIZE')) === 0);

  await bed.operator.start();
  await bed.eventually(async () =>
    expect(JSON.stringify((await bed.get(CACHE)).status)).toContain('No master is chosen'),
  );
  expect(await withRole(bed, 'master')).toEqual([]);
  allow();

  expect(await settled(bed)).toBe('cache-1');
  await expectSeedEverywhere(bed);
});

test.concurrent('on a claim that all pods share, only the master saves', async ({ start, expect }) => {
  const bed = await start(withDragonfly);
  await bed.apply({
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata: { name: 'mine' },
    spec: claimOf('1Gi'),
  });
  const first = await seeded(bed, {
    replicas: 2,
    snapshot: { cron: '0 * * * *', existingPersistentVolumeClaimName: 'mine' },
  });
  const [second] = (await withRole(bed, 'replica')) as [string];
  const saving = (pod: string) =>
    Promise.all(
      ['snapshot_cron', 'dbfilename'].map(async (flag) => (await ask(bed, pod, 'CONFIG', 'GET', flag))[1]),
    );
  await bed.eventually(async () => expect(await saving(second)).toEqual(['', '']));

  await leadWith(bed, second);

  await bed.eventually(async () => expect(await saving(first)).toEqual(['', '']));
  expect(await saving(second)).toEqual(['0 * * * *', 'dump-{timestamp}']);
});

import { type Live, test } from '../support/index.ts';
import {
  ask,
  CACHE,
  cache,
  claimOf,
  expectSeedEverywhere,
  seeded,
  settled,
  uids,
  withDragonfly,
} from './support.ts';

test.concurrent('a resource that is deleted and made again finds its data', async ({ start, expect }) => {
  const bed = await start(withDragonfly);
  const spec = { replicas: 2, snapshot: { persistentVolumeClaimSpec: claimOf('1Gi') } };
  await ask(bed, await seeded(bed, spec), 'SAVE');
  const claims = await uids(bed, 'PersistentVolumeClaim');

  await bed.delete(CACHE);
  for (const ref of ['Pod/cache-0', 'Pod/cache-1', 'Service/cache']) await bed.gone(ref);
  await bed.apply(cache(spec));

  await settled(bed);
  await expectSeedEverywhere(bed);
  expect(await uids(bed, 'PersistentVolumeClaim')).toEqual(claims);
});

test.concurrent('pods whose image a webhook rewrites are not taken for outdated', async ({
  start,
  expect,
}) => {
  const bed = await start(withDragonfly);
  const value = 'mirror.example.com/dragonfly:1';
  await bed.admission.add(({ operation, object }) =>
    operation === 'CREATE' && (object as Live).kind === 'Pod'
      ? { patch: [{ op: 'replace', path: '/spec/containers/0/image', value }] }
      : undefined,
  );
  const pods = await bed.recordPods();

  await seeded(bed, { replicas: 2 });

  await bed.eventually(() => bed.quiet());
  expect((await bed.get('Pod/cache-0')).spec.containers[0].image).toBe(value);
  expect(pods.restarted).toEqual([]);
});

test.concurrent("a variable that clashes with the operator's is named, and the pods run", async ({
  start,
  expect,
}) => {
  const bed = await start(withDragonfly);

  await seeded(bed, { replicas: 1, env: [{ name: 'HEALTHCHECK_PORT', value: '6379' }] });

  expect((await bed.condition(CACHE, 'SpecHonored', 'False')).message).toContain('spec.env[0]');
  expect((await bed.get('Pod/cache-0')).spec.containers[0].env).toEqual([
    { name: 'HEALTHCHECK_PORT', value: '9999' },
  ]);
});

test.concurrent('a name too long for its pods is refused before anything is made', async ({
  start,
  expect,
}) => {
  const bed = await start(withDragonfly);

  const resource = await bed.apply(cache({ replicas: 1 }, 'n'.repeat(57)));

  expect((await bed.stalled(resource)).message).toContain('52');
  expect([...(await bed.list('StatefulSet')), ...(await bed.list('Service'))]).toEqual([]);
});

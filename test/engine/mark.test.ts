import { done, type Member } from '../../src/engine/hooks.ts';
import { mark } from '../../src/engine/run/mark.ts';
import type { Runtime } from '../../src/engine/run/pass.ts';
import { type Bed, test } from '../support/index.ts';
import { manifest, withFlock } from './flock.ts';

function podOf(bed: Bed, labels: object) {
  const spec = { containers: [{ name: 'main', image: 'nothing' }] };
  return bed.apply({ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'a', labels }, spec });
}

const patching = (patch: object) => (bed: Bed) => bed.patch('Pod/a', patch);
const deleting = (bed: Bed) => bed.delete('Pod/a', { gracePeriodSeconds: 0 });
const replacing = (labels: object) => (bed: Bed) => deleting(bed).then(() => podOf(bed, labels));

/** Gives a replica a role, from a view of it that is older than `change`. Resolves to who was woken. */
async function markAfter(bed: Bed, change: (bed: Bed) => Promise<unknown>, role: string | null = 'leader') {
  const pod = await podOf(bed, { role: 'replica' });
  await bed.condition(pod, 'Ready');
  await change(bed);
  const woken: string[] = [];
  const runtime = {
    client: bed.client,
    watches: { put() {}, sawGo: () => false },
    wake: (key) => woken.push(key),
  } as unknown as Runtime;
  await mark(runtime, 'owner', { name: 'a', pod } as Member, { labels: { role } });
  return woken;
}

test.concurrent('a mark is not written over marks that the operator has not seen', async ({
  start,
  expect,
}) => {
  const bed = await start({ running: false });

  await expect(markAfter(bed, patching({ metadata: { annotations: { term: '2' } } }))).rejects.toThrow(
    'pod a',
  );

  expect((await bed.get('Pod/a')).metadata.labels?.role).toBe('replica');
});

test.concurrent('other changes to the pod do not hold a mark up, and get a pass of their own', async ({
  start,
  expect,
}) => {
  const bed = await start({ running: false });

  expect(await markAfter(bed, patching({ spec: { activeDeadlineSeconds: 1000 } }))).toEqual(['owner']);

  expect((await bed.get('Pod/a')).metadata.labels?.role).toBe('leader');
});

test.concurrent('a pod that is gone can lose its role, and cannot get one', async ({ start, expect }) => {
  const bed = await start({ running: false });

  expect(await markAfter(bed, deleting, null)).toEqual([]);
  await expect(markAfter(bed, deleting)).rejects.toThrow('pod a is gone');
});

test.concurrent('a pod has lost its role if another has its name', async ({ start, expect }) => {
  const bed = await start({ running: false });

  expect(await markAfter(bed, replacing({}), null)).toEqual([]);
});

test.concurrent('a role is not taken for lost if the pod that has the name now has one', async ({
  start,
  expect,
}) => {
  const bed = await start({ running: false });

  await expect(markAfter(bed, replacing({ role: 'leader' }), null)).rejects.toThrow('pod a');

  expect((await bed.get('Pod/a')).metadata.labels?.role).toBe('leader');
});

test.concurrent('a pod that the watch has seen go loses its marks without a request', async ({
  start,
  expect,
}) => {
  let onQueued = () => {};
  const unmarked = Promise.withResolvers<void>();
  const steer = async (group) => {
    const leaving = group.members.find(({ terminating }) => terminating);
    if (!leaving) return done;
    // During a pass, only a deletion queues the resource.
    const seen = new Promise<void>((resolve) => (onQueued = resolve));
    await bed.patch(leaving.pod, { metadata: { finalizers: null } });
    await seen;
    unmarked.resolve(group.mark(leaving, { labels: { role: null } }));
    return done;
  };
  const onEvent = ({ type }) => type === 'queued' && onQueued();
  const bed = await start(withFlock({ hooks: { steer } }, { engine: { onEvent } }));
  await bed.apply(manifest());
  await bed.ready('Flock/f');
  await bed.patch('Pod/f-1', { metadata: { labels: { role: 'replica' }, finalizers: ['example.com/hold'] } });

  const writes = await bed.writesDuring(async () => {
    await bed.delete('Pod/f-1', { gracePeriodSeconds: 0 });
    await unmarked.promise;
  });

  expect(writes.filter(({ resource }) => resource === 'pods')).toEqual([]);
});

import type { Member } from '../../src/engine/hooks.ts';
import { mark } from '../../src/engine/run/mark.ts';
import type { Runtime } from '../../src/engine/run/pass.ts';
import { type Bed, test } from '../support/index.ts';

/** Gives a replica a role, from a view of it that is older than `change`. Resolves to who was woken. */
async function markAfter(bed: Bed, change: object | 'deletion', role: string | null = 'leader') {
  const metadata = { name: 'a', labels: { role: 'replica' } };
  const spec = { containers: [{ name: 'main', image: 'nothing' }] };
  const pod = await bed.apply({ apiVersion: 'v1', kind: 'Pod', metadata, spec });
  await bed.condition(pod, 'Ready');
  await (change === 'deletion' ? bed.delete(pod, { gracePeriodSeconds: 0 }) : bed.patch(pod, change));
  const woken: string[] = [];
  const runtime = {
    client: bed.client,
    watches: { put() {} },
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

  await expect(markAfter(bed, { metadata: { annotations: { term: '2' } } })).rejects.toThrow('pod a');

  expect((await bed.get('Pod/a')).metadata.labels?.role).toBe('replica');
});

test.concurrent('other changes to the pod do not hold a mark up, and get a pass of their own', async ({
  start,
  expect,
}) => {
  const bed = await start({ running: false });

  expect(await markAfter(bed, { spec: { activeDeadlineSeconds: 1000 } })).toEqual(['owner']);

  expect((await bed.get('Pod/a')).metadata.labels?.role).toBe('leader');
});

test.concurrent('a pod that is gone can lose its role, and cannot get one', async ({ start, expect }) => {
  const bed = await start({ running: false });

  expect(await markAfter(bed, 'deletion', null)).toEqual([]);
  await expect(markAfter(bed, 'deletion')).rejects.toThrow('not found');
});

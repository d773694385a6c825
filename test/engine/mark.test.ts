import type { Member } from '../../src/engine/hooks.ts';
import { mark } from '../../src/engine/run/mark.ts';
import type { Runtime } from '../../src/engine/run/pass.ts';
import { type Bed, test } from '../support/index.ts';

/** Marks a pod as the leader, from a view of it that is older than `change`. Resolves to who was woken. */
async function markAfter(bed: Bed, change: object) {
  const spec = { containers: [{ name: 'main', image: 'nothing' }] };
  const pod = await bed.apply({ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'a' }, spec });
  await bed.condition(pod, 'Ready');
  await bed.patch(pod, change);
  const woken: string[] = [];
  const runtime = {
    client: bed.client,
    watches: { put() {} },
    wake: (key) => woken.push(key),
  } as unknown as Runtime;
  await mark(runtime, 'owner', { name: 'a', pod } as Member, { labels: { role: 'leader' } });
  return woken;
}

test.concurrent('a mark is not written over marks that the operator has not seen', async ({
  start,
  expect,
}) => {
  const bed = await start({ running: false });

  await expect(markAfter(bed, { metadata: { annotations: { term: '2' } } })).rejects.toThrow('pod a');

  expect((await bed.get('Pod/a')).metadata.labels?.role).toBeUndefined();
});

test.concurrent('other changes to the pod do not hold a mark up, and get a pass of their own', async ({
  start,
  expect,
}) => {
  const bed = await start({ running: false });

  expect(await markAfter(bed, { spec: { activeDeadlineSeconds: 1000 } })).toEqual(['owner']);

  expect((await bed.get('Pod/a')).metadata.labels?.role).toBe('leader');
});

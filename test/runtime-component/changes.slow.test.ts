import { expect } from 'vitest';
import { type Bed, everyKillPoint, test } from '../support/index.ts';
import { expectVolumes, THREE, withVolume } from './storage.ts';
import { operators, PODS, running, TILL, till } from './support.ts';

const stored = { ...THREE, ...withVolume('100Mi') };

const changes = [
  {
    name: 'adding a volume',
    from: THREE,
    to: stored,
    restarts: 3,
    lowestReady: 2,
    ended: (bed: Bed) => expectVolumes(bed, '100Mi'),
  },
  {
    name: 'growing a volume',
    from: stored,
    to: { ...THREE, ...withVolume('200Mi') },
    restarts: 0,
    lowestReady: 3,
    ended: (bed: Bed) => expectVolumes(bed, '200Mi'),
  },
  {
    name: 'shrinking a volume',
    from: stored,
    to: { ...THREE, ...withVolume('50Mi') },
    restarts: 0,
    lowestReady: 3,
    async ended(bed: Bed) {
      await bed.stalled(TILL);
      const claims = await bed.list('PersistentVolumeClaim');
      expect(claims.map(({ spec }) => spec.resources.requests.storage)).toEqual(['100Mi', '100Mi', '100Mi']);
    },
  },
  {
    name: 'turning a Deployment into a StatefulSet',
    from: { replicas: 2 },
    to: { replicas: 2, statefulSet: {} },
    restarts: 2,
    lowestReady: 2,
    async ended(bed: Bed) {
      await bed.ready(TILL);
      await bed.eventually(
        async () => (await bed.list('Pod')).map(({ metadata }) => metadata.name).join() === 'till-0,till-1',
      );
    },
  },
];

// A refusal writes only an event and the status, which leaves no moment at which a kill is certain to land.
test.for(changes.filter(({ name }) => name !== 'shrinking a volume'))(
  '$name ends the same when the operator is killed after any write',
  { timeout: 600_000 },
  async (story, { start }) => {
    const records = new Map();
    await everyKillPoint(() => start({ operators }), {
      async arrange(bed) {
        await running(bed, story.from);
        records.set(bed, await bed.recordPods(PODS));
      },
      act: (bed) => bed.apply(till(story.to)),
      async assert(bed) {
        await story.ended(bed);
        expect(records.get(bed).restarted).toHaveLength(story.restarts);
        expect(records.get(bed).lowestReady).toBe(story.lowestReady);
      },
    });
  },
);

test.concurrent.for(changes)('$name does what the plan said', async (story, { start, expect }) => {
  const bed = await start({ operators });
  await running(bed, story.from);
  await bed.operator.stop();
  const { stdout, code } = await bed.cli(['plan', '-f', '-', '-o', 'json'], {
    input: JSON.stringify(till(story.to)),
  });
  const [plan] = JSON.parse(stdout).resources;
  const before = [
    ...(await bed.list('StatefulSet')),
    ...(await bed.list('Deployment')),
    ...(await bed.list('Service')),
  ];
  const pods = await bed.recordPods(PODS);

  await bed.operator.start();
  await bed.apply(till(story.to));
  await story.ended(bed);

  const gone: string[] = [];
  for (const object of before) {
    if ((await bed.find(object))?.metadata.uid !== object.metadata.uid)
      gone.push(`${object.kind}/${object.metadata.name}`);
  }
  const replacements = plan.changes.filter(({ action }) => action === 'replace' || action === 'delete');
  expect(code).toBe(1);
  expect(replacements.map(({ object }) => object)).toEqual(gone);
  expect([...plan.restarts.map(({ pod }) => pod), ...plan.removals].sort()).toEqual(
    pods.restarted.toSorted(),
  );
  expect(plan.refused.length > 0).toBe((await bed.get(TILL)).status.conditions[0].status !== 'True');
});

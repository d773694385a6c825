import { describe } from 'vitest';
import { test } from '../support/index.ts';
import { approve, changes } from './changes.ts';
import { leaderOf, manifest, planOf, shapes, uids, withFlock } from './flock.ts';

describe.concurrent.each(shapes)('with members as %s', (shape) => {
  for (const change of changes.filter(({ setsOnly }) => !setsOnly || shape !== 'pods')) {
    test(`${change.name}, just as the plan said`, async ({ start, expect }) => {
      const setup = withFlock();
      const bed = await start(setup);
      await bed.apply(manifest({ shape, ...change.from }));
      await bed.ready('Flock/f');
      const [leader, sets, pods] = [
        await leaderOf(bed),
        await uids(bed, 'StatefulSet'),
        await bed.recordPods(),
      ];

      const next = manifest({ shape, ...change.to });
      if (change.approve) {
        await bed.apply(next);
        await bed.stalled('Flock/f', 'ApprovalRequired');
        await bed.operator.stop();
        await approve(bed);
      }
      const plan = await planOf(bed, setup.operators[0], next);
      await (change.approve ? bed.operator.start() : bed.apply(next));
      await bed.ready('Flock/f');

      await change.check(bed, shape);
      expect(pods.restarted).toHaveLength(change.restarts ? 3 : 0);
      if (change.restarts) expect([pods.restarted.at(-1), pods.lowestReady]).toEqual([leader, 2]);
      expect(plan.restarts.map(({ pod }) => pod)).toEqual(pods.restarted.toSorted());
      const replaced = Object.entries(await uids(bed, 'StatefulSet')).filter(
        ([name, uid]) => sets[name] !== uid,
      );
      expect(plan.changes.filter(({ action }) => action === 'replace').map(({ object }) => object)).toEqual(
        replaced.map(([name]) => `StatefulSet/${name}`),
      );
      await bed.quiet(300);
    });
  }
});

describe.concurrent('immutable fields', () => {
  test('a volume is still added when a higher pod is evicted meanwhile', async ({ start, expect }) => {
    const bed = await start(withFlock({ hookless: true }));
    await bed.apply(manifest());
    await bed.ready('Flock/f');
    const release = bed.node.holdUnready((pod) => pod.spec.volumes!.some(({ name }) => name === 'data'));

    await bed.patch('Flock/f', { spec: { storage: { size: '1Gi' } } });
    await bed.eventually(
      async () => (await bed.find('Pod/f-0'))?.spec.volumes.some(({ name }: any) => name === 'data') ?? false,
    );
    const bystander = await bed.get('Pod/f-1');
    await bed.delete('Pod/f-2');
    await bed.eventually(() => bed.get('PersistentVolumeClaim/data-f-2'));
    expect((await bed.get('Pod/f-1')).metadata.uid).toBe(bystander.metadata.uid);
    const revived = await bed.eventually(() => bed.get('Pod/f-2'));
    release();

    await bed.ready('Flock/f');
    expect((await bed.get('Pod/f-2')).metadata.uid).toBe(revived.metadata.uid);
    await changes[0]!.check(bed, 'ordinals');
  });

  test('shrinking touches no claim and no pod, names the field, and lets the rest apply', async ({
    start,
    expect,
  }) => {
    const bed = await start(withFlock({ hookless: true }));
    await bed.apply(manifest({ storage: { size: '2Gi' } }));
    await bed.ready('Flock/f');

    const writes = await bed.writesDuring(async () => {
      await bed.patch('Flock/f', {
        spec: { storage: { size: '1Gi' }, service: { sessionAffinity: 'ClientIP' } },
      });
      expect((await bed.stalled('Flock/f', 'ChangeRefused')).message).toMatch(
        /^spec.storage.size: volume data cannot shrink from 2Gi to 1Gi/,
      );
    });
    const objects = writes.filter(({ resource }) => !['flocks', 'events'].includes(resource));
    expect(objects.map(({ resource }) => resource)).toEqual(['services']);
    expect((await bed.get('Service/f')).spec.sessionAffinity).toBe('ClientIP');
    await bed.condition('Flock/f', 'SpecHonored', 'False');
  });

  test('a class that cannot expand is reported, and going back to the old size settles it', async ({
    start,
    expect,
  }) => {
    const setup = withFlock();
    const bed = await start(setup);
    await bed.apply(manifest({ size: 1, storage: { size: '1Gi', className: 'fixed' } }));
    await bed.ready('Flock/f');
    const sets = await uids(bed, 'StatefulSet');

    const bigger = manifest({ size: 1, storage: { size: '2Gi', className: 'fixed' } });
    const plan = await planOf(bed, setup.operators[0], bigger);
    expect([plan.refused, plan.changes]).toEqual([[expect.stringContaining('support resize')], []]);
    await bed.apply(bigger);
    expect((await bed.stalled('Flock/f', 'WriteRefused')).message).toMatch(
      /data-f-0 \(grow to 2Gi\).*support resize/,
    );
    await bed.patch('Flock/f', { spec: { storage: { size: '1Gi' } } });
    await bed.ready('Flock/f');
    expect(await uids(bed, 'StatefulSet')).toEqual(sets);
  });

  test('an expansion that fails is reported', async ({ start, expect }) => {
    const bed = await start(withFlock());
    await bed.apply(manifest({ size: 1, storage: { size: '1Gi' } }));
    await bed.ready('Flock/f');
    const release = bed.node.failExpansion('data-f-0');
    await bed.patch('Flock/f', { spec: { storage: { size: '2Gi' } } });
    expect((await bed.stalled('Flock/f', 'ExpansionFailed')).message).toContain('data-f-0');
    release();
    await bed.ready('Flock/f');
  });

  test('a successor that the API server would refuse replaces nothing', async ({ start, expect }) => {
    const bed = await start(withFlock());
    await bed.apply(manifest({ size: 1 }));
    await bed.ready('Flock/f');
    const sets = await uids(bed, 'StatefulSet');
    await bed.refuse({ resource: 'statefulsets', operations: ['CREATE'] });
    await bed.patch('Flock/f', { spec: { storage: { size: '1Gi' } } });
    expect((await bed.stalled('Flock/f', 'WriteRefused')).message).toContain('refused by policy');
    expect(await uids(bed, 'StatefulSet')).toEqual(sets);
  });

  test('a Service changes in place where it can, and waits for approval where its address would change', async ({
    start,
    expect,
  }) => {
    const bed = await start(withFlock());
    await bed.setLoadBalancerClass('cloud.example/lb');
    await bed.apply(manifest({ size: 0 }));
    await bed.ready('Flock/f');
    const {
      metadata: { uid },
      spec: { clusterIP },
    } = await bed.get('Service/f');

    for (const service of [
      { type: 'LoadBalancer' },
      { type: 'LoadBalancer', ports: [{ name: 'client', port: 81 }] },
      { type: 'ClusterIP' },
    ]) {
      await bed.apply(manifest({ size: 0, service }));
      await bed.ready('Flock/f');
      expect(await bed.get('Service/f')).toMatchObject({
        metadata: { uid },
        spec: { clusterIP, ...service },
      });
    }

    await bed.apply(manifest({ size: 0, service: { clusterIP: 'None' } }));
    await bed.stalled('Flock/f', 'ApprovalRequired');
    expect((await bed.get('Service/f')).metadata.uid).toBe(uid);
    await approve(bed);
    await bed.ready('Flock/f');
    expect((await bed.get('Service/f')).spec.clusterIP).toBe('None');
  });
});

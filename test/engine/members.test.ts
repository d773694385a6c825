import { describe } from 'vitest';
import { actions } from '../../src/engine/annotations.ts';
import { done, waiting } from '../../src/index.ts';
import { test } from '../support/index.ts';
import { leaderOf, manifest, nameOfMember, shapes, uids, withFlock } from './flock.ts';

describe.concurrent.each(shapes)('members as %s', (shape) => {
  const member = (index: number) => nameOfMember(shape, index);

  test('a rollout replaces one pod at a time, and the leader last, after it hands over', async ({
    start,
    expect,
  }) => {
    const setup = withFlock();
    const bed = await start(setup);
    await bed.apply(manifest({ shape }));
    await bed.ready('Flock/f');
    const leader = await leaderOf(bed);
    const pods = await bed.recordPods();

    await bed.patch('Flock/f', { spec: { image: 'flock:2' } });
    await bed.ready('Flock/f');

    expect(pods.restarted.toSorted()).toEqual([0, 1, 2].map(member));
    expect(pods.restarted.at(-1)).toBe(leader);
    expect(pods.lowestReady).toBe(2);
    expect(setup.journal.filter((entry) => !entry.startsWith('join')).slice(-2)).toEqual([
      `handOver ${leader}`,
      `drain ${leader}`,
    ]);
    await bed.quiet(500);
  });

  test('a leader that leaves hands over, is drained, and is forgotten once its pod is gone', async ({
    start,
    expect,
  }) => {
    const podsWhenForgotten: unknown[] = [];
    const forget = async ({ name }: any) => {
      podsWhenForgotten.push(await bed.find(`Pod/${name}`));
      return done;
    };
    const setup = withFlock({ hooks: { forget } });
    const bed: any = await start(setup);
    await bed.apply(manifest({ shape, storage: { size: '1Gi' } }));
    await bed.ready('Flock/f');
    await bed.annotate('Flock/f', { [actions.switchover]: `1/${member(2)}` });
    await bed.eventually(
      async () => (await bed.get('Flock/f')).status.handled?.switchover === `1/${member(2)}`,
    );
    expect(await leaderOf(bed)).toBe(member(2));
    const claims = await uids(bed, 'PersistentVolumeClaim');
    setup.journal.length = 0;

    await bed.patch('Flock/f', { spec: { size: 2 } });
    const { status } = await bed.ready('Flock/f');

    expect(setup.journal).toEqual([`handOver ${member(2)}`, `drain ${member(2)}`]);
    expect(new Set(podsWhenForgotten)).toEqual(new Set([undefined]));
    expect(Object.keys(await uids(bed, 'Pod'))).toEqual([0, 1].map(member));
    expect(JSON.stringify(status.record.roster)).not.toContain('leader');
    expect(Object.keys(status.record.roster)).toEqual([0, 1].map(member));
    expect(await uids(bed, 'PersistentVolumeClaim')).toEqual(claims);
  });

  test('a good image overtakes a rollout that is stuck on a bad one', async ({ start, expect }) => {
    const bed = await start(withFlock());
    await bed.apply(manifest({ shape }));
    await bed.ready('Flock/f');
    const pods = await bed.recordPods();

    await bed.patch('Flock/f', { spec: { image: 'nonexistent' } });
    expect((await bed.stalled('Flock/f', 'ImagePullFailed')).message).toContain('nonexistent');
    await bed.patch('Flock/f', { spec: { image: 'flock:2' } });
    await bed.ready('Flock/f');

    expect(pods.lowestReady).toBe(2);
    expect((await bed.list('Pod')).map((pod) => pod.spec.containers[0].image)).toEqual(
      Array(3).fill('flock:2'),
    );
  });

  test('claims go with their member only when the spec says so', async ({ start, expect }) => {
    const bed = await start(withFlock());
    await bed.apply(manifest({ shape, size: 2, storage: { size: '1Gi', delete: true } }));
    await bed.ready('Flock/f');
    await bed.patch('Flock/f', { spec: { size: 1 } });
    await bed.gone(`PersistentVolumeClaim/data-${member(1)}`);

    await bed.patch('Flock/f', { spec: { storage: { delete: false } } });
    await bed.ready('Flock/f');
    await bed.delete('Flock/f');
    await bed.gone(`Pod/${member(0)}`);
    const { metadata } = await bed.get(`PersistentVolumeClaim/data-${member(0)}`);
    expect([metadata.ownerReferences, metadata.deletionTimestamp]).toEqual([undefined, undefined]);
  });
});

describe.concurrent('members', () => {
  test('a drain that waits keeps the pod, and a member that is put back joins again', async ({
    start,
    expect,
  }) => {
    const setup = withFlock({ hooks: { drain: async () => waiting('moving data') } });
    const bed = await start(setup);
    await bed.apply(manifest({ shape: 'pods' }));
    await bed.ready('Flock/f');
    const pods = await uids(bed, 'Pod');
    setup.journal.length = 0;

    await bed.patch('Flock/f', { spec: { size: 2 } });
    await bed.eventually(
      async () => (await bed.condition('Flock/f', 'Reconciling')).message === 'moving data',
    );
    await bed.quiet(700);
    await bed.patch('Flock/f', { spec: { size: 3 } });
    await bed.ready('Flock/f');

    expect(await uids(bed, 'Pod')).toEqual(pods);
    expect(setup.journal).toContain('join f-2');
  });

  test('a pass that a lost connection overtakes leaves the status to the next, which writes it', async ({
    start,
    expect,
  }) => {
    const hangUps: (() => void)[] = [];
    let readiness: string[] | undefined;
    const steer = async (group: any) => {
      for (const member of group.members.filter(({ ip }: any) => ip))
        await group.connection(member, async (lost: () => void) => {
          hangUps.unshift(lost);
          return { close() {} };
        });
      if (!readiness) return done;
      readiness.push(group.resource.status.conditions[0].status);
      hangUps.pop()?.();
      return waiting('the servers are in trouble');
    };
    const bed = await start(withFlock({ hooks: { steer } }));
    await bed.apply(manifest());
    await bed.ready('Flock/f');
    await bed.eventually(() => bed.quiet(500));

    readiness = [];
    await bed.annotate('Flock/f', { look: 'again' });

    await bed.eventually(() => expect(readiness?.slice(0, 3)).toEqual(['True', 'True', 'False']));
  });

  test('an approval covers one step and nothing later', async ({ start, expect }) => {
    const drain = async (member: any, group: any) => group.approval(`drop ${member.name}`, 'It holds 7 rows');
    const bed = await start(withFlock({ hooks: { drain } }));
    await bed.apply(manifest({ size: 2 }));
    await bed.ready('Flock/f');
    await bed.patch('Flock/f', { spec: { size: 1 } });
    expect((await bed.stalled('Flock/f', 'ApprovalRequired')).message).toContain('7 rows');
    await bed.condition('Flock/f', 'SpecHonored', 'False');
    await bed.annotate('Flock/f', { [actions.approve]: (await bed.get('Flock/f')).status.approvals[0].id });
    await bed.ready('Flock/f');

    await bed.patch('Flock/f', { spec: { size: 2 } });
    await bed.ready('Flock/f');
    await bed.patch('Flock/f', { spec: { size: 1 } });
    await bed.stalled('Flock/f', 'ApprovalRequired');
    expect(await bed.list('Pod')).toHaveLength(2);
  });

  test('servers that only answer errors lose no pod, are asked ever less often, and are logged once', async ({
    start,
    expect,
  }) => {
    let failing = false;
    let calls = 0;
    const observe = async () => {
      if (failing && ++calls) throw new Error('503');
    };
    const bed = await start(withFlock({ hooks: { observe } }));
    await bed.apply(manifest());
    await bed.ready('Flock/f');
    const pods = await uids(bed, 'Pod');

    failing = true;
    await bed.patch('Flock/f', { spec: { size: 2, image: 'flock:2' } });
    expect((await bed.stalled('Flock/f', 'ServerError')).message).toContain('503');
    await bed.quiet(500);
    expect(calls).toBeLessThan(12);
    expect(bed.logs.filter(({ msg }) => msg.includes('503'))).toHaveLength(1);
    expect(await uids(bed, 'Pod')).toEqual(pods);

    failing = false;
    await bed.ready('Flock/f');
  });

  test('a member that only its server calls unhealthy is noticed, and holds the rollout', async ({
    start,
    expect,
  }) => {
    const sick = new Set<string>();
    const health = ({ name }: any) => ({ healthy: !sick.has(name), reason: 'lagging' });
    const bed = await start(withFlock({ hooks: { health } }, { engine: { timing: { stallAfterMs: 1000 } } }));
    await bed.apply(manifest());
    await bed.ready('Flock/f');
    const pods = await bed.recordPods();

    sick.add('f-1');
    expect((await bed.condition('Flock/f', 'Ready', 'False')).message).toContain('f-1 is down: lagging');
    await bed.patch('Flock/f', { spec: { image: 'flock:2' } });
    await bed.eventually(() => pods.restarted.length > 0);
    await bed.stalled('Flock/f', 'NoProgress');
    expect(pods.restarted).toEqual(['f-1']);

    sick.clear();
    await bed.ready('Flock/f');
  });

  test('where each group has one member, a bad image takes down only one', async ({ start, expect }) => {
    const bed = await start(withFlock({ groupBy: ['set'] }));
    await bed.apply(manifest({ shape: 'sets' }));
    await bed.ready('Flock/f');
    const pods = await bed.recordPods();

    await bed.patch('Flock/f', { spec: { image: 'nonexistent' } });
    await bed.stalled('Flock/f', 'ImagePullFailed');
    expect(pods.lowestReady).toBe(2);
    await bed.patch('Flock/f', { spec: { image: 'flock:2' } });
    await bed.ready('Flock/f');
  });

  test('a failed bare pod is made again, and joins again if it has no claim', async ({ start, expect }) => {
    const setup = withFlock();
    const bed = await start(setup);
    await bed.apply(manifest({ shape: 'pods', size: 1 }));
    await bed.ready('Flock/f');
    const before = await uids(bed, 'Pod');
    setup.journal.length = 0;
    await bed.node.fail('f-0');
    await bed.eventually(() => expect(setup.journal).toEqual(['join f-0']));
    expect(await uids(bed, 'Pod')).not.toEqual(before);
  });

  test('a changed Secret or the restart annotation rolls the pods, and a pause holds that', async ({
    start,
    expect,
  }) => {
    const bed = await start(withFlock());
    const secret = (key: string) => ({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 's' },
      stringData: { key },
    });
    await bed.apply(manifest({ size: 1, secret: 's' }));
    expect((await bed.stalled('Flock/f', 'MissingInput')).message).toContain('spec.secret: Secret s');
    await bed.apply(secret('one'));
    await bed.ready('Flock/f');
    const pods = await bed.recordPods();

    await bed.apply(secret('two'));
    await bed.eventually(() => pods.restarted.length === 1);
    await bed.ready('Flock/f');

    await bed.annotate('Flock/f', { [actions.pause]: 'true', [actions.restart]: '1' });
    await bed.condition('Flock/f', 'Ready', 'Unknown', 'Paused');
    await bed.quiet(500);
    await bed.annotate('Flock/f', { [actions.pause]: null });
    await bed.eventually(() => pods.restarted.length === 2);
  });
});

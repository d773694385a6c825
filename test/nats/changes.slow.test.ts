import { describe } from 'vitest';
import { AGAINST, claim, cluster, mounting, OWN_CLAIMS, PODS, STAN, service, test } from './stage.ts';

describe.concurrent(`rarer changes, ${AGAINST}`, () => {
  test('a wrong image stops at one follower, and its correction goes through', async ({ stage, expect }) => {
    const { bed } = stage;
    await stage.launch({ size: 3, ...OWN_CLAIMS });
    const traffic = await stage.traffic();
    const record = await bed.recordPods(PODS);

    await bed.patch(STAN, { spec: { image: 'nats-streaming:nonexistent' } });
    await bed.stalled(STAN, 'ImagePullFailed');
    expect(record.restarted).toHaveLength(1);

    await stage.change({ image: 'nats-streaming:0.23.2' });
    expect(record.lowestReady).toBe(2);
    await traffic.intact();
  });

  test('an operator that is killed after every other write still scales a group up and down', async ({
    stage,
    expect,
  }) => {
    const { operator } = stage.bed;
    let kills = 0;
    const stumble = async () => {
      for (; ; kills++) {
        await operator.killAfter(2);
        await operator.start();
      }
    };
    void stumble();

    await stage.launch({ size: 3, ...OWN_CLAIMS });
    const traffic = await stage.traffic();
    await stage.change({ size: 4 });
    await stage.change({ size: 1 });
    expect(await stage.roles()).toEqual({ 'stan-1': 'Leader' });
    expect(kills).toBeGreaterThan(10);
    await traffic.intact();
  });

  test('a group that loses all its pods while it shrinks regains a quorum, and finishes', async ({
    stage,
    expect,
  }) => {
    const { bed } = stage;
    await stage.launch({ size: 3, ...OWN_CLAIMS });
    const traffic = await stage.traffic();

    await bed.operator.stop();
    await bed.patch(STAN, { spec: { size: 1 } });
    for (const name of Object.keys(await stage.uids())) bed.node.fail(name);
    await bed.operator.start();
    await stage.ready();
    expect(await stage.roles()).toEqual({ 'stan-1': 'Leader' });
    await traffic.intact();
  });

  test('a group moves from scratch volumes to claims with its messages', async ({ stage, expect }) => {
    await stage.launch({ size: 3 });
    const traffic = await stage.traffic();

    await stage.change(OWN_CLAIMS);
    expect(await stage.bed.list('PersistentVolumeClaim')).toHaveLength(3);
    await traffic.intact();
  });

  test('two members that lose their disks at once do not outvote the third', async ({ stage }) => {
    const { bed } = stage;
    await stage.launch({ size: 3, ...OWN_CLAIMS });
    const traffic = await stage.traffic();
    const { 'stan-3': _, ...lost } = await stage.uids();

    await bed.operator.stop();
    for (const name of Object.keys(lost)) {
      await bed.delete(`PersistentVolumeClaim/data-${name}`);
      await bed.delete(`Pod/${name}`);
    }
    for (const name of Object.keys(lost)) await bed.gone(`PersistentVolumeClaim/data-${name}`);
    await bed.operator.start();
    await stage.replaced(lost);
    await traffic.intact();
  });

  test('a resource that is deleted and applied again finds its messages', async ({ stage }) => {
    const { bed } = stage;
    await stage.launch({ size: 3, ...OWN_CLAIMS });
    const traffic = await stage.traffic();

    await bed.delete(STAN, { propagationPolicy: 'Foreground' });
    await bed.gone(STAN);
    await stage.launch({ size: 3, ...OWN_CLAIMS });
    await traffic.intact();
  });

  test('a Raft group on a shared volume becomes a fault-tolerance group', async ({ stage, expect }) => {
    const { bed } = stage;
    await bed.apply(claim('shared', 'ReadWriteMany'));
    const template = mounting('/pv', { persistentVolumeClaim: { claimName: 'shared' } });
    await stage.launch({ size: 3, config: { storeDir: '/pv/stan' }, template });

    await bed.patch(STAN, { spec: { size: 2, config: { ftGroup: 'one' } } });
    await stage.approve();
    await stage.ready();
    expect(Object.values(await stage.roles()).sort()).toEqual(['FT_ACTIVE', 'FT_STANDBY']);
    await (await stage.traffic()).intact();
  });

  test('partitions replace a Raft group once that is approved', async ({ stage, expect }) => {
    await stage.launch({ size: 3, ...OWN_CLAIMS });
    const before = await stage.uids();
    const partitions = ['orders', 'mail'].map((name) => ({ name, channels: [name] }));

    await stage.bed.patch(STAN, { spec: { size: 1, partitions } });
    await stage.bed.stalled(STAN, 'ApprovalRequired');
    expect(await stage.uids()).toEqual(before);

    await stage.approve();
    await stage.ready();
    expect(await stage.roles()).toEqual({ 'stan-mail-1': 'STANDALONE', 'stan-orders-1': 'STANDALONE' });
    await (await stage.traffic('mail', /mail/)).intact();
  });

  test('a group that is applied before its NATS is founded when NATS comes', async ({ stage, expect }) => {
    const { bed } = stage;
    await bed.apply(cluster({ size: 3, natsSvc: 'later', ...OWN_CLAIMS }));
    await bed.stalled(STAN, 'CrashLoop');

    await bed.apply(service('later'));
    await stage.ready();
    expect(await stage.writers()).toHaveLength(1);
  });
});

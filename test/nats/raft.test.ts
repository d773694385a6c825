import { describe } from 'vitest';
import { AGAINST, cluster, OWN_CLAIMS, PODS, STAN, test } from './stage.ts';

describe.concurrent(`Raft, ${AGAINST}`, () => {
  test('a group goes from 3 members to 5, to 1 and back, and loses nothing', async ({ stage, expect }) => {
    const { bed } = stage;
    await stage.launch({ size: 3, ...OWN_CLAIMS });
    await bed.condition(STAN, 'SpecHonored');
    const traffic = await stage.traffic();
    const record = await bed.recordPods(PODS);

    await stage.change({ size: 5 });
    expect(Object.values(await stage.roles()).sort()).toEqual([...Array(4).fill('Follower'), 'Leader']);
    await bed.quiet();

    expect(await stage.change({ size: 1 })).toMatchObject({ mode: 'Raft', leader: 'stan-1' });
    expect(record.restarted.sort()).toEqual(['stan-2', 'stan-3', 'stan-4', 'stan-5']);
    expect(await bed.list('PersistentVolumeClaim')).toHaveLength(5);
    await traffic.flows();

    // These two return on the claims that they left with, and must be voters again to outlast the first.
    await stage.change({ size: 3 });
    bed.node.freeze('stan-1');
    await bed.eventually(async () => expect(await stage.writers()).toEqual([expect.stringMatching(/[23]$/)]));
    await traffic.intact();
  });

  test('a new version rolls the followers first, one at a time', async ({ stage, expect }) => {
    const { leader } = await stage.launch({ size: 3, image: 'nats-streaming:0.23.1', ...OWN_CLAIMS });
    const traffic = await stage.traffic();
    const record = await stage.bed.recordPods(PODS);

    await stage.change({ image: 'nats-streaming:0.23.2' });
    expect(record.restarted).toHaveLength(3);
    expect(record.restarted.at(-1)).toBe(leader);
    expect(record.lowestReady).toBe(2);
    await traffic.intact();
  });

  test('after their node crashes, all members start cold with their messages', async ({ stage }) => {
    await stage.launch({ size: 3, ...OWN_CLAIMS });
    const traffic = await stage.traffic();
    const before = await stage.uids();

    for (const name of Object.keys(before)) stage.bed.node.fail(name);
    await stage.replaced(before);
    await traffic.intact();
  });

  test('a group without volumes keeps its state through crashes, and starts anew once its pods are gone', async ({
    stage,
  }) => {
    await stage.launch({ size: 3, config: {} });
    const traffic = await stage.traffic();
    const before = await stage.uids();
    for (const name of Object.keys(before)) stage.bed.node.crash(name);
    await traffic.intact();

    for (const name of Object.keys(before)) stage.bed.node.fail(name);
    await stage.replaced(before);
    await (await stage.traffic()).intact();
  });

  test('the founder that loses its disk founds nothing, even while it is alone', async ({
    stage,
    expect,
  }) => {
    const { bed } = stage;
    await stage.launch({ config: { clustered: true }, ...OWN_CLAIMS });
    const traffic = await stage.traffic();
    await stage.change({ size: 3 });
    const loseDisk = async () => {
      const uid = (await stage.uids())['stan-1'];
      await bed.delete('PersistentVolumeClaim/data-stan-1');
      await bed.delete('Pod/stan-1');
      return { 'stan-1': uid };
    };

    for (const name of ['stan-2', 'stan-3']) bed.node.freeze(name);
    await loseDisk();
    await bed.eventually(
      () => bed.node.logs('stan-1').some((line) => /failed to join|log path .*is empty/.test(line)),
      90_000,
    );
    for (const name of ['stan-2', 'stan-3']) bed.node.thaw(name);
    await traffic.flows();

    // The failed start has spoilt its new store. This is the remedy in the manual.
    await stage.replaced(await loseDisk());
    await bed.eventually(async () => expect(await stage.writers()).toHaveLength(1));
    await traffic.intact();
  });

  test('a version that cannot remove members keeps them, until it is upgraded', async ({ stage, expect }) => {
    const { bed } = stage;
    await stage.launch({ size: 2, image: 'nats-streaming:0.18.0', ...OWN_CLAIMS });
    const traffic = await stage.traffic();
    const before = await stage.uids();

    await bed.patch(STAN, { spec: { size: 1 } });
    expect((await bed.stalled(STAN)).message).toContain('0.19.0 or later');
    expect(await stage.uids()).toEqual(before);

    await stage.change({ image: 'nats-streaming:0.23.2' });
    expect(await stage.roles()).toEqual({ 'stan-1': 'Leader' });
    await traffic.intact();
  });

  test('no member is removed while the rest could not keep a quorum', async ({ stage, expect }) => {
    const { bed } = stage;
    await stage.launch({ size: 3, ...OWN_CLAIMS });
    const traffic = await stage.traffic();

    bed.node.freeze('stan-1');
    await bed.patch(STAN, { spec: { size: 2 } });
    await bed.condition(STAN, 'Reconciling');
    await bed.eventually(async () => expect(await stage.writers()).toEqual([expect.stringMatching(/[23]$/)]));
    await traffic.flows();
    expect(Object.keys(await stage.roles())).toEqual(['stan-2', 'stan-3']);

    bed.node.thaw('stan-1');
    await stage.ready();
    expect(Object.keys(await stage.uids())).toEqual(['stan-1', 'stan-2']);
    await traffic.intact();
  });

  test('where it cannot reach NATS, it gives the request to send and waits', async ({ stage, expect }) => {
    const { bed } = stage;
    await stage.launch({ size: 3, natsSvc: (await bed.get('Pod/nats')).status.podIP });

    await bed.patch(STAN, { spec: { size: 2 } });
    const { message } = await bed.stalled(STAN, 'ApprovalRequired');
    expect(message).toContain(`nats request _STAN.raft.stan.node.remove '"stan-3"'`);
    expect(Object.keys(await stage.roles())).toHaveLength(3);

    await stage.approve();
    await bed.gone('Pod/stan-3');
  });

  test('a standalone server becomes a group only once the loss of its messages is approved', async ({
    stage,
    expect,
  }) => {
    const { bed } = stage;
    await stage.launch({});
    const traffic = await stage.traffic();

    await bed.apply(cluster({ size: 3 }));
    expect((await bed.stalled(STAN, 'ApprovalRequired')).message).toContain('starts with no messages');
    await traffic.intact();

    await stage.approve();
    await stage.ready();
    expect(Object.values(await stage.roles()).sort()).toEqual(['Follower', 'Follower', 'Leader']);
  });
});

import { describe } from 'vitest';
import { AGAINST, claim, cluster, mounting, PODS, SQL, STAN, type Stage, test } from './stage.ts';

interface Left {
  spec: { template: ReturnType<typeof mounting> } & Record<string, unknown>;
  /** Each pod's flags, after those that all have. */
  flags: string[][];
}

/** Leaves a resource and its running pods as the old operator does, with ours not yet started. */
async function leaveBehind(stage: Stage, { spec, flags }: Left) {
  const { bed } = stage;
  await bed.operator.stop();
  const { apiVersion, kind, metadata } = await bed.apply(cluster(spec));
  const owner = {
    apiVersion,
    kind,
    name: 'stan',
    uid: metadata.uid,
    controller: true,
    blockOwnerDeletion: true,
  };
  const common = [
    '/nats-streaming-server',
    '-cluster_id',
    'stan',
    '-nats_server',
    'nats://nats:4222',
    '-m',
    '8222',
  ];
  for (const [index, own] of flags.entries()) {
    const server = { ...spec.template.spec.containers[0], image: spec.image ?? 'nats-streaming:0.18.0' };
    const pod = {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: {
        name: `stan-${index + 1}`,
        labels: { app: 'nats-streaming', stan_cluster: 'stan' },
        ownerReferences: [owner],
      },
      spec: {
        ...spec.template.spec,
        restartPolicy: 'OnFailure',
        containers: [{ ...server, command: [...common, ...own] }],
      },
    };
    await bed.create(pod, { manager: 'nats-streaming-operator' });
    await bed.eventually(
      async () => (await stage.writers()).length > 0 && pod.metadata.name in (await stage.roles()),
    );
  }
}

async function leaveRaftGroup(stage: Stage, extra: object = {}) {
  await stage.bed.apply(claim('shared', 'ReadWriteMany'));
  const template = mounting('/pv', { persistentVolumeClaim: { claimName: 'shared' } });
  const flags = ['stan-1', 'stan-2', 'stan-3'].map((name) => [
    ...['-store', 'file', '-clustered', `--cluster_node_id="${name}"`],
    ...['-dir', `/pv/stan/${name}`, '--cluster_log_path', `/pv/stan/raft/${name}`],
    ...(name === 'stan-1' ? ['-cluster_bootstrap'] : []),
  ]);
  await leaveBehind(stage, {
    spec: { size: 3, config: { storeDir: '/pv/stan' }, template, ...extra },
    flags,
  });
}

describe.concurrent(`taking over, ${AGAINST}`, () => {
  test('a Raft group keeps its pods, and its data opens after the next change', async ({ stage, expect }) => {
    const { bed } = stage;
    await leaveRaftGroup(stage);
    const traffic = await stage.traffic();
    const before = await stage.uids();
    const { uid } = (await bed.get('PersistentVolumeClaim/shared')).metadata;

    await bed.operator.start();
    await stage.ready();
    await bed.quiet();
    await bed.operator.restart();
    await bed.quiet();
    expect(await stage.uids()).toEqual(before);
    expect((await bed.get('PersistentVolumeClaim/shared')).metadata.uid).toBe(uid);

    await bed.patch(STAN, { spec: { config: { debug: true } } });
    await stage.replaced(before);
    const images = (await bed.list('Pod', PODS)).map(({ spec }) => spec.containers[0].image);
    expect(images).toEqual(Array(3).fill('nats-streaming:0.18.0'));
    await traffic.intact();
  });

  test('the old seed pod comes back without its right to found a group', async ({ stage, expect }) => {
    const { bed } = stage;
    await leaveRaftGroup(stage);
    await bed.operator.start();
    await stage.ready();
    const { 'stan-1': seed, ...others } = await stage.uids();

    await bed.delete('Pod/stan-1');
    await stage.replaced({ 'stan-1': seed });
    expect((await bed.get('Pod/stan-1')).spec.containers[0].command).not.toContain('-cluster_bootstrap');
    expect((await bed.get('ConfigMap/stan-raft')).data).toMatchObject({ bootstrap: 'false', 'stan-1': '' });
    expect(await stage.uids()).toMatchObject(others);
  });

  test('an adopted group shrinks once its pods have been restarted', async ({ stage, expect }) => {
    const { bed } = stage;
    await leaveRaftGroup(stage, { image: 'nats-streaming:0.23.2' });
    await bed.operator.start();
    await stage.ready();
    const traffic = await stage.traffic();

    await bed.patch(STAN, { spec: { size: 1 } });
    expect((await bed.stalled(STAN)).message).toContain('keelson restart');
    await bed.annotate(STAN, { 'keelson.dev/restart': 'now' });
    await stage.ready();
    expect(await stage.roles()).toEqual({ 'stan-1': 'Leader' });
    await traffic.intact();
  });

  test('a SQL server that was asked for twice stays alone until its conversion is approved', async ({
    stage,
    expect,
  }) => {
    const { bed } = stage;
    await stage.database();
    await leaveBehind(stage, {
      spec: { ...SQL, size: 2 },
      flags: [['-store', 'SQL', '-sc', SQL.configFile]],
    });
    const traffic = await stage.traffic();
    const before = await stage.uids();

    await bed.operator.start();
    await bed.stalled(STAN, 'ApprovalRequired');
    await bed.condition(STAN, 'SpecHonored', 'False');
    await bed.eventually(async () => expect((await bed.get(STAN)).status.members[0].state).toBe('Healthy'));
    await bed.quiet();
    expect(await stage.uids()).toEqual(before);

    await stage.approve();
    await stage.ready();
    expect(Object.values(await stage.roles()).sort()).toEqual(['FT_ACTIVE', 'FT_STANDBY']);
    await traffic.intact();
  });
});

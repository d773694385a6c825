import { setTimeout as sleep } from 'node:timers/promises';
import { describe } from 'vitest';
import { AGAINST, claim, cluster, mounting, PODS, SQL, STAN, secret, test } from './stage.ts';

const onClaim = (claimName: string) => mounting('/pv', { persistentVolumeClaim: { claimName } });

describe.concurrent(`fault tolerance, ${AGAINST}`, () => {
  test('a SQL store runs 2 servers and then 4, and loses nothing with the active one', async ({
    stage,
    expect,
  }) => {
    const { bed } = stage;
    await stage.database();
    const status = await stage.launch({ ...SQL, size: 2 });
    expect(Object.values(await stage.roles()).sort()).toEqual(['FT_ACTIVE', 'FT_STANDBY']);
    expect(await stage.writers()).toEqual([status.leader]);
    expect((await bed.condition(STAN, 'Ready')).message).toContain('availability and no throughput');
    await bed.condition(STAN, 'SpecHonored');
    const traffic = await stage.traffic();

    const record = await bed.recordPods(PODS);
    await bed.kubectl(['scale', 'stancluster/stan', '--replicas=4']);
    await stage.ready();
    expect(Object.keys(await stage.roles())).toEqual(['stan-1', 'stan-2', 'stan-3', 'stan-4']);
    expect(await stage.writers()).toEqual([status.leader]);
    expect(record.restarted).toEqual([]);
    expect((await bed.get('PodDisruptionBudget/stan-members')).spec.minAvailable).toBe(3);
    await bed.quiet();

    const uid = (await stage.uids())[status.leader];
    bed.node.fail(status.leader);
    await stage.replaced({ [status.leader]: uid });
    await traffic.intact();
    await bed.eventually(async () => expect(await stage.writers()).toEqual([(await stage.ready()).leader]));
  });

  test('a standalone server is converted before any standby starts', async ({ stage, expect }) => {
    const { bed } = stage;
    await stage.database();
    expect(await stage.launch(SQL)).toMatchObject({ mode: 'Standalone', leader: 'stan-1' });
    const traffic = await stage.traffic();

    const release = bed.node.hangOnShutdown('stan-1');
    await bed.patch(STAN, { spec: { size: 3 } });
    await bed.eventually(async () => 'deletionTimestamp' in (await bed.get('Pod/stan-1')).metadata);
    await traffic.flows();
    expect(Object.keys(await stage.uids())).toEqual(['stan-1']);
    release();

    await stage.ready();
    expect(Object.values(await stage.roles()).sort()).toEqual(['FT_ACTIVE', 'FT_STANDBY', 'FT_STANDBY']);
    await traffic.intact();
  });

  test('the moment between the last old server and the first new one is not Ready', async ({
    stage,
    expect,
  }) => {
    const { bed } = stage;
    await stage.database();
    await stage.launch(SQL);
    const release = bed.node.hangOnShutdown('stan-1');
    await bed.patch(STAN, { spec: { size: 3 } });
    await bed.condition(STAN, 'Ready', 'False');
    await bed.eventually(() => bed.quiet(300));

    // The pod goes in the middle of a pass, which is writing the budget again.
    const readiness: string[] = [];
    const created = Promise.withResolvers<void>();
    await bed.admission.add(async ({ resource, operation, object }: any) => {
      if (object?.kind === 'NatsStreamingCluster') readiness.push(object.status.conditions[0].status);
      if (operation !== 'CREATE') return undefined;
      if (resource.resource === 'pods') created.resolve();
      if (resource.resource !== 'poddisruptionbudgets') return undefined;
      release();
      await bed.gone('Pod/stan-1');
      return sleep(200, undefined);
    });
    await bed.delete('PodDisruptionBudget/stan-members');
    await created.promise;

    expect(readiness).not.toContain('True');
  });

  test('on a shared volume, an annotation rolls the standbys first', async ({ stage, expect }) => {
    const { bed } = stage;
    await bed.apply(claim('shared', 'ReadWriteMany'));
    const config = { storeDir: '/pv/stan', ftGroup: 'one' };
    const { leader } = await stage.launch({ size: 3, config, template: onClaim('shared') });
    const traffic = await stage.traffic();
    const record = await bed.recordPods(PODS);

    await stage.change({ template: { metadata: { annotations: { team: 'payments' } } } });
    expect(record.restarted).toHaveLength(3);
    expect(record.restarted.at(-1)).toBe(leader);
    expect(record.lowestReady).toBe(2);
    await traffic.intact();
  });

  test('a ReadWriteOnce claim for all members is named, and one member serves', async ({ stage, expect }) => {
    const { bed } = stage;
    await bed.apply(claim('single', 'ReadWriteOnce'));
    await bed.apply(cluster({ size: 3, config: { storeDir: '/pv/stan' }, template: onClaim('single') }));
    expect((await bed.stalled(STAN)).message).toMatch(/claim single.*ReadWriteOnce.*volumeClaimTemplate/);
    await bed.condition(STAN, 'SpecHonored', 'False');
    await (await stage.traffic()).intact();
    expect(Object.keys(await stage.uids())).toEqual(['stan-1']);
  });

  test('each partition serves its channels from its own database', async ({ stage, expect }) => {
    const [orders, rest] = await stage.databases('orders', 'rest');
    await stage.bed.apply(secret('sources', { orders, rest }));
    const sql = (key: string) => ({ driver: 'postgres', source: { name: 'sources', key } });
    const partitions = (...others: string[]) => [
      { name: 'orders', channels: ['orders.>'], sql: sql('orders') },
      { name: 'rest', channels: others, sql: sql('rest') },
    ];
    const { leader } = await stage.launch({ store: 'SQL', size: 2, partitions: partitions('audit') });
    expect(leader).toMatch(/^stan-orders-[12],stan-rest-[12]$/);
    const traffic = await stage.traffic('orders.eu', /orders/);

    const record = await stage.bed.recordPods(PODS);
    await stage.change({ partitions: partitions('audit', 'mail.*') });
    expect(record.restarted.sort()).toEqual(['stan-rest-1', 'stan-rest-2']);
    await (await stage.traffic('mail.out', /rest/)).intact();
    await traffic.intact();
  });
});

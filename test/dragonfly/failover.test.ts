import { setTimeout as sleep } from 'node:timers/promises';
import { Caller } from '../../src/sandbox/dragonfly/resp.ts';
import { test } from '../support/index.ts';
import {
  ask,
  CACHE,
  cache,
  claimOf,
  expectSeedEverywhere,
  ipOf,
  masterOf,
  seeded,
  settled,
  watchMasters,
  withDragonfly,
  withRole,
} from './support.ts';

test.concurrent('a replica takes over when the master is killed with its pod', async ({ start, expect }) => {
  const bed = await start(withDragonfly);
  const first = await seeded(bed, { replicas: 3 });
  const masters = await watchMasters(bed);

  await bed.delete(`Pod/${first}`, { gracePeriodSeconds: 0 });

  const second = await masterOf(bed, first);
  await settled(bed);
  await expectSeedEverywhere(bed);
  expect(await masters.stop()).toEqual([first, second]);
  expect(bed.node.resolve('cache')).toEqual([await ipOf(bed, second)]);
});

test.concurrent('a master that restarts empty while the operator is down gives way to the most advanced replica', async ({
  start,
  expect,
}) => {
  const bed = await start(withDragonfly);
  const master = await seeded(bed, { replicas: 3 });
  const [behind, ahead] = (await withRole(bed, 'replica')) as [string, string];
  await bed.operator.stop();
  // More than the sockets hold, so that the frozen replica cannot get it all afterwards.
  bed.node.freeze(behind);
  for (let megabytes = 0; megabytes < 30; megabytes++)
    await ask(bed, master, 'SETRANGE', 'filler', '0', 'x'.repeat(1e6));
  await ask(bed, master, 'SET', 'last', 'write');
  await bed.eventually(async () => (await ask(bed, ahead, 'GET', 'last')) === 'write');

  bed.node.crash(master);
  await bed.eventually(async () => (await ask(bed, master, 'DBSIZE')) === 0);
  bed.node.thaw(behind);
  await bed.eventually(async () => /link_status:down/.test(await ask(bed, behind, 'INFO', 'replication')));
  expect(await ask(bed, behind, 'GET', 'last')).toBeNull();
  await bed.operator.start();

  expect(await masterOf(bed, master)).toBe(ahead);
  await settled(bed);
  await expectSeedEverywhere(bed);
  expect(await ask(bed, master, 'GET', 'last')).toBe('write');
});

test.concurrent('a master that restarts with an old snapshot does not win back the lead', async ({
  start,
  expect,
}) => {
  const bed = await start(withDragonfly);
  const master = await seeded(bed, { replicas: 2, snapshot: { persistentVolumeClaimSpec: claimOf('1Gi') } });
  await ask(bed, master, 'MSET', 'seed', 'stale', 'deleted', 'later');
  await ask(bed, master, 'SAVE');
  await ask(bed, master, 'DEL', 'deleted');
  await ask(bed, master, 'SET', 'seed', 'kept');
  await expectSeedEverywhere(bed);

  bed.node.crash(master);

  await masterOf(bed, master);
  await settled(bed);
  await expectSeedEverywhere(bed);
  expect(await ask(bed, master, 'GET', 'deleted')).toBeNull();
});

test.concurrent('a second master loses its label, and its clients are closed', async ({ start, expect }) => {
  const bed = await start(withDragonfly);
  const master = await seeded(bed, { replicas: 2 });
  const [rogue] = (await withRole(bed, 'replica')) as [string];
  await bed.operator.stop();
  await ask(bed, rogue, 'REPLICAOF', 'NO', 'ONE');
  await bed.patch(`Pod/${rogue}`, { metadata: { labels: { role: 'master' } } });
  const client = await Caller.open({ host: await ipOf(bed, rogue), port: 6379 });
  await client.call('MSET', 'seed', 'diverged', 'more', 'keys');

  await bed.operator.start();

  expect(await masterOf(bed, rogue)).toBe(master);
  await bed.eventually(() => client.socket.destroyed);
  await expectSeedEverywhere(bed);
});

test.concurrent('a failed readiness probe alone moves nothing', async ({ start, expect }) => {
  const bed = await start(withDragonfly);
  const master = await seeded(bed, { replicas: 2 });
  const masters = await watchMasters(bed);

  const release = bed.node.holdUnready((pod) => pod.metadata.name === master);
  await bed.condition(CACHE, 'Ready', 'False');
  await sleep(1000);
  release();

  await settled(bed);
  expect(await masters.stop()).toEqual([master]);
});

test.concurrent('the phase is not Ready while there is no master', async ({ start, expect }) => {
  const bed = await start(withDragonfly);
  await seeded(bed, { replicas: 1 });
  await bed.refuse({ resource: 'pods', operations: ['CREATE'] });

  await bed.delete('Pod/cache-0');

  await bed.eventually(async () => expect((await bed.get(CACHE)).status.phase).toBe('Configuring'));
  await bed.condition(CACHE, 'Ready', 'False');
});

test.concurrent('an invalid spec leaves pods and neighbours alone, and does not prevent a failover', async ({
  start,
  expect,
}) => {
  const bed = await start(withDragonfly);
  const master = await seeded(bed, { replicas: 2 });
  const pods = await bed.recordPods('app=cache');

  await bed.apply(cache({ replicas: 2, args: ['--maxmemory=1gb'], snapshot: { cron: '0 * * * *' } }));
  await bed.apply(cache({ replicas: 1 }, 'neighbour'));

  expect((await bed.stalled(CACHE)).message).toMatch(/spec\.snapshot\.cron.*persistentVolumeClaimSpec/);
  await bed.ready('Dragonfly/neighbour');
  bed.node.crash(master);
  await masterOf(bed, master);
  await expectSeedEverywhere(bed);
  expect(pods.restarted).toEqual([]);
});

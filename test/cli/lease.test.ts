import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { vi } from 'vitest';
import { Client } from '../../src/kube/client.ts';
import { Lease } from '../../src/kube/lease.ts';
import { type Bed, test } from '../support/index.ts';

/** A process that wants the lease. While `cut`, none of its writes get through. */
function candidate(bed: Bed, identity: string, seconds: number) {
  const link = { cut: false };
  const beforeWrite = () => {
    if (link.cut) throw new Error('cut off');
  };
  const options = { namespace: bed.namespace, name: 'leader', identity, seconds, onError() {} };
  const lease = new Lease(new Client(bed.connection, { beforeWrite }), options);
  const givingUp = new AbortController();
  return { lease, link, givingUp, acquired: lease.acquire(givingUp.signal) };
}

test.concurrent('of several candidates one leads, and another at once when it lets go', async ({
  start,
  expect,
}) => {
  const bed = await start();
  const all = ['a', 'b', 'c'].map((identity) => candidate(bed, identity, 3600));
  for (let term = 0; term < all.length; term++) {
    await bed.eventually(() => all.some(({ lease }) => lease.held));
    await sleep(200);
    const leaders = all.filter(({ lease }) => lease.held);
    expect(leaders).toHaveLength(1);
    await leaders[0]!.lease.release();
  }
  expect((await bed.get('Lease/leader')).spec).toMatchObject({ leaseTransitions: 2 });
});

test.concurrent('a leader that is cut off gives up before the standby takes over', async ({
  start,
  expect,
}) => {
  const bed = await start();
  const leader = candidate(bed, 'a', 6);
  await leader.acquired;
  const standby = candidate(bed, 'b', 6);
  leader.link.cut = true;
  await standby.acquired;
  expect([leader.lease.held, leader.lease.lost.aborted]).toEqual([false, true]);
  await standby.lease.release();
});

test.concurrent("a leader outlasts another's edit of the lease, and not its deletion", async ({
  start,
  expect,
}) => {
  const bed = await start();
  const leader = candidate(bed, 'a', 10);
  await leader.acquired;
  const standby = candidate(bed, 'b', 10);
  const { renewTime } = (await bed.annotate('Lease/leader', { note: 'hello' })).spec;
  await bed.eventually(async () => (await bed.get('Lease/leader')).spec.renewTime !== renewTime);
  expect(leader.lease.held).toBe(true);

  const lost = once(leader.lease.lost, 'abort');
  await bed.delete('Lease/leader');
  await lost;
  expect(standby.lease.held).toBe(false);
  standby.givingUp.abort();
  await standby.acquired;
});

test('a leader knows that its time is up even before any timer has run', async ({ start, expect }) => {
  const { lease, acquired } = candidate(await start(), 'a', 3600);
  await acquired;
  const clock = vi.spyOn(performance, 'now').mockReturnValue(performance.now() + 3600_000);
  const afterPause = [lease.held, lease.lost.aborted];
  clock.mockRestore();
  expect([lease.held, ...afterPause]).toEqual([true, false, false]);
  await lease.release();
});

import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { hooks } from './hooks.ts';

interface Told {
  state?: string;
  role?: string;
  /** The last sequence of its one channel, at each time that it is asked. */
  sequences?: number[];
}

/** Observes members whose monitoring pages tell these things. */
async function observed(...servers: Told[]) {
  const members = servers.map(async ({ state = 'CLUSTERED', role, sequences = [0] }, index) => {
    const last = () => (sequences.length > 1 ? sequences.shift() : sequences[0]);
    const server = createServer(({ url }, response) => {
      const page = url?.includes('channelsz')
        ? { channels: [{ name: 'a', last_seq: last() }] }
        : { cluster_id: 'stan', state, role };
      response.end(JSON.stringify(page));
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    const pod = { spec: { containers: [{ args: ['-m', String((server.address() as AddressInfo).port)] }] } };
    return { name: `stan-${index + 1}`, ip: '127.0.0.1', running: true, joined: true, downForMs: 0, pod };
  });
  const group: any = {
    members: await Promise.all(members),
    settings: { founded: true, brokers: [] },
    signal: new AbortController().signal,
  };
  const view = await hooks.observe(group);
  return { group, view, healthy: group.members.map((member) => hooks.health(member, view, group).healthy) };
}

test('a follower is healthy once it has what the leader had, even if it hears of it a moment later', async () => {
  const { healthy } = await observed(
    { role: 'Leader', sequences: [9, 20] },
    { role: 'Follower', sequences: [8, 9] },
    { role: 'Follower', sequences: [3] },
    { role: 'Candidate', sequences: [9] },
  );
  expect(healthy).toEqual([true, true, false, false]);
});

test('servers too old to tell their role are measured against the most advanced', async () => {
  expect((await observed({ sequences: [9] }, { sequences: [3] })).healthy).toEqual([true, false]);
});

test.for([{ role: 'Follower' }, { state: 'FT_STANDBY' }])(
  'a group of nothing but %j is not healthy',
  async (told) => {
    expect((await observed(told, told)).healthy).toEqual([false, false]);
  },
);

test('two leaders stall the resource, so that neither is restarted', async () => {
  const { group, view } = await observed({ role: 'Leader' }, { role: 'Leader' }, { role: 'Follower' });
  expect(await hooks.steer?.(group, view)).toMatchObject({ reason: 'TwoRaftGroups' });
});

test.for([
  [3, { state: 'waiting', message: expect.stringContaining('quorum') }],
  [9, { state: 'stalled', reason: 'PeerRemovalUnsupported' }],
] as const)(
  'with the one other follower at message %i of 9, a removal is not made',
  async ([sequence, outcome]) => {
    const { group, view } = await observed(
      { role: 'Leader', sequences: [9] },
      { role: 'Follower', sequences: [sequence] },
      { role: 'Follower', sequences: [9] },
    );
    expect(await hooks.drain?.({ ...group.members[2], stopping: 'remove' }, group, view)).toMatchObject(
      outcome,
    );
  },
);

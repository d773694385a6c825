import { expect, test } from 'vitest';
import { type Group, stalled } from '../../index.ts';
import { elect } from './election.ts';
import type { Server } from './observe.ts';
import type { Settings } from './render.ts';
import { steer } from './steer.ts';

function steerWith(...partial: Partial<Server>[]) {
  const servers = partial.map(
    (server) => ({ ip: server.name, member: {}, downForMs: 0, ...server }) as Server,
  );
  const group = {
    mark: async () => {},
    approval: (_: string, risk: string) => stalled('ApprovalRequired', risk),
  };
  return steer(group as unknown as Group<Settings>, { servers, verdict: elect(servers) });
}

const empty = { role: 'master', id: 'new', startedAt: 0, keys: 0, loading: false, linked: false } as const;
const LONG_MS = 600_000;

test('a member with a claim and no pod is waited for, and then the user is asked', async () => {
  const after = (downForMs: number) =>
    steerWith({ name: 'a', info: empty, downForMs }, { name: 'b', stored: true });
  expect(await after(0)).toMatchObject({ state: 'waiting' });
  expect(await after(LONG_MS)).toMatchObject({
    state: 'stalled',
    message: expect.stringContaining('what b may hold'),
  });
});

test('nothing may be taken down while the operator is cut off from every server', async () => {
  const master = { name: 'a', label: 'master', alive: true, ready: true, downForMs: LONG_MS };
  expect(await steerWith(master)).toMatchObject({ state: 'waiting' });
  expect(await steerWith({ ...master, refused: true })).toMatchObject({ state: 'waiting' });
});

test('servers that cannot start do not hold up the rollout that would mend them', async () => {
  expect(await steerWith({ name: 'a', label: 'master', alive: false, downForMs: LONG_MS })).toEqual({
    state: 'done',
  });
});

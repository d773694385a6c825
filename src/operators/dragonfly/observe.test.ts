import { expect, test } from 'vitest';
import type { Group } from '../../index.ts';
import { observe } from './observe.ts';
import type { Settings } from './render.ts';
import { HangUp } from './session.ts';

/** Observes one server whose connections fail with these errors, in turn. */
async function observeThrough(...errors: Error[]) {
  const group = {
    members: [{ name: 'a', ip: 'a', running: true, claims: [] }],
    signal: new AbortController().signal,
    resource: { metadata: {} },
    connection: () => Promise.reject(errors.shift()),
  };
  const { servers } = await observe(group as unknown as Group<Settings>);
  return { refused: servers[0]!.refused, unused: errors.length };
}

const refusal = Object.assign(new Error('refused'), { code: 'ECONNREFUSED' });

test('a server that hangs up is asked again, which tells that it is gone', async () => {
  expect(await observeThrough(new HangUp(), refusal)).toEqual({ refused: true, unused: 0 });
});

test('a server that keeps hanging up is asked only twice', async () => {
  expect(await observeThrough(new HangUp(), new HangUp(), refusal)).toEqual({ refused: false, unused: 1 });
});

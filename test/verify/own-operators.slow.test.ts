import { inject, test } from 'vitest';
import { toText } from '../../src/verify/report/text.ts';
import { exitStatusOf } from '../../src/verify/result.ts';
import { OWN, verifyOwn } from './own-operators.ts';

// `npm run verify` runs every test of every check.
const part = { only: ['fields', 'crashes'], share: 0.015, seed: 1, jobs: 2 };

test.concurrent.for(Object.keys(OWN))(
  'a share of the fields and crash points of %s has no finding',
  { timeout: 400_000 },
  async (name, { expect }) => {
    const report = await verifyOwn(name, { ...part, access: inject('access') });
    expect(
      exitStatusOf(report),
      toText(report, (_, text) => text, String),
    ).toBe(0);
  },
);

test('a create by apply and a refused parent raise no false alarm', { timeout: 400_000 }, async ({
  expect,
}) => {
  const only = ['fields/spec.tlsSecretRef.name', 'refusals/grow-volume/create-statefulsets-cache'];
  const { tests } = await verifyOwn('dragonfly', { only, jobs: 2, access: inject('access') });
  expect(tests.map(({ id, outcome }) => [id, outcome])).toEqual([
    [only[0], 'skipped'],
    [only[1], 'passed'],
  ]);
});

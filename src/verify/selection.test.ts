import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { isWanted, sample } from './selection.ts';

test('an id selects what is below it, and not what merely begins alike', () => {
  const selection = {
    share: 1,
    seed: 1,
    only: ['crashes/create/write-1', 'fields/spec.pod'],
    skip: ['fields/spec.pod.a'],
  };
  const ids = [
    'crashes/create/write-1',
    'crashes/create/write-10',
    'fields/spec.pods',
    'fields/spec.pod.a',
    'fields/spec.pod.b',
  ];
  expect(ids.filter((id) => isWanted(selection, id))).toEqual([
    'crashes/create/write-1',
    'fields/spec.pod.b',
  ]);
  expect(isWanted(selection, 'crashes/create', true)).toBe(true);
});

test('a share is never empty, and a larger one includes it', async () => {
  const items = Array.from({ length: 40 }, (_, index) => ({ id: String(index) }));
  const property = fc.property(fc.integer({ min: 1, max: 50 }), fc.integer(), (percent, seed) => {
    const part = sample(items, percent / 100, seed);
    expect(part.length).toBeGreaterThan(0);
    expect(sample(items, percent / 50, seed)).toEqual(expect.arrayContaining(part));
  });
  await fc.assert(property, { seed: 8 });
  expect(sample(items, 0.25, 1)).not.toEqual(sample(items, 0.25, 2));
});

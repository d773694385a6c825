import { expect, test } from 'vitest';
import type { Entry } from './result.ts';
import { shortened, withoutRepeats } from './timeline.ts';

const request = (at: number, object = 'pods/a') => ({ type: 'request', at, object }) as Entry;
const action = (at: number): Entry => ({ type: 'action', at, text: 'act' });

test('a request that recurs stands once for each action, with its count', () => {
  const entries = [request(1), request(2, 'pods/b'), request(3), action(4), request(5)];
  expect(withoutRepeats(entries)).toEqual([
    { ...request(1), times: 2 },
    request(2, 'pods/b'),
    action(4),
    request(5),
  ]);
  expect(entries[0]).toEqual(request(1));
});

test('a long timeline keeps its ends and its actions, and says how much is left out', () => {
  const entries = [request(1), request(2), action(3), request(4), request(5)];
  const gap = { type: 'action', at: 2, text: '(2 more requests)' };
  expect(shortened(entries, 2)).toEqual([request(1), gap, action(3), request(5)]);
  expect(shortened(entries, 4)).toEqual(entries);
});

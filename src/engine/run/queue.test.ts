import { setImmediate as tick } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Queue, type Turn } from './queue.ts';

type Turns = Map<string, Turn & { finish(): void }>;

function heldQueue(places: number) {
  const started: string[] = [];
  const turns: Turns = new Map();
  const queue = new Queue(places, (key, turn) => {
    started.push(key);
    return new Promise((finish) => turns.set(key, { ...turn, finish }));
  });
  queue.start();
  return { queue, started, turns };
}

test('a failover starts while bulk work fills every place', async () => {
  const { queue, started } = heldQueue(2);
  for (const key of ['a', 'b', 'c', 'd']) queue.add(key);
  await tick();
  queue.add('d', true);
  await tick();
  expect(started).toEqual(['a', 'b', 'd']);
});

test.each([
  ['has ended', (turns: Turns) => turns.get('failover')!.finish(), ['b', 'c', 'd']],
  ['turns out slow', () => vi.setSystemTime(Date.now() + 1000), ['b', 'c']],
])('bulk work takes one place until a failover %s', async (_, next, expected) => {
  vi.setSystemTime(0);
  onTestFinished(() => void vi.useRealTimers());
  const { queue, started, turns } = heldQueue(3);
  queue.add('failover', true);
  for (const key of ['a', 'b', 'c', 'd', 'e']) queue.add(key);
  await tick();
  expect(started).toEqual(['failover', 'a']);
  next(turns);
  turns.get('a')!.finish();
  await tick();
  expect(started.slice(2)).toEqual(expected);
});

test('changes during a pass cause one more pass, after it', async () => {
  const { queue, started, turns } = heldQueue(2);
  queue.add('a');
  await tick();
  for (const urgent of [false, true, false]) queue.add('a', urgent);
  await tick();
  expect(started).toEqual(['a']);
  for (const _ of [1, 2]) {
    turns.get('a')!.finish();
    await tick();
  }
  expect(started).toEqual(['a', 'a']);
});

test('a pass that waits on a server gives up its place', async () => {
  const { queue, started, turns } = heldQueue(1);
  for (const key of ['slow', 'b', 'c']) queue.add(key);
  await tick();
  turns.get('slow')!.release();
  await tick();
  turns.get('slow')!.finish();
  await tick();
  expect(started).toEqual(['slow', 'b']);
});

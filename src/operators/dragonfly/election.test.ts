import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { type Candidate, elect, GRACE_MS, IDLE_MS } from './election.ts';
import type { Info } from './info.ts';

const reign = { term: 3, id: 'old' };

function pod(name: string, info: Partial<Info> | undefined, rest: Partial<Candidate> = {}): Candidate {
  return {
    name,
    ip: `ip-${name}`,
    info: info && {
      role: 'master',
      id: `id-${name}`,
      startedAt: 100,
      keys: 0,
      loading: false,
      linked: false,
      ...info,
    },
    alive: true,
    refused: false,
    ready: true,
    departing: false,
    stored: false,
    ledLast: false,
    downForMs: 0,
    idleForMs: 0,
    ...rest,
  };
}

const replica = (name: string, info: Partial<Info> = {}, rest: Partial<Candidate> = {}) =>
  pod(
    name,
    { role: 'replica', id: 'old', masterHost: 'ip-m', keys: 5, offset: 10, ...info },
    { label: 'replica', reign, ...rest },
  );
const master = (info: Partial<Info> | undefined, rest: Partial<Candidate> = {}) =>
  pod('m', info, { label: 'master', reign, ...rest });

function outcome(...all: Candidate[]): string {
  const verdict = elect(all);
  return 'master' in verdict ? `${verdict.action} ${verdict.master.name}` : verdict.action;
}

describe('a master that answers', () => {
  test('stays, even when it is unready or was flushed', () => {
    expect(outcome(master({ id: 'old' }, { ready: false }), replica('a'), pod('b', { keys: 9 }))).toBe(
      'keep m',
    );
  });

  test('loses to its replicas once it has restarted, even with a larger snapshot', () => {
    expect(outcome(master({ keys: 99 }), replica('a'), replica('b', { offset: 11 }))).toBe('promote b');
  });

  test('loses to the nominee that has just taken over from it', () => {
    const nominee = pod('a', { keys: 5 }, { reign, nomination: { term: 4, startedAt: 100 } });
    expect(outcome(master({ id: 'old', keys: 5 }), nominee)).toBe('keep a');
  });

  test('does not lose to a nominee that has restarted', () => {
    const nominee = pod('a', { keys: 5, startedAt: 200 }, { reign, nomination: { term: 4, startedAt: 100 } });
    expect(outcome(master({ id: 'old', keys: 5 }), nominee)).toBe('keep m');
  });

  test('loses, once deposed, to a replica of its successor', () => {
    const newer = replica('a', { id: 'new', offset: 1 }, { reign: { term: 4, id: 'new' } });
    expect(outcome(pod('m', { id: 'old', keys: 99 }, { reign }), replica('b', { offset: 99 }), newer)).toBe(
      'promote a',
    );
  });
});

describe('a master that is silent', () => {
  const long = { downForMs: 10 * IDLE_MS };

  test('is replaced at once when its port refuses and its replicas have lost it', () => {
    expect(outcome(master(undefined, { refused: true }), replica('a'))).toBe('promote a');
  });

  test('is spared for as long as its writes reach a replica', () => {
    expect(outcome(master(undefined, long), replica('a', { linked: true }))).toBe('spare');
  });

  test('is replaced in the end when the link is open but carries nothing', () => {
    expect(outcome(master(undefined, long), replica('a', { linked: true }, { idleForMs: IDLE_MS }))).toBe(
      'promote a',
    );
  });

  test('is replaced sooner when Kubernetes has given up on it', () => {
    const lost = (downForMs: number) => master(undefined, { ready: false, downForMs });
    expect(outcome(lost(0), replica('a', { linked: true }))).toBe('spare');
    expect(outcome(lost(GRACE_MS), replica('a', { linked: true }))).toBe('promote a');
  });

  test('is not replaced by a pod that never had its data', () => {
    expect(outcome(master(undefined, long), pod('a', {}))).toBe('hold');
  });
});

describe('after a full stop', () => {
  test('an empty pod waits for one that is loading, or has a claim', () => {
    expect(outcome(pod('a', {}), pod('b', { loading: true }))).toBe('hold');
    expect(outcome(pod('a', {}), pod('b', undefined, { alive: false, stored: true }))).toBe('hold');
  });

  test('the last master leads again without waiting', () => {
    const absent = pod('c', undefined, { alive: false, stored: true });
    expect(outcome(pod('a', { keys: 9 }), pod('b', { keys: 1 }, { ledLast: true }), absent)).toBe(
      'promote b',
    );
  });
});

describe('pods that another operator labelled', () => {
  const unmarked = { reign: undefined };

  test('of two masters, the one with the replica stays', () => {
    const rival = pod('b', { keys: 99 }, { label: 'master' });
    expect(outcome(rival, master({ id: 'old', keys: 5 }, unmarked), replica('a', {}, unmarked))).toBe(
      'keep m',
    );
  });

  test('a master that restarted under its label is found out by its replica', () => {
    expect(outcome(master({ keys: 9 }, unmarked), replica('a', {}, unmarked))).toBe('promote a');
  });
});

describe('whatever the servers and the labels say', () => {
  const maybe = <T>(value: fc.Arbitrary<T>) => fc.option(value, { nil: undefined, freq: 3 });
  const small = fc.nat(3);
  const id = fc.constantFrom('id-0', 'id-1', 'id-2', 'gone');
  const state = fc.tuple(
    maybe(
      fc.oneof(
        fc.record({ keys: small, loading: fc.boolean(), startedAt: fc.constantFrom(100, 200) }),
        fc.record({
          role: fc.constant('replica' as const),
          id,
          keys: small,
          loading: fc.boolean(),
          linked: fc.boolean(),
          offset: maybe(small),
          masterHost: fc.constantFrom('ip-0', 'ip-1'),
        }),
      ),
    ),
    fc.record({
      label: maybe(fc.constantFrom('master', 'replica')),
      reign: maybe(fc.record({ term: small, id })),
      nomination: maybe(fc.record({ term: small, startedAt: fc.constant(100) })),
      alive: fc.boolean(),
      refused: fc.boolean(),
      ready: fc.boolean(),
      departing: fc.boolean(),
      stored: fc.boolean(),
      ledLast: fc.boolean(),
      downForMs: fc.constantFrom(0, GRACE_MS, IDLE_MS),
      idleForMs: fc.constantFrom(0, IDLE_MS),
    }),
  );
  const groups = fc
    .array(state, { minLength: 1, maxLength: 4 })
    .map((all) => all.map(([info, rest], index) => pod(String(index), info, rest)));

  async function forEachPromotion(
    check: (chosen: Candidate & { info: Info }, all: Candidate[], term: number) => void,
  ) {
    let promotions = 0;
    const property = fc.property(groups, (all) => {
      const verdict = elect(all);
      if (verdict.action !== 'promote') return;
      promotions++;
      check(verdict.master, all, verdict.term);
    });
    await fc.assert(property, { seed: 1, numRuns: 3000 });
    expect(promotions).toBeGreaterThan(300);
  }

  test('no loading server is promoted, and no empty one over one with data', async () => {
    await forEachPromotion(({ info }, all) => {
      expect(info.loading).toBe(false);
      if (all.some((other) => other.info?.keys && !other.info.loading)) expect(info.keys).toBeGreaterThan(0);
    });
  });

  test('no replica is promoted over one that has more of the same master', async () => {
    await forEachPromotion(({ info }, all) => {
      if (info.role !== 'replica') return;
      for (const { info: other } of all) {
        if (other?.role !== 'replica' || other.id !== info.id || other.loading || !other.keys) continue;
        expect(info.offset ?? -1).toBeGreaterThanOrEqual(other.offset ?? -1);
      }
    });
  });

  test('a new term is higher than any that a pod has heard of', async () => {
    await forEachPromotion((_, all, term) => {
      for (const { reign, nomination } of all)
        expect(term).toBeGreaterThan(Math.max(reign?.term ?? 0, nomination?.term ?? 0));
    });
  });

  test('no one is promoted while a ready master sends writes to a replica', async () => {
    await forEachPromotion((_, all) => {
      const silent = all.filter(
        (one) => one.label === 'master' && !one.info && one.alive && one.ready && !one.departing,
      );
      const fed = all.filter(({ info, idleForMs }) => info?.linked && idleForMs === 0);
      for (const { ip } of silent) expect(fed.map(({ info }) => info?.masterHost)).not.toContain(ip);
    });
  });
});

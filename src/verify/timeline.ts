import type { Entry, Exchange } from './result.ts';

/** Between two actions, a request that recurs with the same result stands once, with its count. */
export function withoutRepeats(entries: Entry[]): Entry[] {
  const seen = new Map<string, Exchange>();
  return entries.flatMap((entry): Entry[] => {
    if (entry.type === 'action') {
      seen.clear();
      return [entry];
    }
    const key = JSON.stringify({ ...entry, at: 0 });
    const first = seen.get(key);
    if (first) {
      first.times = (first.times ?? 1) + 1;
      return [];
    }
    const copy = { ...entry };
    seen.set(key, copy);
    return [copy];
  });
}

/** Keeps every action, and the first and last of the requests. */
export function shortened(entries: Entry[], limit: number): Entry[] {
  const requests = entries.filter(({ type }) => type === 'request');
  const [first, ...others] = requests.slice(limit / 2, -limit / 2);
  const dropped = new Set(others);
  const gap = (at: number): Entry => ({ type: 'action', at, text: `(${dropped.size + 1} more requests)` });
  return entries.flatMap((entry) => (dropped.has(entry) ? [] : [entry === first ? gap(entry.at) : entry]));
}

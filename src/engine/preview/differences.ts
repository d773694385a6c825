import { isRecord } from '../../kube/object.ts';
import type { Path } from '../notice.ts';

export interface Difference {
  path: Path;
  from: unknown;
  to: unknown;
}

function byName(list: unknown[]): Record<string, unknown> | undefined {
  const entries = list.map((item) => [isRecord(item) ? item.name : undefined, item] as const);
  const names = new Set(entries.map(([name]) => name));
  return names.size === list.length && !names.has(undefined) ? Object.fromEntries(entries) : undefined;
}

/** The outermost places where two JSON values differ. With `matchNames`, list items go by name where all have one. */
export function differences(from: unknown, to: unknown, matchNames: boolean, path: Path = []): Difference[] {
  if (Array.isArray(from) && Array.isArray(to)) {
    const [a, b] = matchNames ? [byName(from), byName(to)] : [];
    if (a && b) return differences(a, b, matchNames, path);
    if (from.length === to.length)
      return from.flatMap((item, index) => differences(item, to[index], matchNames, [...path, index]));
  }
  if (isRecord(from) && isRecord(to)) {
    const keys = new Set([...Object.keys(from), ...Object.keys(to)]);
    return [...keys].flatMap((key) => differences(from[key], to[key], matchNames, [...path, key]));
  }
  return (from ?? undefined) === (to ?? undefined) ? [] : [{ path, from, to }];
}

import { isDeepStrictEqual } from 'node:util';
import { isRecord } from './object.ts';

/** The JSON merge patch that turns `from` into `to`, or undefined if they are the same. */
export function mergeDiff(from: object, to: object): Record<string, unknown> | undefined {
  const before = new Map(Object.entries(from));
  const after = new Map(Object.entries(to).filter(([, value]) => value !== undefined && value !== null));
  const patch: [string, unknown][] = [...before.keys()]
    .filter((key) => !after.has(key))
    .map((key) => [key, null]);
  for (const [key, value] of after) {
    const old = before.get(key);
    const change = isRecord(old) && isRecord(value) ? mergeDiff(old, value) : value;
    if (change !== undefined && !isDeepStrictEqual(old, value)) patch.push([key, change]);
  }
  return patch.length > 0 ? Object.fromEntries(patch) : undefined;
}

import { hash } from 'node:crypto';

export interface Selection {
  /** Ids of checks, groups or tests to run; all when absent. */
  only?: string[];
  /** Ids to leave out. */
  skip?: string[];
  /** The part of each check's tests to run, above 0 and up to 1. */
  share: number;
  /** Decides which part. */
  seed: number;
}

export function isUnder(id: string, prefix: string): boolean {
  return id.startsWith(prefix) && /^($|[/.[])/.test(id.slice(prefix.length));
}

/** A group is wanted if any of its tests may be. */
export function isWanted({ only, skip = [] }: Selection, id: string, isGroup = false): boolean {
  const named = (prefix: string): boolean => isUnder(id, prefix) || (isGroup && prefix.startsWith(`${id}/`));
  return (only?.some(named) ?? true) && !skip.some((prefix) => isUnder(id, prefix));
}

/** At least one of the items, in their order. With one seed, a larger share includes a smaller one. */
export function sample<T extends { id: string }>(items: T[], share: number, seed: number): T[] {
  const rank = ({ id }: T): number => hash('sha256', `${seed} ${id}`, 'buffer').readUInt32BE();
  const ranked = items.map((item) => ({ item, rank: rank(item) })).sort((a, b) => a.rank - b.rank);
  const chosen = new Set(ranked.slice(0, Math.ceil(share * items.length)).map(({ item }) => item));
  return items.filter((item) => chosen.has(item));
}

import type { Labels } from '../../../index.ts';

/** The installation, a cluster, a shard or a host. */
export interface Scope {
  /** The labels that select its pods. */
  selector: Labels;
  /** What `{name}` stands for in its names, labels and annotations. */
  macros: Record<string, string | number>;
}

/** A name as it appears inside the names of objects. */
export function namePart(name: string, longest = 15): string {
  return name.slice(0, longest).replace(/^[-_.]+|[-_.]+$/g, '');
}

export function expand(pattern: string, { macros }: Pick<Scope, 'macros'>): string {
  return pattern.replace(/\{(\w+)\}/g, (macro, name) =>
    Object.hasOwn(macros, name) ? `${macros[name]}` : macro,
  );
}

/** Expands the macros in every key and string of a value. */
export function expandAll<T>(value: T, scope: Scope): T {
  if (typeof value === 'string') return expand(value, scope) as T;
  if (Array.isArray(value)) return value.map((item) => expandAll(item, scope)) as T;
  if (typeof value !== 'object' || value === null) return value;
  const entries = Object.entries(value).map(([key, item]) => [expand(key, scope), expandAll(item, scope)]);
  return Object.fromEntries(entries);
}

/** The names of the objects that hold config.d, users.d and conf.d. */
export const COMMON_FOLDER = 'chi-{chi}-common-configd';
export const USERS_FOLDER = 'chi-{chi}-common-usersd';
export const HOST_FOLDER = 'chi-{chi}-deploy-confd-{cluster}-{host}';

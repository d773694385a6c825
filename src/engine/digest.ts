import { hash } from 'node:crypto';

/** A short digest of JSON. Keys count in their order, which rendering keeps sorted. */
export function digest(value: unknown): string {
  return hash('sha256', JSON.stringify(value) ?? '').slice(0, 16);
}

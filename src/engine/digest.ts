import { createHash } from 'node:crypto';

/** A short digest of JSON. Keys count in their order, which rendering keeps sorted. */
export function digest(value: unknown): string {
  return createHash('sha256')
    .update(JSON.stringify(value) ?? '')
    .digest('hex')
    .slice(0, 16);
}

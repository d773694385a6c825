/** Doubles from `firstMs` up to `maxMs`, with some jitter so that failures do not retry in step. */
export function backoff(failures: number, firstMs: number, maxMs: number): number {
  return Math.min(firstMs * 2 ** (failures - 1), maxMs) * (0.9 + Math.random() * 0.2);
}

const DECIMAL: Record<string, number> = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };

/** The value of a quantity such as `500m` or `10Gi`; NaN if it is none. */
export function parseQuantity(quantity: string | number | undefined): number {
  const match = /^([+-]?[\d.]+(?:[eE][+-]?\d+)?)(?:([KMGTPE])i|([numkMGTPE]))?$/.exec(String(quantity));
  if (!match) return Number.NaN;
  const [, digits, binary, decimal] = match;
  const scale = binary ? 1024 ** ('KMGTPE'.indexOf(binary) + 1) : 10 ** (DECIMAL[decimal ?? ''] ?? 0);
  return Number(digits) * scale;
}

import { createHmac } from 'node:crypto';
import type { DataObject } from '../../kube/kinds.ts';
import type { Data } from '../inputs.ts';

type Values = Record<string, string | Uint8Array>;

export function toBase64(values: Values = {}): Record<string, string> {
  return Object.fromEntries(
    Object.entries(values).map(([key, value]) => [key, Buffer.from(value).toString('base64')]),
  );
}

/** The entries of a Secret or a ConfigMap in base64, in whichever of its fields they were given. */
export function encodedEntries(object: DataObject): Record<string, string> {
  return object.kind === 'Secret'
    ? { ...object.data, ...toBase64(object.stringData as Values) }
    : { ...toBase64(object.data), ...(object.binaryData as Record<string, string>) };
}

/** `salt` keys the fingerprints, so that who may read pods cannot test guesses at a password against one. */
export function dataOf(encoded: Record<string, string>, salt = ''): Data {
  const entries = new Map(Object.entries(encoded));
  const keys = [...entries.keys()].sort();
  const bytes = (key: string): Buffer | undefined => {
    const value = entries.get(key);
    return value === undefined ? undefined : Buffer.from(value, 'base64');
  };
  return {
    keys,
    bytes,
    text: (key) => bytes(key)?.toString(),
    fingerprint: (...chosen) =>
      createHmac('sha256', salt)
        .update(JSON.stringify((chosen.length > 0 ? chosen : keys).map((key) => [key, entries.get(key)])))
        .digest('hex')
        .slice(0, 16),
  };
}

import { type Path, valueAt, withValue } from './path.ts';
import type { Schema } from './schema.ts';
import { sampleOf, smallest, valuesFor } from './values.ts';

export interface Field {
  path: Path;
  schema: Schema;
  /** The user's spec, with the field's parents added if it lacked them, so that the field can change alone. */
  base: unknown;
  /** Other valid values. There may be none. */
  values: unknown[];
}

/**
 * Each field of a spec's schema. A map, a list of scalars or one of Kubernetes' own types is one field, and a
 * list of objects stands for the fields of its first item.
 */
export function fieldsOf(schema: Schema, spec: unknown, path: Path = []): Field[] {
  const name = path.filter((step) => typeof step === 'string').join('.');
  const current = valueAt(spec, path);
  const isItem = typeof path.at(-1) === 'number';
  if (isItem || sampleOf(name, schema) === undefined) {
    if (schema.items?.properties) return fieldsOf(schema.items, spec, [...path, 0]);
    if (schema.properties) {
      const base = current ? spec : withValue(spec, path, smallest(name, schema, isItem));
      return Object.entries(schema.properties).flatMap(([key, inner]) =>
        fieldsOf(inner, base, [...path, key]),
      );
    }
  }
  return [{ path, schema, base: spec, values: valuesFor(name, schema, current) }];
}

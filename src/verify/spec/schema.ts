import { isRecord } from '../../kube/object.ts';

/** The part of a CRD's OpenAPI schema that decides which values are valid. */
export interface Schema {
  type?: string;
  format?: string;
  enum?: unknown[];
  default?: unknown;
  pattern?: string;
  minimum?: number;
  maximum?: number;
  exclusiveMinimum?: boolean;
  exclusiveMaximum?: boolean;
  minLength?: number;
  maxLength?: number;
  minItems?: number;
  maxItems?: number;
  items?: Schema;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  required?: string[];
  'x-kubernetes-int-or-string'?: boolean;
}

/** Whether the schema allows the value and declares each of its keys. CEL rules are left to the API server. */
export function fits(schema: Schema, value: unknown): boolean {
  if (schema.enum) return schema.enum.includes(value);
  if (typeof value === 'string') return hasType(schema, 'string') && fitsString(schema, value);
  if (typeof value === 'number') {
    const typed = hasType(schema, 'number') || (Number.isInteger(value) && hasType(schema, 'integer'));
    return typed && fitsNumber(schema, value);
  }
  if (Array.isArray(value)) {
    const { items = {}, minItems = 0, maxItems = Infinity } = schema;
    const sized = value.length >= minItems && value.length <= maxItems;
    return hasType(schema, 'array') && sized && value.every((item) => fits(items, item));
  }
  if (isRecord(value)) return hasType(schema, 'object') && fitsObject(schema, value);
  return hasType(schema, typeof value);
}

/** The schema of a map's values. An object with no declared shape takes anything. */
export function mapValuesOf({ properties, additionalProperties }: Schema): Schema | undefined {
  if (typeof additionalProperties === 'object') return additionalProperties;
  return properties ? undefined : {};
}

function hasType(schema: Schema, type: string): boolean {
  if (schema['x-kubernetes-int-or-string']) return type === 'string' || type === 'integer';
  return (schema.type ?? type) === type;
}

function fitsString({ minLength = 0, maxLength = Infinity, pattern = '' }: Schema, value: string): boolean {
  if (value.length < minLength || value.length > maxLength) return false;
  try {
    return new RegExp(pattern).test(value);
  } catch {
    // The pattern is in Go's own syntax, so only the API server can tell.
    return true;
  }
}

function fitsNumber(schema: Schema, value: number): boolean {
  const { minimum = -Infinity, maximum = Infinity } = schema;
  return (
    (schema.exclusiveMinimum ? value > minimum : value >= minimum) &&
    (schema.exclusiveMaximum ? value < maximum : value <= maximum)
  );
}

function fitsObject(schema: Schema, value: Record<string, unknown>): boolean {
  return (
    (schema.required ?? []).every((key) => key in value) &&
    Object.entries(value).every(([key, field]) => {
      const inner = schema.properties?.[key] ?? mapValuesOf(schema);
      return inner !== undefined && fits(inner, field);
    })
  );
}

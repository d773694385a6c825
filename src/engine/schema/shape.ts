import type { z } from 'zod';
import coreShapes from './core-shapes.generated.json' with { type: 'json' };
import { type JsonSchema, jsonSchemaOf } from './json-schema.ts';

/** Which keys a value may have. With none of its members set, anything goes. */
export interface Shape {
  fields?: Map<string, Shape>;
  /** The values of a map. */
  entry?: Shape;
  item?: Shape;
  /** Set within Kubernetes' own types, which the schema itself does not check. */
  must?: string;
}

const coreTypes = new Map<string, Shape>();

function coreShape(name: string): Shape {
  if (name.endsWith('[]')) return { must: 'a list', item: coreShape(name.slice(0, -2)) };
  if (name.endsWith('{}')) return { must: 'an object', entry: coreShape(name.slice(0, -2)) };
  const fields = (coreShapes as Record<string, Record<string, string>>)[name];
  if (!fields) return name === 'any' ? {} : { must: `a ${name}` };
  let shape = coreTypes.get(name);
  if (!shape) {
    shape = { must: 'an object', fields: mapFields(fields, coreShape) };
    coreTypes.set(name, shape);
  }
  return shape;
}

function mapFields<T>(fields: Record<string, T>, toShape: (field: T) => Shape): Map<string, Shape> {
  return new Map(Object.entries(fields).map(([key, field]) => [key, toShape(field)]));
}

function union(shapes: Shape[]): Shape {
  const fields = shapes.flatMap((shape) => [...(shape.fields ?? [])]);
  return {
    fields: fields.length > 0 ? new Map(fields) : undefined,
    entry: shapes.find((shape) => shape.entry)?.entry,
    item: shapes.find((shape) => shape.item)?.item,
  };
}

function fromJsonSchema(schema: JsonSchema): Shape {
  const { coreTypes: names, properties, additionalProperties: rest, items } = schema;
  const choices = schema.anyOf ?? schema.oneOf;
  if (names) return union(names.map(coreShape));
  if (choices) return union(choices.map(fromJsonSchema));
  return {
    fields: properties && mapFields(properties, fromJsonSchema),
    entry: typeof rest === 'object' ? fromJsonSchema(rest) : undefined,
    item: items && fromJsonSchema(items),
  };
}

const shapes = new WeakMap<z.ZodType, Shape>();

export function shapeOf(schema: z.ZodType): Shape {
  const shape = shapes.get(schema) ?? fromJsonSchema(jsonSchemaOf(schema));
  shapes.set(schema, shape);
  return shape;
}

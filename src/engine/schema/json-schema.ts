import { z } from 'zod';

/** The part of OpenAPI 3.0 that a spec's schema comes out as. */
export interface JsonSchema {
  type?: string;
  description?: string;
  default?: unknown;
  enum?: unknown[];
  minimum?: number;
  maximum?: number;
  properties?: Record<string, JsonSchema>;
  required?: string[];
  additionalProperties?: JsonSchema | boolean;
  items?: JsonSchema;
  anyOf?: JsonSchema[];
  oneOf?: JsonSchema[];
  /** Set by `core`. */
  coreTypes?: string[];
}

export function jsonSchemaOf(schema: z.ZodType): JsonSchema {
  const options = { io: 'input', target: 'openapi-3.0', unrepresentable: 'any', cycles: 'throw' } as const;
  return z.toJSONSchema(schema, options) as JsonSchema;
}

import { secretKeyRef, z } from '../../../index.ts';

/** The list of every host has to fit in one ConfigMap. */
export const MAX_HOSTS = 1000;

const ON = /^(?:1|true|yes|on|enabled?)$/i;
const OFF = /^(?:0|false|no|off|disabled?|)$/i;

const flagValue = z
  .union([z.boolean(), z.string(), z.int()])
  .refine((value) => ON.test(String(value)) || OFF.test(String(value)), 'must be "yes" or "no"');

export type Flag = z.infer<typeof flagValue> | undefined;

export function flag(description: string): z.ZodOptional<typeof flagValue> {
  return flagValue.optional().describe(description);
}

/** Undefined when the flag is not set. */
export function isOn(value: Flag): boolean | undefined {
  return value === undefined || value === '' ? undefined : ON.test(String(value));
}

export function text(description: string): z.ZodOptional<z.ZodString> {
  return z.string().optional().describe(description);
}

export function count(description: string): z.ZodOptional<z.ZodInt> {
  return z.int().min(0).max(MAX_HOSTS).optional().describe(description);
}

/** One of some words. The empty string means that it is not set. */
export function choice<const Word extends string>(
  words: Word[],
  description: string,
): z.ZodOptional<z.ZodType<Word | ''>> {
  return z
    .enum(['', ...words])
    .optional()
    .describe(description);
}

export function section<Shape extends z.ZodRawShape>(
  description: string,
  shape: Shape,
): z.ZodOptional<z.ZodObject<Shape>> {
  return z.object(shape).optional().describe(description);
}

export function list<Shape extends z.ZodRawShape>(
  description: string,
  shape: Shape,
): z.ZodOptional<z.ZodArray<z.ZodObject<Shape>>> {
  return z.array(z.object(shape)).max(MAX_HOSTS).optional().describe(description);
}

export const valueFrom = z
  .object({ secretKeyRef: secretKeyRef.describe('The key that holds the value.') })
  .describe('Takes the value from a Secret.');

export type SecretKey = z.infer<typeof secretKeyRef>;

const scalar = z.union([z.string(), z.number(), z.boolean()]);
const value = z.union([scalar, z.array(scalar.nullable()), z.object({ valueFrom })], {
  error: 'must be a single value, a list of them, or a valueFrom; write nested keys as "a/b"',
});

export type Value = z.infer<typeof value>;
export type PathMap = Record<string, Value>;

export function pathMap(description: string): z.ZodOptional<z.ZodType<PathMap>> {
  return z.record(z.string(), value).optional().describe(description);
}

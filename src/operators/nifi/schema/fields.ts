import { stringMap, z } from '../../../index.ts';

export const text = (description: string): z.ZodOptional<z.ZodString> =>
  z.string().optional().describe(description);

export const flag = (description: string): z.ZodOptional<z.ZodBoolean> =>
  z.boolean().optional().describe(description);

/** An object whose fields are all optional, and which reads as empty when it is absent. */
export const section = <Shape extends z.ZodRawShape>(
  description: string,
  shape: Shape,
): z.ZodPrefault<z.ZodObject<Shape>> =>
  z
    .object(shape)
    .prefault({} as z.input<z.ZodObject<Shape>>)
    .describe(description);

/** A list that reads as empty when it is absent. */
export const list = <Item extends z.ZodType>(
  description: string,
  item: Item,
): z.ZodDefault<z.ZodArray<Item>> => z.array(item).max(1000).default([]).describe(description);

export const labelsAndAnnotations = {
  labels: stringMap.optional().describe('Labels to add.'),
  annotations: stringMap.optional().describe('Annotations to add.'),
};

export const reference = z.object({
  name: z.string().min(1).describe('The name of the object.'),
  namespace: text('Its namespace. One other than this resource’s must be shared by the administrator.'),
});

export const fileReference = reference.extend({ data: z.string().describe('The key that holds the text.') });

export type FileReference = z.infer<typeof fileReference>;

import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { fieldsOf } from './fields.ts';
import { formatPath, mergePatch, patchBetween, valueAt, withValue } from './path.ts';
import { fits, type Schema } from './schema.ts';
import { changedPaths } from './stories.ts';
import { smallest } from './values.ts';

const names = fc.constantFrom('name', 'image', 'port', 'size', 'env', 'resources', 'mode', 'path', 'nodes');
const { object } = fc.letrec<{ any: Schema; object: Schema }>((tie) => ({
  any: fc.oneof(
    { maxDepth: 4 },
    fc.constantFrom<Schema>(
      { type: 'boolean' },
      { type: 'boolean', default: true },
      { type: 'string' },
      { type: 'string', maxLength: 4 },
      { type: 'string', pattern: '^\\d+Gi$' },
      { type: 'string', enum: ['a', 'b', 'c'], default: 'a' },
      { 'x-kubernetes-int-or-string': true },
      { type: 'object', additionalProperties: { type: 'string' } },
    ),
    fc
      .tuple(fc.integer({ min: -5, max: 70_000 }), fc.integer({ min: 1, max: 9 }))
      .map(([minimum, span]) => ({ type: 'integer', minimum, maximum: minimum + span })),
    tie('any').map((items) => ({ type: 'array', items })),
    tie('object'),
  ),
  object: fc
    .dictionary(names, tie('any'), { minKeys: 1, maxKeys: 4, noNullPrototype: true })
    .chain((properties) =>
      fc.subarray(Object.keys(properties)).map((required) => ({ type: 'object', properties, required })),
    ),
}));
const runs = { seed: 8, numRuns: 400 };

test('every field gets another value, and the spec stays valid', async () => {
  const property = fc.property(object, (schema) => {
    for (const { path, base, values } of fieldsOf(schema, smallest('', schema))) {
      expect(values.length, formatPath(path)).toBeGreaterThan(0);
      for (const value of values) expect(fits(schema, withValue(base, path, value))).toBe(true);
    }
  });
  await fc.assert(property, runs);
});

test('a change touches its own field and no other', async () => {
  const property = fc.property(object, (schema) => {
    const spec = smallest('', schema);
    const untouched = structuredClone(spec);
    for (const { path, base, values } of fieldsOf(schema, spec)) {
      const changed = changedPaths(base, withValue(base, path, values[0]));
      expect(changed.length).toBeGreaterThan(0);
      for (const each of changed) expect(each.slice(0, path.length)).toEqual(path);
    }
    expect(spec).toEqual(untouched);
  });
  await fc.assert(property, runs);
});

test('a patch makes a change, and the reverse patch undoes it', async () => {
  const property = fc.property(object, (schema) => {
    const spec = smallest('', schema);
    for (const { path, base, values } of fieldsOf(schema, spec)) {
      const changed = withValue(base, path, values[0]);
      expect(mergePatch(spec, patchBetween(spec, changed))).toEqual(changed);
      expect(mergePatch(changed, patchBetween(changed, spec))).toEqual(spec);
    }
  });
  await fc.assert(property, runs);
});

test('a merge patch is idempotent', async () => {
  const property = fc.property(fc.jsonValue(), fc.jsonValue(), (target, patch) => {
    const once = mergePatch(target, patch);
    expect(mergePatch(once, patch)).toEqual(once);
  });
  await fc.assert(property, runs);
});

test.each<[Schema, unknown, boolean]>([
  [{ type: 'integer', maximum: 3, exclusiveMaximum: true }, 3, false],
  [{ type: 'integer' }, 1.5, false],
  [{ type: 'string', pattern: '^a' }, 'b', false],
  [{ type: 'array', maxItems: 1 }, [1, 2], false],
  [{ type: 'object', properties: { a: {} }, required: ['a'] }, {}, false],
  [{ type: 'object', properties: { a: {} } }, { b: 1 }, false],
  [{ 'x-kubernetes-int-or-string': true }, true, false],
  [{ 'x-kubernetes-int-or-string': true }, '5%', true],
])('%j takes %j: %s', (schema, value, valid) => {
  expect(fits(schema, value)).toBe(valid);
});

const text = { type: 'string' };

test("one of Kubernetes' own types is one field, and a namesake with another shape is not", () => {
  const quantities = { type: 'object', additionalProperties: text };
  const paths = (properties: Schema['properties']) =>
    fieldsOf({ properties: { resources: { type: 'object', properties } } }, {}).map(({ path }) =>
      formatPath(path),
    );
  expect(paths({ requests: quantities, limits: quantities })).toEqual(['spec.resources']);
  expect(paths({ cpu: text, disk: text })).toEqual(['spec.resources.cpu', 'spec.resources.disk']);
});

test('a default is not another value, and an image keeps its repository', () => {
  const schema = { properties: { on: { type: 'boolean', default: true }, image: text } };
  const [on, image] = fieldsOf(schema, { image: 'host:5000/app:1@sha256:ab' });
  expect(on?.values).toEqual([false]);
  expect(valueAt(image?.values, [0])).toBe('host:5000/app:verify-a');
});

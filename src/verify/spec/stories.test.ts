import { expect, test } from 'vitest';
import type { Schema } from './schema.ts';
import { type Changes, describeChange, storiesOf } from './stories.ts';

const [text, count] = [{ type: 'string' }, { type: 'integer' }];
const told = (properties: Schema['properties'], spec: object, changes?: Changes) =>
  Object.fromEntries(
    storiesOf({ properties }, spec, changes)
      .slice(1)
      .map(({ name, from, to }) => [name, describeChange(from, to)]),
  );

test('a single member is scaled up before it is scaled down, and a volume is added before it grows', () => {
  const storage = { type: 'object', properties: { size: text, mountPath: text } };
  expect(told({ size: count, storage }, { size: 1 })).toEqual({
    'scale-up': 'Set spec.size to 2',
    'scale-down': 'Set spec.size to 1',
    'add-volume': 'Set spec.storage to {"size":"77Gi","mountPath":"/verify-a"}',
    'grow-volume': 'Set spec.storage.size to "154Gi"',
  });
});

test('a list of members with ids scales by its last member', () => {
  const nodes = { type: 'array', items: { type: 'object', properties: { id: count } } };
  expect(told({ nodes }, { nodes: [{ id: 4 }, { id: 1 }] })).toEqual({
    'scale-up': 'Set spec.nodes to [{"id":4},{"id":1},{"id":5}]',
    'scale-down': 'Set spec.nodes to [{"id":4}]',
  });
});

test("a user's change is added, and replaces the guess of its name", () => {
  const changes = { 'scale-up': { shards: 2 }, plain: { tls: null } };
  expect(told({ shards: count }, { shards: 1, tls: true }, changes)).toEqual({
    'scale-up': 'Set spec.shards to 2',
    'scale-down': 'Set spec.shards to 1',
    plain: 'Removed spec.tls',
  });
});

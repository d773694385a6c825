import { expect, test } from 'vitest';
import { fieldChanges } from './fields.ts';

const object = (kind: string, body: object) => ({ apiVersion: 'v1', kind, metadata: { name: 'x' }, ...body });
const withEnv = (...env: object[]) => object('Pod', { spec: { containers: [{ name: 'app', env }] } });

test.for([
  ['a Secret', object('Secret', { data: { a: 'b2xk' } }), object('Secret', { data: { a: 'hunter22' } })],
  [
    'a changed variable',
    withEnv({ name: 'DB_PASSWORD', value: 'x' }),
    withEnv({ name: 'DB_PASSWORD', value: 'hunter22' }),
  ],
  ['a new variable', withEnv(), withEnv({ name: 'API_TOKEN', value: 'hunter22' })],
  ['a URL', withEnv(), withEnv({ name: 'DB', value: 'postgres://app:hunter22@db/app' })],
  [
    'a line of a file',
    object('ConfigMap', { data: { f: 'a\n' } }),
    object('ConfigMap', { data: { f: 'a\n<secret_access_key>hunter22</secret_access_key>\n' } }),
  ],
  ["a Route's key", object('Route', { spec: {} }), object('Route', { spec: { tls: { key: 'hunter22' } } })],
  ['a copy of a known secret', withEnv(), withEnv({ name: 'X', value: 'is known-hunter22' })],
] as const)('a plan shows the change and hides the value: %s', ([, before, after]) => {
  const shown = JSON.stringify(fieldChanges(before, after, ['known-hunter22']));
  expect(shown).toContain('(hidden)');
  expect(shown).not.toContain('hunter22');
});

test('items are matched by name, references stay visible, and of a file only changed lines show', () => {
  const reference = (name: string) => ({ name: 'PASSWORD', valueFrom: { secretKeyRef: { name } } });
  expect(
    fieldChanges(withEnv({ name: 'A' }, reference('old')), withEnv(reference('new'), { name: 'A' }), []),
  ).toEqual([
    { path: 'spec.containers.app.env.PASSWORD.valueFrom.secretKeyRef.name', from: 'old', to: 'new' },
  ]);
  const file = (f: string) => object('ConfigMap', { data: { f } });
  expect(fieldChanges(file('a\nb\nc\n'), file('a\nB\nc\n'), [])).toEqual([
    { path: 'data.f', from: 'b', to: 'B' },
  ]);
});

import { expect, test } from 'vitest';
import { Expectation } from './expectation.ts';
import { changesBetween, operatorsFacts, stateOf } from './state.ts';

const object = (kind: string, name: string, content = {}, metadata = {}) => ({
  apiVersion: 'v1',
  kind,
  metadata: { name, ...metadata },
  ...content,
});
const state = (...objects: ReturnType<typeof object>[]) =>
  stateOf(
    objects.map((each) => [`${each.kind.toLowerCase()}s/${each.metadata.name}`, operatorsFacts(each, false)]),
  );
const unmet = (first: any, second: any, third: any) =>
  new Expectation(first, second).unmetBy(third).map((each) => `${each.object} ${each.path}`);

test('a generated value may differ, and may not be missing', () => {
  const secret = (data: object) => state(object('Secret', 's', { data }));
  const [first, second] = [secret({ key: 'a' }), secret({ key: 'b' })];
  expect(unmet(first, second, secret({ key: 'c' }))).toEqual([]);
  expect(unmet(first, second, secret({}))).toEqual(['secrets/s data.key']);
});

test('it does not matter which pod leads, but one must', () => {
  const pods = (...roles: string[]) =>
    state(...roles.map((role, n) => object('Pod', `p${n}`, {}, { labels: { role } })));
  const usual = pods('leader', 'follower');
  expect(unmet(usual, usual, pods('follower', 'leader'))).toEqual([]);
  expect(unmet(usual, usual, pods('follower', 'follower'))).toEqual(['pods/* metadata.labels.role']);
});

test('nor which pod a status names', () => {
  const led = (by: string) =>
    stateOf([
      ['pods/p0', []],
      ['pods/p1', []],
      ['caches/c', [['status.leader', by]]],
    ]);
  expect(unmet(led('p0'), led('p0'), led('p1'))).toEqual([]);
  expect(unmet(led('p0'), led('p0'), led('none'))).toEqual(['caches/c status.leader']);
});

test('an extra object counts, unless its kind has generated names', () => {
  const jobs = (...names: string[]) => state(...names.map((name) => object('Job', name)));
  expect(unmet(jobs('a'), jobs('a'), jobs('a', 'b'))).toEqual(['jobs/b exists']);
  expect(unmet(jobs('x1'), jobs('x2'), jobs('x3'))).toEqual([]);
});

test('namespaces, times and addresses are no difference', () => {
  const map = (namespace: string, note: string) =>
    state(object('Map', 'm', { note: `${namespace} ${note}` }, { namespace }));
  const usual = map('ns-1', '2030-01-01T00:00:00Z 10.96.0.4');
  expect(unmet(usual, usual, map('ns-2', '2031-02-02T01:01:01.5Z 10.96.7.9'))).toEqual([]);
});

test("a change to a Secret shows, and the Secret's values do not", () => {
  const secret = (password: string) =>
    object('Secret', 's', { data: { password } }, { annotations: { copy: password } });
  const changes = changesBetween(secret('first-secret'), secret('second-secret'));
  expect(changes).toHaveLength(2);
  expect(JSON.stringify(changes)).not.toContain('-secret');
});

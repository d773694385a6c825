import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { core, defineOperator, kinds, type Operator, stringMap, z } from '../../index.ts';
import { formatNotice, formatPath } from '../notice.ts';
import { renderOffline } from './offline.ts';

const spec = z.object({
  size: z.int().default(1),
  password: z.string().optional(),
  labels: stringMap.optional(),
  podLabels: stringMap.optional(),
  containers: z.array(core('Container')).optional(),
  storage: z
    .object({ reclaimPolicy: z.string().optional(), claim: core('PersistentVolumeClaimSpec').optional() })
    .optional(),
  free: z.record(z.string(), z.unknown()).optional(),
});

async function rendered(
  given: unknown,
  read: Operator<z.infer<typeof spec>>['render'] | ((...args: any[]) => unknown),
  others: any[] = [],
) {
  const operator = defineOperator({
    name: 'x',
    api: { group: 'x.example', versions: ['v1'], kind: 'X', plural: 'xs', description: '', spec },
    labels: { common: {}, owner: 'x' },
    produces: [kinds.ConfigMap],
    render: (resource, inputs) => ({ objects: [], settings: read(resource, inputs) }),
  });
  const document = { apiVersion: 'x.example/v1', kind: 'X', metadata: { name: 'x' }, spec: given };
  return (await renderOffline(operator, document, others)).notices.map(formatNotice);
}

const everything = ({ spec }: any) => spec;

test.for([
  [{ szie: 2 }, 'spec.szie: unknown field; did you mean size?'],
  [
    { containers: [{ name: 'a', resources: { limit: {} } }] },
    'spec.containers[0].resources.limit: unknown field; did you mean limits?',
  ],
  [
    { storage: { claim: { reclaimPolicy: 'Retain' } } },
    'spec.storage.claim.reclaimPolicy: unknown here; did you mean spec.storage.reclaimPolicy?',
  ],
  [
    { storageClassName: 'a' },
    'spec.storageClassName: unknown here; did you mean spec.storage.claim.storageClassName?',
  ],
  [{ constructor: 1 }, 'spec.constructor: unknown field'],
] as const)('%j is named', async ([given, notice]) => {
  expect(await rendered(given, everything)).toEqual([notice]);
});

test.for([
  [{ size: 'two' }, 'spec.size: Invalid input: expected number'],
  [
    { containers: [{ name: 'a', env: [{ name: 'A', value: 5 }] }] },
    'spec.containers[0].env[0].value: must be a string, not a number; put it in quotes',
  ],
  [{ containers: [{ name: 'a', args: 'x' }] }, 'spec.containers[0].args: must be a list, not a string'],
  [
    { free: Array.from({ length: 100 }).reduce((inner) => ({ a: inner }), 1) },
    'nested deeper than 64 levels',
  ],
] as const)('an invalid spec is rejected with its path: %#', async ([given, message]) => {
  await expect(rendered(given, everything)).rejects.toThrow(message);
});

test('numbers pass as quantities, and empty keys as absent', async () => {
  expect(
    await rendered(
      { size: null, containers: [{ name: 'a', resources: { limits: { cpu: 2 } }, env: null }] },
      everything,
    ),
  ).toEqual([]);
});

test('an entry that another overrides is named with the winner, unless they agree', async () => {
  const given = { labels: { a: '1', b: '2' }, podLabels: { a: '9', b: '2' } };
  const notices = await rendered(given, ({ spec }: any, inputs: any) =>
    inputs.overlay(spec.labels, spec.podLabels),
  );
  expect(notices).toEqual(['spec.labels.a: overridden by spec.podLabels.a']);
});

test("another namespace's Secret is refused even when it is at hand", async () => {
  const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 's', namespace: 'other' }, data: {} };
  const read = (_: unknown, inputs: any) =>
    inputs.secret({ name: 's', namespace: 'other', field: 'spec.password' });
  await expect(rendered({}, read, [secret])).rejects.toThrow(
    'spec.password: refers to a Secret in namespace other',
  );
});

test('exactly the values that rendering did not read are named', async () => {
  const values = fc.dictionary(
    fc.stringMatching(/^[a-z./]{1,6}$/),
    fc.tuple(fc.oneof(fc.string(), fc.integer(), fc.boolean()), fc.boolean()),
  );
  await fc.assert(
    fc.property(values, async (fields) => {
      const free = Object.fromEntries(Object.entries(fields).map(([key, [value]]) => [key, value]));
      const keys = (read: boolean) => Object.keys(fields).filter((key) => fields[key]![1] === read);
      const notices = await rendered({ free }, ({ spec }: any) => [
        spec.free.absent,
        ...keys(true).map((key) => spec.free[key]),
      ]);
      const expected = keys(false).map(
        (key) => `${formatPath(['spec', 'free', key])}: has no effect with the rest of this spec`,
      );
      expect(notices.sort()).toEqual(expected.sort());
    }),
    { seed: 7 },
  );
});

test('any JSON is either rendered or rejected as invalid', async () => {
  const key = fc.constantFrom(...Object.keys(spec.shape), 'other');
  await fc.assert(
    fc.property(fc.dictionary(key, fc.jsonValue()), async (given) => {
      const reason = await rendered(given, everything).then(
        () => 'InvalidSpec',
        (error) => error.reason,
      );
      expect(reason).toBe('InvalidSpec');
    }),
    { seed: 7, numRuns: 300 },
  );
});

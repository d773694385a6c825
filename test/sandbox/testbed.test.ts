import { crdsOf } from '../../src/engine/schema/crd.ts';
import { defineOperator, kinds, z } from '../../src/index.ts';
import { everyKillPoint, test } from '../support/index.ts';

const notes = defineOperator({
  name: 'notes',
  api: {
    group: 'testbed.example.com',
    versions: ['v1'],
    kind: 'Notebook',
    plural: 'notebooks',
    description: 'A ConfigMap for each page.',
    spec: z.object({ pages: z.array(z.string()).describe('The names of the pages.') }),
  },
  labels: { common: { app: 'notes' }, owner: 'notebook' },
  produces: [kinds.ConfigMap],
  render: ({ spec }) => ({
    objects: spec.pages.map((name) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name } })),
    settings: undefined,
  }),
});

const withNotes = { operators: [notes], crds: crdsOf([notes]) };
const notebook = (...pages: string[]) => ({
  apiVersion: 'testbed.example.com/v1',
  kind: 'Notebook',
  metadata: { name: 'mine' },
  spec: { pages },
});

test.concurrent('an operator that is killed after a write has made that write and no other', async ({
  start,
  expect,
}) => {
  const bed = await start(withNotes);
  const dead = bed.operator.killAfter(2);
  await bed.apply(notebook('a', 'b', 'c', 'd'));
  await dead;
  await bed.eventually(async () => expect(await bed.writes()).toHaveLength(2));
  await bed.quiet(300);
  await bed.operator.start();
  await bed.ready('Notebook/mine');
});

test.concurrent('a story is told once for each write, and a failure names the write', async ({
  start,
  expect,
}) => {
  const open = () => start(withNotes);
  const act = (bed: Awaited<ReturnType<typeof open>>) => bed.apply(notebook('a', 'b', 'c'));
  const kills = await everyKillPoint(open, { act, assert: (bed) => bed.ready('Notebook/mine') });
  expect(kills).toBeGreaterThanOrEqual(3);

  const failing = everyKillPoint(
    open,
    { act, assert: () => Promise.reject(new Error('lost')) },
    { concurrency: 1 },
  );
  await expect(failing).rejects.toThrow('With the operator killed after write 1: lost');
});

test.concurrent('`quiet` fails on a write, and a wait that times out describes the scene', async ({
  start,
  expect,
}) => {
  const bed = await start(withNotes);
  await bed.refuse({ resource: 'configmaps', message: 'no more pages' });
  await bed.apply(notebook('a'));
  await bed.eventually(() => expect(bed.quiet(500)).rejects.toThrow('patch configmaps/a'));
  await bed.condition('Notebook/mine', 'Ready', 'False');
  await expect(bed.ready('Notebook/mine', 100)).rejects.toThrow(
    /did not reach Ready.*Ready=False.*no more pages/s,
  );
});

test.concurrent('a write belongs to the time when it was made, however late it is logged', async ({
  start,
  expect,
}) => {
  const bed = await start(withNotes);
  await bed.ready(await bed.apply(notebook('first')));
  const [arrived, released] = [Promise.withResolvers<void>(), Promise.withResolvers<undefined>()];
  await bed.admission.add(({ name }) => {
    if (name !== 'a') return undefined;
    arrived.resolve();
    return released.promise;
  });
  await bed.apply(notebook('first', 'a'));
  await arrived.promise;

  const writes = await bed.writesDuring(() => {
    released.resolve(undefined);
    return bed.ready('Notebook/mine');
  });
  expect(writes.map(({ name }) => name)).not.toContain('a');
  expect((await bed.writes()).map(({ name }) => name)).toContain('a');
});

test.concurrent('the operator has no right that it did not ask for', async ({ start, expect }) => {
  const bed = await start(withNotes);
  await bed.ready(await bed.apply(notebook('a')));
  const [{ user }] = (await bed.writes()) as [any];
  const can = async (...what: string[]) =>
    (await bed.kubectl(['auth', 'can-i', ...what, '--as', user])).stdout;
  expect([await can('create', 'configmaps'), await can('create', 'pods')]).toEqual(['yes\n', 'no\n']);
});

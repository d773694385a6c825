import { join } from 'node:path';
import { parseManifests, toYaml } from '../../src/kube/manifest.ts';
import { test } from '../support/index.ts';
import { dragonfly, keelson } from './fixtures.ts';
import { folderOf } from './scratch.ts';

const render = (objects: object[], ...flags: string[]) =>
  keelson(['render', '-f', '-', ...flags], { input: toYaml(objects) });

test.concurrent('help lists the commands, and a mistyped one gets a suggestion', async ({ expect }) => {
  expect(await keelson([])).toMatchObject({ code: 0, stdout: expect.stringContaining('switchover') });
  expect((await keelson(['help', 'render'])).stdout).toContain('keelson render -f cache.yaml');
  expect(await keelson(['statsu'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Did you mean status?'),
  });
});

test.concurrent('kubectl applies what render prints', async ({ start, expect }) => {
  const bed = await start();
  const rendered = await render([dragonfly('cache')]);
  expect(rendered.code).toBe(0);
  const applied = await bed.kubectl(['apply', '-f', '-', '-o', 'name'], { input: rendered.stdout });
  expect(applied.stdout).toContain('statefulset.apps/cache');
  expect(applied.stdout).toBe((await render([dragonfly('cache')], '-o', 'name')).stdout);
});

test.concurrent('kubectl reads back every string that we write', async ({ start, expect }) => {
  const bed = await start();
  const words = [
    'yes',
    'N',
    '0644',
    '0o7',
    '0X1F',
    '1_0',
    '1e3',
    '.5',
    '~',
    '',
    '<<',
    '=',
    '12:30',
    '2020-01-01',
  ];
  const texts = [
    ...words,
    ' a\n b \n',
    '\ta\n',
    'a\u0085b',
    '\u2028',
    '\x7f',
    '😀',
    '# a',
    '---',
    'a\n---\nb',
  ];
  const data = Object.fromEntries(texts.map((text) => [text, text]));
  const input = toYaml([{ apiVersion: 'a.example/v1', kind: 'A', metadata: { name: 'a' }, data }]);
  const { stdout } = await bed.kubectl(['label', '--local', '-f', '-', 'a=b', '-o', 'json'], { input });
  expect(JSON.parse(stdout).data).toEqual(data);
});

test.concurrent('render names a misspelt field with its file, and fails on it only if strict', async ({
  expect,
}) => {
  const folder = folderOf({ 'cache.yaml': `# ours\n${toYaml([dragonfly('cache', { imge: 'x' })])}` });
  const lenient = await keelson(['render', '-f', folder]);
  expect(lenient.code).toBe(0);
  expect(lenient.stderr).toContain(`notice: ${join(folder, 'cache.yaml')}:2: Dragonfly/cache: spec.imge`);
  expect((await keelson(['render', '-f', folder, '--strict'])).code).toBe(1);
});

test.concurrent('a Secret that is not among the files is a notice', async ({ expect }) => {
  const cache = dragonfly('cache', {
    authentication: { passwordFromSecret: { name: 'auth', key: 'password' } },
  });
  const secret = {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'auth' },
    stringData: { password: 'x' },
  };
  expect(await render([cache])).toMatchObject({ code: 0, stderr: expect.stringMatching(/Secret.*auth/) });
  expect((await render([cache, secret])).stderr).not.toContain('auth');
});

test.concurrent('one invalid resource fails render, which then prints no objects', async ({ expect }) => {
  expect(await render([dragonfly('good'), dragonfly('huge', { replicas: 1_000_000 })])).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringMatching(/error: standard input:\d+: Dragonfly\/huge: .*spec\.replicas/),
  });
});

test.concurrent('-n fills in the namespace, and must agree with the file', async ({ expect }) => {
  const { stdout } = await keelson(['-n', 'shop', 'render', '-f', '-'], {
    input: toYaml([dragonfly('cache')]),
  });
  expect(new Set(parseManifests(stdout, 'out').map(({ object }) => object.metadata.namespace))).toEqual(
    new Set(['shop']),
  );
  const elsewhere = { ...dragonfly('cache'), metadata: { name: 'cache', namespace: 'web' } };
  expect((await render([elsewhere], '-n', 'shop')).stderr).toContain(
    'its namespace is web, but -n says shop',
  );
});

test.concurrent('a document that is nearly ours is not passed over in silence', async ({ expect }) => {
  expect((await render([{ ...dragonfly('a'), kind: 'DragonFly' }])).stderr).toContain(
    'we run only Dragonfly',
  );
  expect(await render([{ ...dragonfly('a'), apiVersion: 'dragonflydb.io/v9' }])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('apiVersion must be dragonflydb.io/v1alpha1'),
  });
});

test.concurrent('an alias bomb is refused within a small heap', async ({ expect }) => {
  const levels = Array.from({ length: 40 }, (_, n) => `a${n + 1}: &a${n + 1} [${`*a${n},`.repeat(9)}]`);
  const input = ['a0: &a0 {}', ...levels].join('\n');
  expect(
    await keelson(['render', '-f', '-'], { input, env: { NODE_OPTIONS: '--max-old-space-size=128' } }),
  ).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('its aliases expand to more than'),
  });
});

import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test, vi } from 'vitest';
import { exitStatusOf } from '../../src/verify/result.ts';
import { CLI, run } from '../support/cli.ts';
import { expectCaught, type Planted } from './faults.ts';
import { files, operator, scratch, verifyWidgets } from './widgets.ts';

// These tests spend most of their time making sure that nothing happens.
vi.setConfig({ maxConcurrency: 12, testTimeout: 400_000 });

// One fault for each check. The slow suite has more, and runs every test on the correct operator.
const planted: Planted[] = [
  ['ignores-greeting', 'fields/spec.greeting', 'spec.greeting', /changed no object and no status/],
  ['rewrites-service', 'rest/after-create', 'services/shop', /written at rest/],
  ['strips-metadata', 'neighbours/metadata', 'configmaps/shop', /label, annotation, finalizer/],
  ['deletes-when-refused', 'refusals/scale-up/update-configmaps-shop', 'configmaps/shop', /deleted after/],
  ['never-scales-down', 'scaling/scale-down', 'spec.replicas', /did not finish/],
  ['forgets-service', 'crashes/create/write-1', 'services/shop', /another state after a crash/],
  ['waits-for-broken-pod', 'recovery/bad-image/from-the-start', 'pods/*', /not recover/],
];

test.concurrent('a correct operator passes the tests that catch the faults', async ({ expect }) => {
  const only = planted.map(([, id]) => id);
  const report = await verifyWidgets('none', { only, jobs: 4 });
  expect(report.tests).toMatchObject(only.map((id) => ({ id, outcome: 'passed' })));
  expect(exitStatusOf(report)).toBe(0);
});

test.concurrent.for(planted)('an operator that %s fails %s', (fault, { expect }) =>
  expectCaught(expect, fault),
);

const path = (name: string) => join(scratch.path, name);
const verify = (...args: string[]) => run(process.execPath, [CLI, 'verify', ...args]);
const given = ['--crd', files.crd, '-f', files.widget];

function file(name: string, text: string) {
  writeFileSync(path(name), text);
  return path(name);
}

test.concurrent('a finding comes with its requests, in every format, and its command repeats it', async ({
  expect,
}) => {
  const change = file("it's polite.yaml", 'spec: {greeting: "<b>good day</b>"}');
  const ran = await verify(
    ...[...given, '--change', change, '--patience', '4s', '--only', "refusals/it's polite"],
    ...['--json', path('r.json'), '--junit', path('r.xml'), '--html', path('r.html')],
    ...['--', process.execPath, operator, 'deletes-when-refused'],
  );
  expect(ran.code, ran.stderr).toBe(1);
  expect(ran.stdout).toMatch(/PATCH configmaps\/shop 422 refused by the proxy.*DELETE configmaps\/shop 200/s);
  expect(ran.stdout).toMatch(/^Recovery +not run$/m);
  expect(readFileSync(path('r.xml'), 'utf8')).toContain('<failure message="configmaps/shop: Was deleted');
  expect(readFileSync(path('r.html'), 'utf8')).toContain('&#60;b&#62;good day');

  const [{ id, repeat }] = JSON.parse(readFileSync(path('r.json'), 'utf8')).tests;
  mkdirSync(path('bin'));
  symlinkSync(CLI, path('bin/keelson'));
  const again = await run('sh', ['-c', repeat], { env: { PATH: `${path('bin')}:${process.env.PATH}` } });
  expect(again.code, again.stderr).toBe(1);
  expect(again.stdout).toContain(id);
});

test.concurrent.for([
  ['no CRD', ['--crd', files.widget, '-f', files.widget], '--crd holds no CustomResourceDefinition'],
  ['no resource', ['--crd', files.crd, '-f', files.crd], 'it defines Widget.example.com'],
  ['a change without a spec', [...given, '--change', file('c.yaml', 'replicas: 2')], 'under "spec"'],
  ['a share of 0', [...given, '--share', '0'], 'above 0'],
  ['a misspelt check', [...given, '--only', 'crash'], 'no test matches'],
  ['a report in a missing folder', [...given, '--html', path('none/r.html')], 'none/r.html'],
] as const)('%s is exit status 2, with the cause', async ([, args, cause], { expect }) => {
  const ran = await verify(...args, '--', 'true');
  expect([ran.code, ran.stderr]).toEqual([2, expect.stringContaining(cause)]);
});

test.concurrent('an operator that does not start is an error that shows its output', async ({ expect }) => {
  const command = ['sh', '-c', 'echo no such flag; exit 7'];
  await expect(verifyWidgets('none', { command })).rejects.toThrow(/status 7.*no such flag/s);
});

test.concurrent('what a slow operator does late is not taken for the effect of a field', async ({
  expect,
}) => {
  const preload = new URL(`pause-third-start.ts?starts=${path('starts')}`, import.meta.url).href;
  const command = [process.execPath, '--import', preload, operator, 'ignores-greeting'];
  const report = await verifyWidgets('none', { command, only: ['fields/spec.greeting'] });
  expect(report.tests).toMatchObject([{ outcome: 'failed' }]);
});

test.concurrent('a test that is asked for and does not exist is not a pass', async ({ expect }) => {
  const report = await verifyWidgets('none', { only: ['fields/spec.greeting', 'fields/spec.greting'] });
  expect(report.tests.map(({ outcome }) => outcome)).toEqual(['passed', 'broken']);
  expect(exitStatusOf(report)).toBe(2);
});

test.concurrent('a change that the CRD forbids is an error that names it', async ({ expect }) => {
  const changes = { huge: { replicas: 9 } };
  await expect(verifyWidgets('none', { changes })).rejects.toThrow(/after the change huge.*spec\.replicas/);
});

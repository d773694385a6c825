import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test, vi } from 'vitest';
import { CLI, run } from '../support/cli.ts';
import { expectCaught, type Planted } from './faults.ts';
import { files, operator, scratch, verifyWidgets } from './widgets.ts';

// Every test's proxy runs in this one process, and too many at once starve it.
vi.setConfig({ maxConcurrency: 4, testTimeout: 400_000 });

const planted: Planted[] = [
  ['trusts-cache', 'crashes/create/stale-configmaps', 'services/shop', /deleted with a stale cache/],
  ['exits-on-load-balancer', 'fields/spec.serviceType', 'operator', /exited with status 3/],
  ['rewrites-on-start', 'rest/after-restart', 'configmaps/shop', /written after a restart/],
  ['logs-errors', 'rest/after-create', 'operator', /Logs errors/],
  ['spins', 'rest/after-create', 'operator', /busy/],
  ['drops-class', 'neighbours/admission', 'services/shop', /Cannot be updated/],
  ['replaces-mutated-pods', 'neighbours/admission', 'pods/*', /deleted because admission/],
  ['hides-refusals', 'refusals/create/create-services-shop', 'services/shop', /same as after success/],
  ['recreates-claims', 'scaling/grow-volume', 'persistentvolumeclaims/shop-0', /with its data/],
];

test.concurrent.for(planted)('an operator that %s fails %s', (fault, { expect }) =>
  expectCaught(expect, fault),
);

test.concurrent('a correct operator passes the same tests', async ({ expect }) => {
  const only = [...new Set(planted.map(([, id]) => id))];
  const { tests } = await verifyWidgets('none', { only, jobs: 4 });
  expect(tests.map(({ id, outcome }) => [id, outcome]).sort()).toEqual(
    only.map((id) => [id, 'passed']).sort(),
  );
});

test.concurrent('with a pod program that never gets ready, scaling is shown as not run', async ({
  expect,
}) => {
  const programs = join(scratch.path, 'programs.mjs');
  writeFileSync(programs, 'export default { widget: (container) => container.untilStopping() };');
  const flags = ['--crd', files.crd, '-f', files.widget, '--programs', programs, '--patience', '4s'];
  const ran = await run(process.execPath, [
    CLI,
    'verify',
    ...flags,
    '--only',
    'scaling/scale-up',
    '--',
    process.execPath,
    operator,
  ]);
  expect(ran.stdout).toContain('could not run scaling/scale-up: No pod became ready');
  expect(ran.code).toBe(2);
});

import { join } from 'node:path';
import { beforeAll } from 'vitest';
import { parseManifests } from '../../src/kube/manifest.ts';
import { condaPrefix } from '../../src/sandbox/assets.ts';
import { run } from '../support/cli.ts';
import { test } from '../support/index.ts';
import { dragonfly, keelson } from './fixtures.ts';
import { folderOf } from './scratch.ts';

const home = folderOf();
const chart = join(home, 'chart');
let program: string;

function helm(args: string[], KUBECONFIG = '/dev/null') {
  const env = { KUBECONFIG, HELM_CACHE_HOME: home, HELM_CONFIG_HOME: home, HELM_DATA_HOME: home };
  return run(program, args, { env });
}

beforeAll(async () => {
  program = join(await condaPrefix(['kubernetes-helm']), 'bin', 'helm');
  await keelson(['chart', chart]);
});

/** The chart joins each operator's rules where `manifests` merges them. */
function comparable(yaml: string) {
  const objects = parseManifests(yaml, 'output').map(({ object }: any) => {
    const rights = object.rules?.flatMap(({ verbs, ...on }: any) =>
      verbs.map((verb: string) => [verb, on.apiGroups, on.resources, on.resourceNames].join(' ')),
    );
    return [
      `${object.kind} ${object.metadata.namespace} ${object.metadata.name}`,
      { ...object, rules: new Set(rights) },
    ];
  });
  return Object.fromEntries(objects);
}

test.concurrent('the chart passes helm lint, and refuses a misspelt value', async ({ expect }) => {
  expect(await helm(['lint', '--strict', chart, '--set', 'monitoring=true'])).toMatchObject({ code: 0 });
  expect((await helm(['template', chart, '--set', 'allowexec=true'])).stderr).toContain('allowexec');
});

test.concurrent.for([
  [[], {}],
  [
    ['--allow-exec', '--replicas=3', '--option=a=b c'],
    { allowExec: true, replicas: 3, options: { a: 'b c' } },
  ],
  [
    ['--operators=dragonfly', '--watch-namespaces=a,b', '--shared-namespaces=b,c', '--shards=1,big'],
    {
      operators: ['dragonfly'],
      watchNamespaces: ['a', 'b'],
      sharedNamespaces: ['b', 'c'],
      shards: ['1', 'big'],
    },
  ],
] as const)('the chart gives the objects of manifests %j', async ([flags, values], { expect }) => {
  const file = join(folderOf({ values: JSON.stringify({ ...values, monitoring: true }) }), 'values');
  const templated = await helm(['template', 'db', chart, '-n', 'ops', '-f', file]);
  expect(templated.stderr).toBe('');
  const printed = [flags, ['--monitoring']].map((more) =>
    keelson(['manifests', '--name=db', '-n', 'ops', ...more]),
  );
  const expected = (await Promise.all(printed)).map(({ stdout }) => stdout).join('---\n');
  expect(comparable(templated.stdout)).toEqual(comparable(expected));
});

test.concurrent('the chart installs, and uninstalling it leaves resources alone', async ({
  start,
  expect,
}) => {
  const bed = await start();
  await bed.patch(`Namespace/${bed.namespace}`, {
    metadata: { labels: { 'pod-security.kubernetes.io/enforce': 'restricted' } },
  });
  await bed.apply(dragonfly('cache'));
  expect(await helm(['install', 'keelson', chart, '--wait'], bed.kubeconfig)).toMatchObject({ code: 0 });
  await bed.eventually(async () => (await bed.get('Deployment/keelson')).status.readyReplicas === 2);
  expect(await helm(['uninstall', 'keelson'], bed.kubeconfig)).toMatchObject({ code: 0 });
  await bed.gone('Deployment/keelson');
  expect(await bed.find('Dragonfly/cache')).toBeDefined();
});

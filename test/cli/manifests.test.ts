import { test } from '../support/index.ts';
import { keelson } from './fixtures.ts';

async function manifests(...flags: string[]): Promise<any[]> {
  return JSON.parse((await keelson(['manifests', '-o', 'json', ...flags])).stdout).items;
}

const rights = async (...flags: string[]) =>
  JSON.stringify((await manifests(...flags)).map(({ rules }) => rules));

test.concurrent('the rights have no wildcard, and follow the operators that are on', async ({ expect }) => {
  expect(await rights()).not.toMatch(/\*|pods\/exec|customresourcedefinitions/);
  expect(await rights('--allow-exec')).toContain('pods/exec');
  expect(await rights('--operators', 'dragonfly', '--allow-exec')).not.toMatch(/pods\/exec|deployments/);
  expect((await keelson(['manifests', '--operators', 'redis'])).stderr).toMatch(/choose from: .*dragonfly/);
});

test.concurrent("deleting the manifests takes no CRD and no namespace of the user's", async ({ expect }) => {
  const kinds = async (...flags: string[]) => new Set((await manifests(...flags)).map(({ kind }) => kind));
  expect(await kinds()).not.toContain('CustomResourceDefinition');
  expect(await kinds('-n', 'shop')).not.toContain('Namespace');
  expect(await kinds('--crds')).toEqual(new Set(['CustomResourceDefinition']));
});

test.concurrent('the pods are admitted under the restricted Pod Security level', async ({
  start,
  expect,
}) => {
  const bed = await start();
  const [{ metadata }] = await manifests();
  expect(metadata.labels).toEqual({ 'pod-security.kubernetes.io/enforce': 'restricted' });
  await bed.patch(`Namespace/${bed.namespace}`, { metadata: { labels: metadata.labels } });
  await bed.apply(await manifests('-n', bed.namespace));
  await bed.eventually(async () => expect(await bed.list('Pod')).toHaveLength(2));
});

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { after, type TestContext, test } from 'node:test';
import { ControlPlane, crdsOf, startTestbed } from 'keelson/testing';
import { operator } from '../src/operator.ts';

// A real etcd and API server, which are fetched on first use.
const plane = await ControlPlane.start({ crds: crdsOf([operator]) });
after(() => plane.stop());

async function running(context: TestContext) {
  const bed = await startTestbed(plane.access, { operators: [operator] });
  context.after(() => bed.close());
  const resource = await bed.ready(await bed.apply(readFileSync('example.yaml', 'utf8')));
  return { bed, resource };
}

test('the example runs, follows a change, and then comes to rest', async (context) => {
  const { bed, resource } = await running(context);
  assert.equal((await bed.list('Pod')).length, 2);

  await bed.ready(await bed.patch(resource, { spec: { page: 'Changed' } }));
  assert.equal((await bed.get('ConfigMap/hello')).data['index.html'], 'Changed');
  await bed.quiet();
});

test('a misspelt field is named in the status', async (context) => {
  const { bed, resource } = await running(context);
  await bed.patch(resource, { spec: { replcas: 3 } });
  const { message = '' } = await bed.condition(resource, 'SpecHonored', 'False');
  assert.match(message, /spec\.replcas.*replicas/);
});

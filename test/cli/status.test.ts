import { once } from 'node:events';
import { createServer } from 'node:http';
import { type AddressInfo, connect } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { writeKubeconfig } from '../../src/sandbox/access.ts';
import { type Bed, test } from '../support/index.ts';
import { background, component, dragonfly } from './fixtures.ts';
import { folderOf } from './scratch.ts';

const members = [
  { name: 'cache-0', role: 'master', state: 'Healthy' },
  { name: 'cache-1', role: 'replica', state: 'Outdated' },
];
const ready = [{ type: 'Ready', status: 'True', message: 'serving' }];

/** Plays the operator, so that each state can be had at will. */
function report(bed: Bed, status: object) {
  return bed.patch(
    'Dragonfly/cache',
    { status: { observedGeneration: 1, ...status } },
    { subresource: 'status' },
  );
}

async function withCache(bed: Bed, status: object = {}) {
  await bed.apply(dragonfly('cache'));
  await report(bed, { conditions: ready, members, ...status });
  return bed;
}

function kubeconfigOf({ namespace }: Bed, cluster: object, user: object) {
  const contexts = [{ name: 'x', context: { cluster: 'c', user: 'u', namespace } }];
  return JSON.stringify({ contexts, clusters: [{ name: 'c', cluster }], users: [{ name: 'u', user }] });
}

const annotations = async (bed: Bed) => (await bed.get('Dragonfly/cache')).metadata.annotations ?? {};

test.concurrent('status shows a tree of members, objects and what stalls the resource', async ({
  start,
  expect,
}) => {
  const conditions = [
    { type: 'Ready', status: 'False' },
    { type: 'Stalled', status: 'True', reason: 'Refused', message: 'no \x1b[31mroom' },
    { type: 'SpecHonored', status: 'False', message: 'spec.imge: unknown' },
  ];
  const bed = await withCache(await start(), { conditions });
  const rendered = await bed.cli(['render', '-f', '-', '-o', 'json'], {
    input: JSON.stringify(dragonfly('cache')),
  });
  await bed.apply(JSON.parse(rendered.stdout).items.filter(({ kind }: any) => kind === 'Service'));
  expect((await bed.cli(['status'])).stdout).toBe(`dragonfly/cache  Stalled (Refused)  no \ufffd[31mroom
├─ not honored: spec.imge: unknown
├─ members
│  ├─ cache-0  master   Healthy
│  └─ cache-1  replica  Outdated
└─ objects
   └─ Service/cache
`);
});

test.concurrent('a resource is not shown as ready for a spec that the operator has not seen', async ({
  start,
  expect,
}) => {
  const bed = await withCache(await start());
  const state = async () => JSON.parse((await bed.cli(['status', '-o', 'json'])).stdout).items[0].state;
  expect(await state()).toBe('Ready');
  await bed.patch('Dragonfly/cache', { spec: { replicas: 3 } });
  expect(await state()).toBe('Pending');
});

test.concurrent('resources are named as in kubectl, or by a name that only one kind has', async ({
  start,
  expect,
}) => {
  const bed = await withCache(await start());
  await bed.apply(component('web'));
  for (const words of [
    ['cache'],
    ['Dragonfly/cache'],
    ['dragonflies.dragonflydb.io', 'cache'],
    ['dragonfly'],
  ]) {
    expect((await bed.cli(['status', ...words])).stdout.match(/^\w\S+/gm)).toEqual(['dragonfly/cache']);
  }
  expect((await bed.cli(['status', 'comp/web'])).stdout).toContain('runtimecomponent/web');
  expect((await bed.cli(['status', 'pod/web'])).stderr).toContain('there is no kind "pod"');
  expect(await bed.cli(['status', 'gone'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('named "gone"'),
  });
  expect((await bed.cli(['switchover', 'web'])).stderr).toContain('no lead that can be handed over');
  await bed.apply(component('cache'));
  expect((await bed.cli(['pause', 'cache'])).stderr).toMatch(/"cache" may mean \S+\/cache or \S+\/cache/);
});

test.concurrent('status -w prints each change', async ({ start, expect }) => {
  const bed = await withCache(await start());
  const { output } = background(bed.kubeconfig, ['status', '-w', '-o', 'json']);
  const states = () =>
    output.stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).state);
  await bed.eventually(() => states().length === 1);
  await bed.annotate('Dragonfly/cache', { 'keelson.dev/pause': 'true' });
  await bed.eventually(() => states().length === 2);
  await bed.delete('Dragonfly/cache');
  await bed.eventually(() => expect(states()).toEqual(['Ready', 'Paused', 'Deleted']));
  expect(output.stderr).toBe('');
});

test.concurrent('each action sets one annotation, and leaves the spec alone', async ({ start, expect }) => {
  const bed = await withCache(await start());
  await bed.cli(['pause', 'cache']);
  expect(await annotations(bed)).toEqual({ 'keelson.dev/pause': 'true' });
  expect((await bed.cli(['restart', 'cache'])).stderr).toContain('is paused');
  await bed.cli(['resume', 'cache']);
  expect((await bed.cli(['switchover', 'cache', '--to', 'cache-7'])).stderr).toContain('cache-0, cache-1');
  await bed.cli(['switchover', 'cache', '--to', 'cache-1']);
  expect(await annotations(bed)).toEqual({
    'keelson.dev/restart': expect.any(String),
    'keelson.dev/switchover': expect.stringMatching(/^[^/]+\/cache-1$/),
  });
  expect((await bed.get('Dragonfly/cache')).metadata.generation).toBe(1);
});

test.concurrent('approve takes only a step that is named and waits', async ({ start, expect }) => {
  const bed = await withCache(await start(), { approvals: [{ id: 'drop-1', risk: 'loses a shard' }] });
  for (const flags of [[], ['--step', 'drop-2']]) {
    const refused = await bed.cli(['approve', 'cache', ...flags]);
    expect(refused).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('--step drop-1  loses a shard'),
    });
  }
  expect(await annotations(bed)).toEqual({});
  await bed.cli(['approve', 'cache', '--step', 'drop-1']);
  expect(await annotations(bed)).toEqual({ 'keelson.dev/approve': 'drop-1' });
});

test.concurrent('--wait does not take the Ready of before the request for an answer', async ({
  start,
  expect,
}) => {
  const bed = await withCache(await start());
  expect(await bed.cli(['restart', 'cache', '--timeout', '1ms'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('waiting for the operator'),
  });
  const { output, exited } = background(bed.kubeconfig, ['restart', 'cache', '--wait']);
  await bed.eventually(() => output.stderr.includes('waiting'));
  await report(bed, { handled: { restart: (await annotations(bed))['keelson.dev/restart'] } });
  expect(await exited).toBe(0);
});

test.concurrent('a token from an exec plugin works, and so does impersonating several groups', async ({
  start,
  expect,
}) => {
  const bed = await withCache(await start());
  const { server, ca, token } = bed.access;
  const apiVersion = 'client.authentication.k8s.io/v1';
  const config = kubeconfigOf(
    bed,
    { server, 'certificate-authority': 'ca' },
    { exec: { apiVersion, command: './plugin' } },
  );
  const folder = folderOf({
    config,
    ca,
    plugin: `#!/bin/sh\necho '${JSON.stringify({ apiVersion, status: { token } })}'`,
  });
  const flags = ['status', '--kubeconfig', join(folder, 'config'), '--context', 'x', '--as', 'ann'];
  expect((await bed.cli(flags)).stderr).toContain('User "ann" cannot list');
  expect((await bed.cli([...flags, '--as-group', 'a', '--as-group', 'system:masters'])).stdout).toContain(
    'Ready',
  );
});

test.concurrent('refused credentials get advice', async ({ start, expect }) => {
  const bed = await start();
  const kubeconfig = writeKubeconfig(join(folderOf(), 'config'), { ...bed.access, token: 'wrong' });
  expect((await bed.cli(['status', '--kubeconfig', kubeconfig])).stderr).toContain('log in again');
});

test.concurrent("requests go through the kubeconfig's proxy, and check the name that it gives", async ({
  start,
  expect,
  onTestFinished,
}) => {
  const bed = await withCache(await start());
  const { server, ca, token } = bed.access;
  const { host, hostname, port } = new URL(server);
  const tunnels = new Set();
  const proxy = createServer().on('connect', (request, near) => {
    tunnels.add(request.url);
    near.write('HTTP/1.1 200 OK\r\n\r\n');
    pipeline(near, connect(Number(port), hostname), near, () => {});
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void proxy.close());
  const via = {
    server,
    'certificate-authority-data': btoa(ca),
    'proxy-url': `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`,
  };
  const status = (name: string) => {
    const config = kubeconfigOf(bed, { ...via, 'tls-server-name': name }, { token });
    return bed.cli(['status', '--context', 'x', '--kubeconfig', join(folderOf({ config }), 'config')]);
  };
  expect((await status('kubernetes.default')).stdout).toContain('Ready');
  expect(tunnels).toEqual(new Set([host]));
  expect((await status('other.example')).stderr).toContain("is not in the cert's altnames");
});

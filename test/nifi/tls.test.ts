import { createAuthority } from '../../src/engine/certificates/x509.ts';
import { test } from '../support/index.ts';
import {
  approve,
  durable,
  ETL,
  etl,
  expectNodes,
  names,
  podUids,
  ref,
  running,
  type Scene,
  scene,
  secure,
} from './support.ts';

const clusterRef = { name: 'etl' };
const policy = (action: string, resource: string) => ({ type: 'global', action, resource });
const user = (name: string, spec: object = {}) => ({
  ...ref('NifiUser', name),
  spec: { clusterRef, createCert: false, ...spec },
});

async function allReady(bed: Scene) {
  for (const kind of ['NifiUser', 'NifiUserGroup']) {
    for (const tenant of await bed.list(`${kind}.nifi.konpyutaika.com`)) await bed.ready(tenant);
  }
}

/** Has the operator issue a node's certificate anew, as it does when two thirds of its life have passed. */
async function renew(bed: Scene, id: number) {
  const name = `Secret/etl-${id}-server-certificate`;
  const { data } = await bed.patch(name, { data: { 'request.sha256': 'AA==' } });
  await bed.eventually(async () => (await bed.get(name)).data['tls.crt'] !== data['tls.crt']);
}

test.concurrent('a TLS cluster gets its users, grows, shrinks, and rolls on renewal', async ({
  start,
  expect,
}) => {
  const bed = await scene(start);
  const spec = {
    ...secure,
    managedAdminUsers: [{ name: 'ada', identity: 'ada@example.org' }],
    managedReaderUsers: [{ name: 'bo' }],
  };
  await running(bed, etl([0, 1], spec));
  await allReady(bed);
  const { tenants, root } = bed.nifi.cluster;
  expect(tenants.allows('ada@example.org', `write/process-groups/${root}`)).toBe(true);
  expect([tenants.allows('bo', 'read/flow'), tenants.allows('bo', 'write/controller')]).toEqual([
    true,
    false,
  ]);

  const record = await bed.recordPods();
  const leaver = bed.nifi.node('etl-1-node');
  leaver.queued = 25;
  await running(bed, etl([0, 2], spec));
  await expectNodes(bed, [0, 2]);
  expect(bed.nifi.queued()).toBe(25);
  await bed.eventually(() => {
    expect(tenants.allows(bed.nifi.node('etl-2-node').identity, 'write/proxy')).toBe(true);
    expect(tenants.find(leaver.identity)).toBeUndefined();
  });
  expect(record.restarted).toEqual(['etl-1-node']);

  const { uid } = (await bed.get('Pod/etl-2-node')).metadata;
  await renew(bed, 2);
  // The generation stays, so `Ready` is that of before the renewal until the pod has been replaced.
  await bed.eventually(async () => (await bed.get('Pod/etl-2-node')).metadata.uid !== uid);
  await bed.ready(ETL);
  await expectNodes(bed, [0, 2]);
  expect(record.restarted).toEqual(['etl-1-node', 'etl-2-node']);
  await allReady(bed);
  await bed.quiet();
});

test.concurrent('with your own CA and tlsAutoReload, a renewal restarts nothing', async ({
  start,
  expect,
}) => {
  const bed = await scene(start);
  const { cert, key } = await createAuthority({ commonName: 'Our CA', hours: 9000 });
  await bed.apply({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'ours' },
    stringData: { caCert: cert, caKey: key },
  });
  await running(
    bed,
    etl([0], {
      listenersConfig: { ...secure.listenersConfig, sslSecrets: { tlsSecretName: 'ours' } },
      readOnlyConfig: { nifiProperties: { tlsAutoReload: { enabled: true } } },
      // The host name is too long for a common name.
      service: { headlessEnabled: true, serviceTemplate: `%s-${'x'.repeat(40)}` },
    }),
  );
  const node = bed.nifi.node('etl-0-node');
  const first = node.tls!;
  expect([first.ca.trim(), node.identity]).toEqual([cert.trim(), 'etl-0-node']);
  await renew(bed, 0);
  await bed.eventually(() => node.tls!.cert !== first.cert);
  await bed.ready(ETL);
  expect(node.alive).toBe(true);
});

test.concurrent('users and groups follow their resources, and never outwait their cluster', async ({
  start,
  expect,
}) => {
  const bed = await scene(start);
  await running(bed, etl([0], secure));
  const { tenants, root } = bed.nifi.cluster;
  const onChild = {
    type: 'component',
    action: 'read',
    resource: '/',
    componentType: 'processors',
    componentId: 'p1',
  };
  await allReady(bed);
  const created = await bed.ready(
    await bed.apply(user('cy', { createCert: true, accessPolicies: [policy('read', '/flow'), onChild] })),
  );
  expect(created.status.id).toBe(tenants.find('cy')!.id);
  expect((await bed.get('Secret/cy')).data).toHaveProperty(['tls.key']);
  expect(
    ['read/flow', 'read/processors/p1', `read/process-groups/${root}`].map((path) =>
      tenants.allows('cy', path),
    ),
  ).toEqual([true, true, false]);

  const group = {
    ...ref('NifiUserGroup', 'ops'),
    spec: { clusterRef, usersRef: [{ name: 'cy' }], accessPolicies: [policy('read', '/counters')] },
  };
  await bed.ready(await bed.apply(group));
  await bed.ready(await bed.apply(user('cy', { identity: 'cy@example.org' })));
  expect(tenants.find('cy@example.org')!.id).toBe(created.status.id);
  expect(['read/flow', 'read/counters'].map((path) => tenants.allows('cy@example.org', path))).toEqual([
    false,
    true,
  ]);

  await bed.delete(created);
  await bed.eventually(() => expect(tenants.find('cy@example.org')).toBeUndefined());

  await bed.delete(ETL);
  await bed.gone('Pod/etl-0-node');
  await bed.delete(group);
  await bed.gone(group);
  await bed.eventually(async () => expect(await names(bed, 'NifiUser.nifi.konpyutaika.com')).toEqual([]));
});

test.concurrent('what is deleted while Keelson is away goes at once, and leaves NiFi when it is back', async ({
  start,
  expect,
}) => {
  const bed = await scene(start);
  await running(bed, etl([0], secure));
  const { tenants } = bed.nifi.cluster;
  const group = { ...ref('NifiUserGroup', 'ops'), spec: { clusterRef, identity: 'ops' } };
  for (const each of [user('gone'), user('mistaken'), user('renamed'), group]) await bed.apply(each);
  await allReady(bed);
  const { id } = tenants.find('renamed')!;

  await bed.operator.stop();
  for (const each of [user('gone'), group]) {
    await bed.delete(each);
    expect(await bed.find(each)).toBeUndefined();
  }
  await bed.apply(user('mistaken', { clusterRef: { name: 'other' } }));
  await bed.apply(user('renamed', { identity: 'anew' }));
  await bed.operator.start();

  await bed.eventually(() =>
    expect(['gone', 'ops'].map((name) => tenants.find(name))).toEqual([undefined, undefined]),
  );
  await bed.ready(user('renamed'));
  await bed.ready(ETL);
  expect(tenants.find('anew')!.id).toBe(id);
  expect(tenants.find('mistaken')).toBeDefined();
});

test.concurrent.for([
  ['shared', 'joins and leaves'],
  ['not shared', 'removes nobody'],
])('where the cluster’s namespace is %s, a user from another %s', async ([sharing], { start, expect }) => {
  const [bed, elsewhere] = [await scene(start, { running: false }), await start({})];
  const shared = sharing === 'shared';
  await bed.operator.start({
    namespaces: [bed.namespace, elsewhere.namespace],
    sharedNamespaces: shared ? [bed.namespace] : [],
  });
  await running(bed, etl([0], secure));
  await allReady(bed);
  const { tenants } = bed.nifi.cluster;
  const guest = await elsewhere.apply(
    user('guest', { clusterRef: { name: 'etl', namespace: bed.namespace } }),
  );
  await (shared ? elsewhere.ready(guest) : elsewhere.stalled(guest, 'InvalidSpec'));
  await bed.ready(await bed.apply(user('witness')));
  expect((await bed.get(ETL)).status.tenants.users.includes('guest')).toBe(shared);
  expect(tenants.find('guest') !== undefined).toBe(shared);
  await elsewhere.delete(guest);
  await bed.eventually(() => expect(tenants.find('guest')).toBeUndefined());
});

test.concurrent('deleting the operator’s own NifiUser does not lock it out', async ({ start, expect }) => {
  const bed = await scene(start);
  await running(bed, etl([0], secure));
  const controller = await bed.ready(ref('NifiUser', 'etl-controller'));
  await bed.delete(controller);
  await bed.eventually(async () => (await bed.ready(controller)).metadata.uid !== controller.metadata.uid);
  expect(bed.nifi.cluster.tenants.find('etl-controller')!.id).toBe(controller.status.id);
  await bed.ready(ETL);
});

test.concurrent('turning TLS on waits for approval, and leaves the running nodes as they are', async ({
  start,
  expect,
}) => {
  const bed = await scene(start);
  await running(bed, etl([0, 1]));
  bed.nifi.node('etl-1-node').queued = 3;
  const [before, service] = [await podUids(bed), await bed.get('Service/etl-headless')];
  await bed.apply({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'login' },
    stringData: { username: 'ada', password: 'a b;$c-twelve' },
  });
  await bed.apply(
    etl([0, 1], {
      ...secure,
      ...durable(),
      singleUserConfiguration: { enabled: true, secretRef: { name: 'login' } },
    }),
  );
  await bed.stalled(ETL, 'ApprovalRequired');
  expect(await podUids(bed)).toEqual(before);
  expect((await bed.get(service)).spec).toEqual(service.spec);
  expect(await approve(bed)).toContain('Turning TLS on');
  await bed.ready(ETL);
  expect(bed.nifi.node('etl-1-node')).toMatchObject({ queued: 3, tls: expect.anything() });
  expect(bed.nifi.node('etl-1-node').container.env.SINGLE_USER_CREDENTIALS_PASSWORD).toBe('a b;$c-twelve');
});

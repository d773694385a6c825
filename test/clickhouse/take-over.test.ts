import { createHash } from 'node:crypto';
import { type Bed, test } from '../support/index.ts';
import {
  change,
  DB,
  installation,
  ipOf,
  label,
  objectWrites,
  podOf,
  query,
  servingPods,
  uidsOf,
  withStandIn,
} from './support.ts';

const old = { manager: 'clickhouse-operator' };
const sha256 = (text: string) => createHash('sha256').update(text).digest('hex');
const reference = { secretKeyRef: { name: 'logins', key: 'robot' } };
const logins = (robot: string) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name: 'logins' },
  stringData: { robot },
});

const client = { name: 'client', containerPort: 9000 };

const shape = (password: string, more = {}) => ({
  container: { ports: [client] },
  cluster: { secret: { auto: 'True' } },
  configuration: {
    users: {
      'app/password': password,
      'guest/profile': 'default',
      'clickhouse_operator/quota': 'default',
      'robot/password': { valueFrom: reference },
    },
    ...more,
  },
});

/** An installation as the Altinity operator leaves it, with the Service that its earlier releases made. */
async function leftBehind(bed: Bed): Promise<void> {
  await bed.apply(logins('beep'));
  const { apiVersion, kind, metadata } = await bed.apply(installation(shape('first')));
  await bed.patch(DB, { metadata: { finalizers: ['finalizer.clickhouseinstallation.altinity.com'] } }, old);
  const chi = { [label('app')]: 'chop', [label('namespace')]: bed.namespace, [label('chi')]: 'db' };
  const cluster = { ...chi, [label('cluster')]: 'main' };
  const ownerReferences = [{ apiVersion, kind, name: 'db', uid: metadata.uid, controller: true }];
  const make = (version: string, kind: string, name: string, labels: object, body: object) =>
    bed.create(
      {
        apiVersion: version,
        kind,
        metadata: { name, labels: { ...labels, [label('object-version')]: 'f00' }, ownerReferences },
        ...body,
      },
      old,
    );

  const users = `<app><password_sha256_hex>${sha256('first')}</password_sha256_hex></app>
    <guest><password_sha256_hex>${sha256('default')}</password_sha256_hex></guest>
    <robot><password from_env="CONFIGURATION_USERS_ROBOT_PASSWORD"></password></robot>`;
  await make('v1', 'ConfigMap', 'chi-db-common-usersd', chi, {
    data: { 'chop-generated-users.xml': `<yandex><users>${users}</users></yandex>` },
  });
  await make('v1', 'ConfigMap', 'chi-db-common-configd', chi, {
    data: { '09-site.xml': '<yandex><site>north</site></yandex>' },
  });
  await make('v1', 'Secret', 'db-main-auto-secret', cluster, { stringData: { secret: 'made long ago' } });
  await make('policy/v1', 'PodDisruptionBudget', 'chi-db-main', cluster, {
    spec: { maxUnavailable: 1, selector: { matchLabels: cluster } },
  });
  const ports = [
    { name: 'http', port: 8123, targetPort: 'http' },
    { name: 'tcp', port: 9000, targetPort: 'tcp' },
  ];
  await make('v1', 'Service', 'clickhouse-db', chi, {
    spec: {
      type: 'LoadBalancer',
      externalTrafficPolicy: 'Local',
      ports,
      selector: { ...chi, [label('ready')]: 'yes' },
    },
  });

  for (const replica of ['0', '1']) {
    const name = `chi-db-main-0-${replica}`;
    const host = { ...cluster, [label('shard')]: '0', [label('replica')]: replica };
    const folders = {
      'config.d': 'chi-db-common-configd',
      'users.d': 'chi-db-common-usersd',
      'conf.d': `chi-db-deploy-confd-main-0-${replica}`,
    };
    await make('v1', 'ConfigMap', folders['conf.d'], host, {
      data: { 'chop-generated-macros.xml': '<yandex></yandex>' },
    });
    await make('v1', 'Service', name, host, {
      spec: { clusterIP: 'None', publishNotReadyAddresses: true, ports, selector: host },
    });
    const container = {
      name: 'clickhouse',
      image: 'clickhouse-server:25.8',
      env: [{ name: 'CONFIGURATION_USERS_ROBOT_PASSWORD', valueFrom: reference }],
      // It adds its own name for a port beside the user's, which a create accepts and an apply does not.
      ports: [client, ...ports.map(({ name, port }) => ({ name, containerPort: port }))],
      volumeMounts: [
        ...Object.entries(folders).map(([folder, name]) => ({
          name,
          mountPath: `/etc/clickhouse-server/${folder}/`,
        })),
        { name: 'data', mountPath: '/var/lib/clickhouse' },
      ],
    };
    const volumes = Object.values(folders).map((name) => ({ name, configMap: { name } }));
    const claim = installation().spec.templates.volumeClaimTemplates[0]!.spec;
    await make('apps/v1', 'StatefulSet', name, host, {
      spec: {
        replicas: 1,
        serviceName: name,
        selector: { matchLabels: host },
        revisionHistoryLimit: 0,
        template: {
          metadata: { name: 'server', labels: { ...host, [label('ready')]: 'yes' } },
          spec: { containers: [container], volumes },
        },
        volumeClaimTemplates: [
          { metadata: { name: 'data', labels: host }, spec: { ...claim, volumeMode: 'Filesystem' } },
        ],
      },
    });
    await bed.ready(`Pod/${name}-0`);
    await bed.patch(
      `PersistentVolumeClaim/data-${name}-0`,
      { metadata: { labels: { [label('reclaimPolicy')]: 'Delete' } } },
      old,
    );
  }
}

test('an installation behind a load balancer is taken over, changes a password, and only later restarts', async ({
  start,
  expect,
}) => {
  const { bed, server } = await withStandIn(start, undefined, { running: false });
  await bed.setLoadBalancerClass('example.com/cloud');
  await leftBehind(bed);
  const address = { loadBalancer: { ingress: [{ ip: '192.0.2.7' }] } };
  const { spec } = await bed.patch('Service/clickhouse-db', { status: address }, { subresource: 'status' });
  const before = await uidsOf(bed, 'Pod', 'PersistentVolumeClaim', 'Service', 'StatefulSet');
  const serving = await bed.recordPods(`${label('ready')}=yes`);
  const logIn = async (user: string, password: string) =>
    query(await ipOf(bed, podOf('0-1')), 'SELECT 1', { user, password });
  const usersFile = async () =>
    (await bed.get('ConfigMap/chi-db-common-usersd')).data['chop-generated-users.xml'];

  await bed.operator.start();
  expect((await bed.ready(DB)).metadata.finalizers).toBeUndefined();
  expect((await bed.condition(DB, 'Ready')).message).toContain('set a password for guest, ');
  await bed.gone('PodDisruptionBudget/chi-db-main');
  await bed.quiet();
  await Promise.all([logIn('app', 'first'), logIn('guest', 'default'), logIn('robot', 'beep')]);
  await expect(logIn('clickhouse_operator', 'default')).rejects.toThrow('Authentication failed');
  expect(await usersFile()).not.toMatch(new RegExp(`beep|${sha256('beep')}`));
  expect((await bed.get('Secret/db-main-auto-secret')).data.secret).toBe(btoa('made long ago'));

  const writes = await objectWrites(bed, () => change(bed, shape('second')));
  expect(writes.sort()).toEqual(['configmaps/chi-db-common-usersd', 'secrets/chi-db-common-usersd']);
  await logIn('app', 'second');
  await expect(logIn('app', 'first')).rejects.toThrow('Authentication failed');
  await bed.apply(logins('boop'));
  await bed.eventually(() => logIn('robot', 'boop'));
  expect(await usersFile()).not.toContain('boop');
  expect(await bed.get('Service/clickhouse-db')).toMatchObject({
    spec: { ...spec, ports: spec.ports.map(({ port, nodePort }) => ({ port, nodePort })) },
    status: address,
  });
  expect(await uidsOf(bed, 'Pod', 'PersistentVolumeClaim', 'Service', 'StatefulSet')).toEqual(before);
  expect(serving).toEqual({ restarted: [], lowestReady: 2 });

  await change(bed, shape('second', { settings: { timezone: 'UTC' } }));
  expect(serving).toMatchObject({ restarted: { length: 2 }, lowestReady: 1 });
  await bed.gone('ConfigMap/chi-db-common-usersd');
  await logIn('guest', 'default');
  expect(server('0-0').setting('site')).toBe('north');

  await change(bed, { ...shape('second', { settings: { timezone: 'UTC' } }), replicas: 1 });
  expect(await servingPods(bed)).toEqual([podOf('0-0')]);
  expect(await bed.list('PersistentVolumeClaim')).toHaveLength(2);
});

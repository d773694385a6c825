import { createHash } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { renderOffline } from '../../engine/render/offline.ts';
import { clickhouse } from './index.ts';

const apiVersion = 'clickhouse.altinity.com/v1';
const label = (name) => `clickhouse.altinity.com/${name}`;
const sha256 = (text) => createHash('sha256').update(text).digest('hex');
const template = (name, spec, metadata = {}) => ({
  apiVersion,
  kind: 'ClickHouseInstallationTemplate',
  metadata: { name, ...metadata },
  spec,
});
const secret = (name, stringData, namespace?) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name, namespace },
  stringData,
});
const fromSecret = (name, key) => ({ valueFrom: { secretKeyRef: { name, key } } });
const podTemplate = (name, container, rest = {}) => ({
  name,
  spec: { containers: [{ name: 'clickhouse', ...container }] },
  ...rest,
});
const withPod = (container, rest = {}) => ({
  defaults: { templates: { podTemplate: 'p' } },
  templates: { podTemplates: [podTemplate('p', container, rest)] },
});
const withLayout = (layout, rest = {}) => ({ configuration: { clusters: [{ name: 'c', layout, ...rest }] } });
const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };

async function render(spec, others: any[] = [], metadata = {}, environment = {}) {
  const resource = {
    apiVersion,
    kind: 'ClickHouseInstallation',
    metadata: { name: 'db', ...metadata },
    spec,
  };
  const { objects, notices, warnings } = await renderOffline(
    clickhouse as any,
    resource,
    others,
    environment,
  );
  const all = (kind): any[] => objects.filter((object) => object.kind === kind);
  const get = (kind, name): any => all(kind).find((object) => object.metadata.name === name);
  const squeezed = (text = '') => text.replace(/>\s+</g, '><');
  const decoded = (name, key) => Buffer.from(get('Secret', name).data[key], 'base64').toString();
  const pods = all('StatefulSet').map((set) => set.spec.template);
  return {
    all,
    get,
    decoded,
    warnings,
    pods,
    names: (kind) => all(kind).map((object) => object.metadata.name),
    ignored: notices.map(({ path }) => path),
    revisions: pods.map((pod) => pod.metadata.annotations['keelson.dev/revision']),
    users: squeezed(decoded('chi-db-common-usersd', 'chop-generated-users.xml')),
    common: (section) =>
      squeezed(get('ConfigMap', 'chi-db-common-configd').data[`chop-generated-${section}.xml`]),
    host: (host, section) =>
      squeezed(get('ConfigMap', `chi-db-deploy-confd-${host}`).data[`chop-generated-${section}.xml`]),
  };
}

describe('names and layout', () => {
  test('an empty spec gives one host under the names that clients know', async () => {
    const out = await render({});
    expect(out.names('StatefulSet')).toEqual(['chi-db-cluster-0-0']);
    expect(out.names('Service')).toEqual(['clickhouse-db', 'chi-db-cluster-0-0']);
    expect(out.all('StatefulSet')[0].spec.selector.matchLabels).toEqual({
      [label('app')]: 'chop',
      [label('namespace')]: 'default',
      [label('chi')]: 'db',
      [label('cluster')]: 'cluster',
      [label('shard')]: '0',
      [label('replica')]: '0',
    });
    expect(out.get('Service', 'clickhouse-db').spec.selector).toMatchObject({ [label('ready')]: 'yes' });
    expect(out.pods[0].metadata.labels).not.toHaveProperty([label('ready')]);
  });

  test('lists enlarge the grid, and a name that is only a position counts as not given', async () => {
    const shards = [{ name: 'eu', replicas: [{ name: '0' }, { name: 'spare' }, {}] }, { replicasCount: 1 }];
    const out = await render(withLayout({ shardsCount: 3, shards }));
    expect(out.names('StatefulSet').map((name) => name.slice('chi-db-c-'.length))).toEqual([
      'eu-0',
      'spare',
      'eu-2',
      '1-0',
      '2-0',
      '2-1',
      '2-2',
    ]);
    expect(out.host('c-spare', 'macros')).toContain(
      '<installation>db</installation><all-sharded-shard>1</all-sharded-shard><cluster>c</cluster><shard>eu</shard><replica>chi-db-c-spare</replica>',
    );
    expect(out.all('PodDisruptionBudget').map(({ spec }) => spec.minAvailable)).toEqual([2, 0, 2]);
  });

  test('hosts whose names are the same once cut short are refused', async () => {
    const layout = { shards: [{ name: 'fourteen-chars', replicasCount: 2 }] };
    await expect(render(withLayout(layout))).rejects.toThrow('differ in their first 15 characters');
  });

  test('a million hosts are refused', async () => {
    await expect(render(withLayout({ shardsCount: 1000, replicasCount: 1000 }))).rejects.toThrow(
      'more than 1000 hosts',
    );
  });

  test('the nearest level wins, also over the top level, which a server merges last', async () => {
    const settings = (timezone) => ({ settings: { timezone } });
    const { configuration } = withLayout({
      shards: [{ ...settings('B'), replicas: [settings('C'), {}] }, {}],
    });
    const out = await render({ configuration: { ...configuration, ...settings('A') } });
    expect(
      ['c-0-0', 'c-0-1', 'c-1-0'].map((host) => /zone>(\w)/.exec(out.host(host, 'settings'))?.[1]),
    ).toEqual(['C', 'B', 'A']);
    expect(out.common('settings')).toBe('');
  });

  test('hosts inherit from replicas only where no shards are listed', async () => {
    const replicas = [{ httpPort: 8200 }];
    expect((await render(withLayout({ replicas }))).host('c-0-0', 'hostname-ports')).toContain(
      '<http_port>8200<',
    );
    const both = await render(withLayout({ replicas, shards: [{}] }));
    expect(both.ignored).toEqual(['spec.configuration.clusters[0].layout.replicas[0].httpPort']);
  });

  test('hosts on the network of the node get ports of their own', async () => {
    const spec = withPod({});
    Object.assign(spec.templates.podTemplates[0]!.spec, { hostNetwork: true });
    const { pods } = await render({ ...spec, ...withLayout({ replicasCount: 2 }) });
    expect(pods[1].spec.containers[0].ports.map((port) => port.containerPort)).toEqual([9001, 8124, 9010]);
  });

  test('a cluster with TLS only has no plain port anywhere', async () => {
    const out = await render(withLayout({}, { secure: 'yes', insecure: 'no' }));
    expect(out.get('Service', 'clickhouse-db').spec.ports.map(({ port }) => port)).toEqual([8443, 9440]);
    expect(out.host('c-0-0', 'hostname-ports')).toContain('<http_port remove="1"/><https_port>8443<');
    expect(out.common('remote_servers')).toContain('<port>9440</port><secure>1</secure>');
    expect(out.pods[0].spec.containers[0].readinessProbe.httpGet).toMatchObject({
      port: 'https',
      scheme: 'HTTPS',
    });
  });

  test('the Service reaches a port that the pod template calls by another name', async () => {
    const out = await render(withPod({ ports: [{ name: 'client', containerPort: 9000 }] }));
    expect(out.get('Service', 'clickhouse-db').spec.ports.map(({ targetPort }) => targetPort)).toEqual([
      'http',
      9000,
    ]);
  });

  test('MaxNumberPerNode selects labels that the pods have, and a zone narrows the affinity of the user', async () => {
    const rules = { podDistribution: [{ type: 'MaxNumberPerNode', number: 2 }], zone: { values: ['a'] } };
    const spec = withPod({}, rules);
    const fast = { key: 'disk', operator: 'Exists' };
    const required = { nodeSelectorTerms: [{ matchExpressions: [fast] }] };
    Object.assign(spec.templates.podTemplates[0]!.spec, {
      affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: required } },
    });
    const { pods } = await render({ ...spec, ...withLayout({ shardsCount: 4 }) });
    expect(pods.map(({ metadata }) => metadata.labels[label('clusterScopeCycleIndex')])).toEqual([
      '0',
      '0',
      '1',
      '1',
    ]);
    const { podAntiAffinity, nodeAffinity } = pods[2].spec.affinity;
    expect(pods[3].metadata.labels).toMatchObject(
      podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution[0].labelSelector.matchLabels,
    );
    expect(nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms).toEqual([
      { matchExpressions: [fast, { key: 'topology.kubernetes.io/zone', operator: 'In', values: ['a'] }] },
    ]);
  });
});

describe('claims', () => {
  const withClaim = (own, rest = {}) => ({
    defaults: { templates: { dataVolumeClaimTemplate: 'data' } },
    templates: { volumeClaimTemplates: [{ name: 'data', spec: claim, ...own }] },
    ...rest,
  });
  const claimOf = (out) => out.all('StatefulSet')[0].spec.volumeClaimTemplates[0].metadata;

  test('are deleted only where the spec says Delete, and a policy one level too deep is named', async () => {
    expect(
      claimOf(await render(withClaim({ reclaimPolicy: 'Delete' }))).annotations['keelson.dev/reclaim'],
    ).toBe('Delete');
    const out = await render(withClaim({ spec: { ...claim, reclaimPolicy: 'Retain' } }));
    expect(out.ignored).toEqual(['spec.templates.volumeClaimTemplates[0].spec.reclaimPolicy']);
    expect(claimOf(out).annotations).not.toHaveProperty(['keelson.dev/reclaim']);
  });

  test('do not carry the marks by which Argo CD prunes', async () => {
    const labels = { 'app.kubernetes.io/instance': 'shop', team: 'data' };
    const metadata = claimOf(await render(withClaim({}), [], { labels }));
    expect(metadata.labels.team).toBe('data');
    expect(metadata.labels).not.toHaveProperty(['app.kubernetes.io/instance']);
    expect(metadata.annotations['argocd.argoproj.io/sync-options']).toBe('Prune=false');
  });

  test('have the same name whoever creates them', async () => {
    const out = await render(withClaim({ provisioner: 'Operator' }));
    expect(out.names('PersistentVolumeClaim')).toEqual(['data-chi-db-cluster-0-0-0']);
  });
});

describe('templates', () => {
  test.each([
    'podTemplate',
    'dataVolumeClaimTemplate',
    'serviceTemplate',
    'hostTemplate',
    'shardServiceTemplate',
  ])('a %s that does not exist is refused', async (use) => {
    await expect(render({ defaults: { templates: { [use]: 'typo' } } })).rejects.toThrow(
      `spec.defaults.templates.${use}: `,
    );
  });

  test('a shared template that does not exist, or is in another namespace, is refused', async () => {
    await expect(render({ useTemplates: [{ name: 'typo' }] })).rejects.toThrow(
      'no ClickHouseInstallationTemplate typo',
    );
    const foreign = [template('t', withPod({ image: 'theirs' }), { namespace: 'other' })];
    const spec = { useTemplates: [{ name: 't', namespace: 'other' }] };
    await expect(render(spec, foreign)).rejects.toThrow('shared namespaces');
    const shared = await render(spec, foreign, {}, { sharedNamespaces: ['other'] });
    expect(shared.pods[0].spec.containers[0].image).toBe('theirs');
  });

  test('a misspelt or invalid field of a template is named, with the template', async () => {
    const spec = { useTemplates: [{ name: 't' }] };
    const out = await render(spec, [template('t', { configuration: { setings: { a: 1 } }, taskID: null })]);
    expect(out.ignored).toEqual(['ClickHouseInstallationTemplate/t spec.configuration.setings']);
    await expect(render(spec, [template('t', { defaults: 'none' })])).rejects.toThrow(
      'ClickHouseInstallationTemplate/t spec.defaults: ',
    );
  });

  test('an automatic template applies where its selector matches', async () => {
    const auto = [
      template('t', {
        templating: { policy: 'auto', chiSelector: { tier: 'a' } },
        ...withPod({ image: 'x' }),
      }),
    ];
    expect((await render({}, auto, { labels: { tier: 'a' } })).pods[0].spec.containers[0].image).toBe('x');
    expect((await render({}, auto)).pods[0].spec.containers[0].image).toContain('clickhouse-server');
  });

  test('a template wins in settings and in pods of one name, and each value that loses is named', async () => {
    const part = (image, variable, settings) => ({
      ...withPod({ image, env: [{ name: variable, value: '1' }] }),
      configuration: { settings },
    });
    const out = await render(
      { useTemplates: [{ name: 't' }], ...part('mine', 'B', { a: 2, b: 2, same: 1 }) },
      [template('t', part('theirs', 'A', { a: 1, same: 1 }))],
    );
    const [{ image, env }] = out.pods[0].spec.containers;
    expect([image, env.slice(1).map(({ name }) => name)]).toEqual(['theirs', ['A', 'B']]);
    expect(out.common('settings')).toContain('<a>1</a><b>2</b>');
    expect(out.ignored.sort()).toEqual([
      'spec.configuration.settings.a',
      'spec.templates.podTemplates[0].spec.containers[0].image',
    ]);
  });
});

describe('users', () => {
  const withUsers = (users) => ({ configuration: { users } });

  test('passwords are hashed, and are in no ConfigMap', async () => {
    const users = { 'a/password': 'one', 'b/k8s_secret_password': 'login/b', 'default/password': 'three' };
    const out = await render(withUsers(users), [secret('login', { b: 'two' })]);
    for (const password of ['one', 'two', 'three']) {
      expect(out.users).toContain(`<password_sha256_hex>${sha256(password)}<`);
      expect(JSON.stringify(out.all('ConfigMap'))).not.toContain(sha256(password));
    }
    expect(out.users.match(/<password remove="1"\/>/g)).toHaveLength(1);
  });

  test('no two installations share a password that the spec did not give', async () => {
    const spec = withUsers({ 'app/profile': 'default' });
    const [a, b] = [await render(spec), await render(spec)];
    expect(a.users).toContain(sha256(a.decoded('chi-db-passwords', 'app')));
    expect(a.users).toContain(sha256(a.decoded('chi-db-operator', 'password')));
    for (const hash of a.users.match(/[0-9a-f]{64}/g)!) expect(b.users).not.toContain(hash);
  });

  test("another namespace's Secret is not read unless the administrator shares it", async () => {
    const spec = withUsers({ 'a/k8s_secret_password': 'other/login/a' });
    const others = [secret('login', { a: 'theirs' }, 'other')];
    await expect(render(spec, others)).rejects.toThrow('in namespace other');
    expect((await render(spec, others, {}, { sharedNamespaces: ['other'] })).users).toContain(
      sha256('theirs'),
    );
  });

  test('markup in a value stays text, and in a key is refused', async () => {
    const out = await render(withUsers({ 'a/profile': '</profile><x>&' }));
    expect(out.users).toContain('<profile>&lt;/profile&gt;&lt;x&gt;&amp;</profile>');
    await expect(render(withUsers({ 'a/x><y': 1 }))).rejects.toThrow(
      'spec.configuration.users["a/x><y"]: cannot be written',
    );
  });

  test('a hash that would make the server refuse all users is refused', async () => {
    await expect(render(withUsers({ 'a/password_sha256_hex': 'abc' }))).rejects.toThrow(
      '64 hexadecimal digits',
    );
  });

  test('an old server gets no profile setting that it does not know', async () => {
    const profile = async (image) =>
      (await render(withPod({ image }))).decoded('chi-db-common-usersd', '02-clickhouse-default-profile.xml');
    expect(await profile('registry:5000/server:18.16')).not.toContain('os_thread_priority');
    expect(await profile('registry:5000/server')).toContain('os_thread_priority');
  });
});

describe('restarts', () => {
  const zookeeper = (host) => ({ zookeeper: { nodes: [{ host }] } });
  const revisionsOf = async (configuration, value = '1') =>
    (await render({ configuration: { ...zookeeper('a'), ...configuration } }, [secret('s', { k: value })]))
      .revisions;

  test.each([
    [false, { users: { 'a/password': 'x' } }],
    [false, { users: { 'a/password': fromSecret('s', 'k') } }],
    [false, { profiles: { 'default/max_threads': 2 } }],
    [false, { settings: { 'logger/level': 'trace', max_table_size_to_drop: 0 } }],
    [false, { files: { 'config.d/my_dict.xml': '<a/>', 'users.d/a.xml': '<a/>', 'data.csv': '1' } }],
    [false, zookeeper('b')],
    [true, { zookeeper: undefined }],
    [true, { settings: { timezone: 'UTC' } }],
    [true, { profiles: { 'default/background_fetches_pool_size': 2 } }],
    [true, { files: { 'conf.d/disks.xml': '<a/>' } }],
  ])('is %s for %j', async (restarts, configuration) => {
    expect((await revisionsOf(configuration))[0] !== (await revisionsOf({}))[0]).toBe(restarts);
  });

  test('follows the Secret behind a setting', async () => {
    const settings = { 's3/key': fromSecret('s', 'k') };
    expect(await revisionsOf({ settings }, 'new')).not.toEqual(await revisionsOf({ settings }, 'old'));
  });

  test('spares the hosts that an override does not reach', async () => {
    const spec = (own) => ({
      settings: { timezone: 'A' },
      ...withLayout({ shards: [own, {}] }).configuration,
    });
    const [before, after] = [
      await revisionsOf(spec({})),
      await revisionsOf(spec({ settings: { timezone: 'B' } })),
    ];
    expect(after.map((revision, index) => revision !== before[index])).toEqual([true, false]);
  });
});

import { describe, expect, test } from 'vitest';
import { renderOffline } from '../../engine/render/offline.ts';
import { dragonfly } from './index.ts';
import { spec as schema } from './schema.ts';

const secret = (name: string, data: Record<string, string>) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name },
  data,
});
const others = [
  secret('auth', { password: 'YQ==', acl: 'Yg==', ca: 'Yw==' }),
  secret('tls', { 'tls.crt': 'ZA==', 'tls.key': 'ZQ==' }),
  {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'probes' },
    data: { 'liveness-check.sh': 'true', 'readiness-check.sh': 'true', 'startup-check.sh': 'true' },
  },
];
const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };

async function rendered(spec: object) {
  const resource = {
    apiVersion: 'dragonflydb.io/v1alpha1',
    kind: 'Dragonfly',
    metadata: { name: 'cache' },
    spec,
  };
  const operatorPods = { namespace: 'system', labels: { app: 'keelson' } };
  const { objects, notices } = await renderOffline(dragonfly, resource, others, { operatorPods });
  const of = (kind: string): any => objects.find((object) => object.kind === kind);
  const { template } = of('StatefulSet').spec;
  return {
    objects,
    of,
    template,
    container: template.spec.containers.at(-1),
    ignored: notices.map(({ path }) => path),
  };
}

const everything = {
  replicas: 3,
  image: 'example.com/dragonfly:1',
  imagePullPolicy: 'Never',
  imagePullSecrets: [{ name: 'registry' }],
  args: ['--maxmemory=1gb'],
  env: [{ name: 'TZ', value: 'UTC' }],
  resources: { limits: { memory: '2Gi' } },
  memcachedPort: 11211,
  containerSecurityContext: { runAsNonRoot: true },
  podSecurityContext: { runAsUser: 7 },
  skipFSGroup: true,
  serviceAccountName: 'account',
  priorityClassName: 'high',
  affinity: {
    podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey: 'zone' }] },
  },
  nodeSelector: { disk: 'ssd' },
  tolerations: [{ key: 'cache' }],
  topologySpreadConstraints: [{ maxSkew: 1, topologyKey: 'zone', whenUnsatisfiable: 'DoNotSchedule' }],
  initContainers: [{ name: 'tune', image: 'tune' }],
  additionalContainers: [{ name: 'exporter', image: 'exporter', ports: [{ containerPort: 9121 }] }],
  additionalVolumes: [{ name: 'scratch', emptyDir: {} }],
  labels: { old: 'label' },
  annotations: { old: 'annotation' },
  podMetadata: { labels: { team: 'a' }, annotations: { note: 'b' } },
  ownedObjectsMetadata: { labels: { cost: 'c' }, annotations: { owner: 'd' } },
  authentication: {
    passwordFromSecret: { name: 'auth', key: 'password' },
    clientCaCertSecret: { name: 'auth', key: 'ca' },
  },
  aclFromSecret: { name: 'auth', key: 'acl' },
  tlsSecretRef: { name: 'tls' },
  snapshot: { cron: '0 * * * *', enableOnMasterOnly: true, persistentVolumeClaimSpec: claim },
  tiering: { persistentVolumeClaimSpec: claim },
  serviceSpec: {
    type: 'NodePort',
    name: 'front',
    nodePort: 30379,
    labels: { tier: 'e' },
    annotations: { dns: 'f' },
  },
  pdb: { minAvailable: 2 },
  networkPolicyEnabled: true,
  enableReplicationReadinessGate: true,
  customLivenessProbeConfigMap: { name: 'probes' },
  customReadinessProbeConfigMap: { name: 'probes' },
  customStartupProbeConfigMap: { name: 'probes' },
};

describe('a resource that sets all 36 fields', () => {
  test('has nothing ignored', async () => {
    expect(Object.keys(everything).sort()).toEqual(Object.keys(schema.shape).sort());
    expect(Object.keys(everything)).toHaveLength(36);
    expect((await rendered(everything)).ignored).toEqual([]);
  });

  test('gets the flags, mounts and claims that the old operator gave it', async () => {
    const { container, of } = await rendered(everything);
    expect(container.args.slice(5)).toEqual([
      '--maxmemory=1gb',
      '--memcached_port=11211',
      '--aclfile=/var/lib/dragonfly/dragonfly.acl',
      '--tiered_prefix=/dragonfly/tiering/vol',
      '--dir=/dragonfly/snapshots',
      '--snapshot_cron=0 * * * *',
      '--no_tls_on_admin_port',
      '--tls',
      '--tls_cert_file=/etc/dragonfly-tls/tls.crt',
      '--tls_key_file=/etc/dragonfly-tls/tls.key',
      '--tls_ca_cert_file=/etc/dragonfly/tls/ca.crt',
    ]);
    expect(container.env.map(({ name }: any) => name)).toEqual([
      'TZ',
      'HEALTHCHECK_PORT',
      'DFLY_requirepass',
    ]);
    expect(container.volumeMounts.map(({ name }: any) => name).join(' ')).toBe(
      'dragonfly-acl tiering df dragonfly-tls client-ca-cert liveness-probe readiness-probe startup-probe',
    );
    expect(of('StatefulSet').spec.volumeClaimTemplates.map(({ metadata }: any) => metadata.name)).toEqual([
      'tiering',
      'df',
    ]);
    expect(of('Service')).toMatchObject({
      metadata: { name: 'front', labels: { cost: 'c', tier: 'e' }, annotations: { owner: 'd', dns: 'f' } },
      spec: { selector: { app: 'cache', role: 'master' }, ports: [{ nodePort: 30379 }, { port: 11211 }] },
    });
  });

  test('is open to clients from anywhere, and its admin port to siblings and the operator alone', async () => {
    const [clients, admin] = (await rendered(everything)).of('NetworkPolicy').spec.ingress;
    expect(clients).toEqual({ ports: [6379, 11211, 9121].map((port) => ({ protocol: 'TCP', port })) });
    expect(admin.ports).toEqual([{ protocol: 'TCP', port: 9999 }]);
    expect(admin.from.map(({ podSelector }: any) => podSelector.matchLabels.app)).toEqual([
      'cache',
      'keelson',
    ]);
  });
});

test('flags that would defeat failover are left out and named', async () => {
  const args = [
    '--admin_port',
    '1',
    '--maxmemory',
    '1gb',
    '--nobreak_replication_on_master_restart',
    '--admin_nopass',
  ];
  const { container, ignored } = await rendered({ replicas: 1, args });
  expect(container.args.slice(5)).toEqual(['--maxmemory', '1gb']);
  expect(ignored).toEqual(['spec.args[0]', 'spec.args[4]']);
});

test('a pod cannot be labelled into the Service', async () => {
  const { template, ignored } = await rendered({
    replicas: 2,
    podMetadata: { labels: { role: 'master', app: 'other' } },
  });
  expect(template.metadata.labels.role).toBeUndefined();
  expect(template.metadata.labels.app).toBe('cache');
  expect(ignored.sort()).toEqual(['spec.podMetadata.labels.app', 'spec.podMetadata.labels.role']);
});

test('an optional ACL that is missing is left out', async () => {
  const { container, ignored } = await rendered({
    aclFromSecret: { name: 'auth', key: 'absent', optional: true },
  });
  expect(container.volumeMounts).toBeUndefined();
  expect(ignored).toEqual([]);
});

test('one custom probe script brings default scripts for the other two', async () => {
  const { objects } = await rendered({ customLivenessProbeConfigMap: { name: 'probes' } });
  const configMaps = objects.filter(({ kind }) => kind === 'ConfigMap');
  expect(configMaps.map(({ metadata }) => metadata.name)).toEqual([
    'cache-readiness-probe',
    'cache-startup-probe',
  ]);
});

const { authentication } = everything;

test.each([
  ['spec.serviceSpec.nodePort', { serviceSpec: { nodePort: 30000 } }],
  ['spec.pdb', { replicas: 1, pdb: { minAvailable: 1 } }],
  ['spec.tlsSecretRef.namespace', { authentication, tlsSecretRef: { name: 'tls', namespace: 'other' } }],
  ['spec.authentication.clientCaCertSecret', { authentication }],
  ['spec.labels.team', { labels: { team: 'a' }, podMetadata: { labels: { team: 'b' } } }],
  [
    'spec.snapshot.enableOnMasterOnly',
    { snapshot: { enableOnMasterOnly: true, persistentVolumeClaimSpec: claim } },
  ],
  [
    'spec.snapshot.persistentVolumeClaimSpec',
    { snapshot: { dir: 's3://bucket', persistentVolumeClaimSpec: claim } },
  ],
  ['spec.args[0]', { args: ['--dir=/data'], snapshot: { persistentVolumeClaimSpec: claim } }],
  ['spec.image', { image: 'unused', additionalContainers: [{ name: 'dragonfly', image: 'own' }] }],
  ['spec.replica', { replica: 3 }],
  ['spec.cron', { cron: '0 * * * *' }],
])('%s is named where it has no effect', async (path, spec) => {
  expect((await rendered(spec)).ignored).toEqual([path]);
});

test.each([
  [/spec\.pdb.*not both/, { replicas: 2, pdb: { minAvailable: 1, maxUnavailable: 1 } }],
  [
    /spec\.snapshot.*not both/,
    { snapshot: { persistentVolumeClaimSpec: claim, existingPersistentVolumeClaimName: 'mine' } },
  ],
  [/spec\.snapshot\.cron.*nowhere/, { snapshot: { cron: '0 * * * *' } }],
  [/spec\.snapshot\.cron.*five fields/, { snapshot: { cron: '@daily', dir: '/data' } }],
  [/spec\.tlsSecretRef.*passwordFromSecret/, { tlsSecretRef: { name: 'tls' } }],
  [/spec\.memcachedPort.*11211/, { memcachedPort: 9999 }],
  [/spec\.replicas.*100/, { replicas: 101 }],
])('a resource is rejected with %s', async (message, spec) => {
  await expect(rendered(spec)).rejects.toThrow(message);
});

import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { operatorFor, renderOffline } from '../../src/engine/render/offline.ts';
import { nifi } from '../../src/operators/nifi/index.ts';
import { loadProperties } from './stand-in/config.ts';
import { etl, listeners, nodes, ref, secure, storage } from './support.ts';

async function render(spec: object, others: any[] = [], ids = [0]) {
  const cluster = etl(ids, spec);
  const { objects, notices } = await renderOffline(operatorFor(nifi, cluster)!, cluster, others);
  const find = (name: string): any =>
    objects.find(({ kind, metadata }) => `${kind}/${metadata.name}` === name);
  const file = (name: string, id = 0) =>
    Buffer.from(find(`Secret/etl-config-${id}`).data[name], 'base64').toString();
  const properties = (id = 0) => Object.fromEntries(loadProperties(file('nifi.properties', id)));
  return { find, file, properties, notices, pod: find('Pod/etl-0-node') };
}

const text = (kind: string, value: string) => ({
  ...ref(kind, 'extra', 'v1'),
  [kind === 'Secret' ? 'stringData' : 'data']: { p: value },
});
const extra = { name: 'extra', data: 'p' };
const withListeners = (...more: object[]) => ({
  listenersConfig: { internalListeners: listeners('http', ...more) },
});

test('a node’s properties win over the cluster’s, a Secret’s over inline ones, and those over a ConfigMap’s', async () => {
  const { properties, notices } = await render(
    {
      readOnlyConfig: {
        nifiProperties: {
          overrideSecretConfig: extra,
          overrideConfigs: 'b=inline\nc=inline',
          overrideConfigMap: extra,
        },
      },
      nodes: [
        { ...nodes(0)[0], readOnlyConfig: { nifiProperties: { overrideConfigs: 'a=node' } } },
        ...nodes(1),
      ],
    },
    [text('Secret', 'a=secret\nb=secret'), text('ConfigMap', 'c=map\nd=map')],
  );
  expect(properties(0)).toMatchObject({ a: 'node', b: 'secret', c: 'inline', d: 'map' });
  expect(properties(1).a).toBe('secret');
  expect(notices.map(({ message }) => message)).toEqual([
    'its b is overridden by overrideSecretConfig',
    'its c is overridden by overrideConfigs',
  ]);
});

test.each([
  [{ service: { headlessEnabled: true } }, 'etl-0-node.etl-headless.default.svc.cluster.local'],
  [{ service: { headlessEnabled: false } }, 'etl-0-node.etl-all-node.default.svc.cluster.local'],
  [
    {
      service: { serviceTemplate: 'n-%s' },
      listenersConfig: {
        ...withListeners().listenersConfig,
        useExternalDNS: true,
        clusterDomain: 'example.org',
      },
    },
    'etl-0-node.n-etl.example.org',
  ],
])('keeps NiFiKop’s host names (%#)', async (spec, host) => {
  expect((await render(spec)).properties()).toMatchObject({
    'nifi.web.http.host': host,
    'nifi.cluster.node.address': host,
  });
});

test('writes the load-balance port where NiFi reads it', async () => {
  const { properties } = await render(
    withListeners({ name: 'lb', type: 'load-balance', containerPort: 7000 }),
  );
  expect(properties()['nifi.cluster.load.balance.port']).toBe('7000');
});

test('a node’s own config wins over its group’s, lists are joined, and a sidecar keeps its security context', async () => {
  const { pod, notices } = await render({
    sidecarConfigs: [{ name: 'side', image: 'x', securityContext: { runAsUser: 7 } }],
    nodeConfigGroups: { main: { fsGroup: 1, runAsUser: 2, tolerations: [{ key: 'a' }] } },
    nodes: [
      {
        ...nodes(0)[0],
        nodeConfig: { runAsUser: 3, tolerations: [{ key: 'b' }] },
        readOnlyConfig: { additionalSharedEnvs: [{ name: 'A', value: '1' }] },
      },
      ...nodes(1),
      { id: 2 },
    ],
  });
  expect(pod.spec).toMatchObject({
    securityContext: { fsGroup: 1, runAsUser: 3 },
    tolerations: [{ key: 'b' }, { key: 'a' }],
  });
  expect(pod.spec.containers[1]).toMatchObject({ securityContext: { runAsUser: 7 }, env: [{ name: 'A' }] });
  expect(notices).toEqual([]);
});

test.each([
  ['1', 4],
  ['50%', 3],
  ['9', 1],
])('a budget of %s leaves %d of 5 nodes', async (budget, minAvailable) => {
  const { find } = await render({ disruptionBudget: { create: true, budget } }, [], [0, 1, 2, 3, 4]);
  expect(find('PodDisruptionBudget/etl-pdb').spec.minAvailable).toBe(minAvailable);
});

test('an external Service leads to the listeners that it names', async () => {
  const spec = {
    type: 'LoadBalancer',
    portConfigs: [{ port: 80, internalListenerName: 'web', nodePort: 30080 }],
  };
  const { find } = await render({
    externalServices: [{ name: 'out', serviceAnnotations: { a: 'b' }, spec }],
  });
  expect(find('Service/out')).toMatchObject({
    metadata: { annotations: { a: 'b' } },
    spec: {
      type: 'LoadBalancer',
      sessionAffinity: 'ClientIP',
      ports: [{ port: 80, targetPort: 8080, nodePort: 30080 }],
    },
  });
});

test('text stays text in XML, and an authorizer template gets the founding nodes', async () => {
  const { file, properties } = await render(
    {
      ...secure,
      nodeUserIdentityTemplate: 'n-%d',
      ldapConfiguration: { enabled: true, searchFilter: '(&(uid={0}))', managerPassword: '</property>' },
      readOnlyConfig: { authorizerConfig: { replaceTemplateConfigMap: extra } },
    },
    [text('ConfigMap', '{{ .ControllerUser }}{{ range .NodeList }} {{ . }}{{ end }}')],
    [0, 4],
  );
  expect(file('login-identity-providers.xml')).toContain('>(&amp;(uid={0}))<');
  expect(file('login-identity-providers.xml')).toContain('>&lt;/property&gt;<');
  expect(properties()['nifi.security.user.login.identity.provider']).toBe('ldap-provider');
  expect(file('authorizers.xml')).toBe('etl-controller n-0 n-4');
});

test('a user renders beside a cluster whose file names no namespace', async () => {
  const user = { ...ref('NifiUser', 'cy'), spec: { clusterRef: { name: 'etl' } } };
  await expect(renderOffline(operatorFor(nifi, user)!, user, [etl([0], secure)])).resolves.toBeDefined();
});

test('the start script copies the files, and passes on a password whatever it holds', async () => {
  const home = mkdtempSync(join(tmpdir(), 'nifi-'));
  onTestFinished(() => rmSync(home, { recursive: true }));
  for (const folder of ['bin', 'conf', 'tmp']) mkdirSync(join(home, folder));
  writeFileSync(join(home, 'tmp/nifi.properties'), 'a=1');
  writeFileSync(join(home, 'bin/nifi.sh'), '#!/bin/sh\nprintf "[%s]" "$@"', { mode: 0o755 });
  const [shell, ...args] = (await render({})).pod.spec.containers[0].command;
  const login = { SINGLE_USER_CREDENTIALS_USERNAME: 'a b', SINGLE_USER_CREDENTIALS_PASSWORD: '* $(c);' };
  const output = execFileSync(shell, args, {
    stdio: ['ignore', 'pipe', 'pipe'],
    env: { PATH: process.env.PATH, NIFI_HOME: home, ...login },
  });
  expect(String(output)).toBe('[set-single-user-credentials][a b][* $(c);][run]');
  expect(readFileSync(join(home, 'conf/nifi.properties'), 'utf8')).toBe('a=1');
});

test.each<[string, object]>([
  ['spec.nodes[0].nodeConfigGroup: there is no group mian', { nodes: [{ id: 0, nodeConfigGroup: 'mian' }] }],
  ['spec.nodes[1].id: another node', { nodes: nodes(1, 1) }],
  ['spec.nodes: Too big', { nodes: nodes(...Array(501).keys()) }],
  ['spec.clusterImage: is required', { clusterImage: undefined }],
  ['spec.zkAddress: is required', { zkAddress: undefined }],
  ['spec.clusterManager: NiFi 1.28.1 needs ZooKeeper', { clusterManager: 'kubernetes' }],
  ['needs one of type http', { listenersConfig: undefined }],
  ['needs one of type cluster', { listenersConfig: { internalListeners: listeners('http').slice(0, 1) } }],
  ['has the port 8080/TCP too', withListeners({ name: 'again', containerPort: 8080 })],
  [
    'names no listener',
    {
      externalServices: [{ name: 'out', spec: { portConfigs: [{ port: 1, internalListenerName: 'wbe' }] } }],
    },
  ],
  ['budget: must be a whole number', { disruptionBudget: { create: true, budget: 'half' } }],
  ['needs a %d', { ...secure, nodeUserIdentityTemplate: 'node' }],
  ['tlsSecretName: is required', { listenersConfig: { ...secure.listenersConfig, sslSecrets: {} } }],
  ['cannot manage an external NiFi', { type: 'external' }],
])('refuses with "%s"', async (message, spec) => {
  await expect(render(spec)).rejects.toThrow(message);
});

test.each<[string, object]>([
  ['spec.initContainerImage', { initContainerImage: 'bash' }],
  ['spec.managedAdminUsers', { managedAdminUsers: [{ name: 'ada' }] }],
  ['spec.ldapConfiguration', { ldapConfiguration: { enabled: true, url: 'ldap://a' } }],
  [
    'spec.nodeConfigGroups.spare',
    { nodeConfigGroups: { main: {}, spare: { storageConfigs: [storage('a', '/a')] } } },
  ],
  ['spec.nodes[0].labels.nodeId', { nodes: [{ ...nodes(0)[0], labels: { nodeId: '9' } }] }],
  [
    'spec.nodes[0].readOnlyConfig.maximumTimerDrivenThreadCount',
    { nodes: [{ ...nodes(0)[0], readOnlyConfig: { maximumTimerDrivenThreadCount: 2 } }] },
  ],
  [
    'spec.listenersConfig.sslSecrets.pkiBackend',
    { listenersConfig: { ...secure.listenersConfig, sslSecrets: { create: true, pkiBackend: 'vault' } } },
  ],
  [
    'spec.listenersConfig.internalListeners[2].type',
    {
      clusterImage: 'apache/nifi:2.5.0',
      ...withListeners({ name: 'm', type: 'prometheus', containerPort: 9092 }),
    },
  ],
])('says that %s has no effect', async (path, spec) => {
  expect((await render(spec)).notices.map((notice) => notice.path)).toEqual([path]);
});

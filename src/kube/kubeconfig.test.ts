import { readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import { folderOf } from '../../test/cli/scratch.ts';
import { loadConnection } from './kubeconfig.ts';
import { proxyFromEnvironment } from './kubeconfig-proxy.ts';

function kubeconfig(user: object, cluster: object = {}, name = 'main') {
  return JSON.stringify({
    'current-context': name,
    contexts: [{ name, context: { cluster: 'c', user: 'u', namespace: name } }],
    clusters: [{ name: 'c', cluster: { server: 'https://127.0.0.1:1', ...cluster } }],
    users: [{ name: 'u', user }],
  });
}

function load(folder: string, flags = {}, files = ['config'], env = {}) {
  const KUBECONFIG = files.map((file) => join(folder, file)).join(delimiter);
  return loadConnection(flags, { env: { KUBECONFIG, ...env }, serviceAccount: folder });
}

test('of the files in KUBECONFIG, the first to define a name wins, and missing ones are skipped', async () => {
  const folder = folderOf({
    a: kubeconfig({ token: 'first' }, {}, 'one'),
    b: kubeconfig({ token: 'second' }, { server: 'https://127.0.0.1:2' }, 'two'),
  });
  expect(await load(folder, {}, ['gone', 'a', 'b'])).toMatchObject({ namespace: 'one' });
  const connection = await load(folder, { context: 'two' }, ['a', 'b']);
  expect(connection).toMatchObject({ namespace: 'two', server: 'https://127.0.0.1:1' });
  expect((await connection.credentials()).headers).toEqual({ authorization: 'Bearer first' });
  await expect(load(folder, { context: 'x' }, ['a', 'b'])).rejects.toThrow('one of: one, two');
  await expect(load(folder, { kubeconfig: join(folder, 'gone') })).rejects.toThrow('no such file');
  await expect(load(folder)).rejects.toThrow('no kubeconfig found');
});

test('paths are relative to the file that names them, and data goes before a path', async () => {
  const user = { 'client-certificate': 'cert', 'client-key': 'gone', 'client-key-data': btoa('KEY') };
  const cluster = { 'certificate-authority': '../ca', 'tls-server-name': 'api', server: 'localhost:1' };
  const folder = folderOf({ 'sub/config': kubeconfig(user, cluster), 'sub/cert': 'CERT', ca: 'CA' });
  const connection = await load(folder, {}, ['sub/config']);
  expect(connection.server).toBe('https://localhost:1');
  expect((await connection.credentials()).tls).toEqual({
    ca: 'CA',
    cert: 'CERT',
    key: 'KEY',
    servername: 'api',
    rejectUnauthorized: true,
  });
});

test('impersonates, and sends no token in the clear', async () => {
  const user = { token: 't', as: 'ann', 'as-groups': ['a', 'b'], 'as-user-extra': { 'x/y': ['1'] } };
  const folder = folderOf({ config: kubeconfig(user, { server: 'http://127.0.0.1:1' }) });
  expect((await (await load(folder, { as: 'bo' })).credentials()).headers).toEqual({
    'impersonate-user': 'bo',
    'impersonate-group': ['a', 'b'],
    'impersonate-extra-x%2Fy': ['1'],
  });
});

test('in a pod, uses the service account and follows its token', async () => {
  const folder = folderOf({ token: 'old\n', 'ca.crt': 'CA', namespace: 'ops' });
  const connection = await load(folder, {}, ['gone'], {
    KUBERNETES_SERVICE_HOST: '::1',
    KUBERNETES_SERVICE_PORT: '6443',
  });
  expect(connection).toMatchObject({ server: 'https://[::1]:6443', namespace: 'ops' });
  expect(await connection.credentials()).toMatchObject({ headers: { authorization: 'Bearer old' } });
  writeFileSync(join(folder, 'token'), 'new');
  expect(await connection.credentials()).toMatchObject({ headers: { authorization: 'Bearer new' } });
});

const apiVersion = 'client.authentication.k8s.io/v1';
const PLUGIN = `#!${process.execPath}
require('fs').writeFileSync(__dirname + '/info', process.env.KUBERNETES_EXEC_INFO);
const status = { token: process.argv[2] + process.pid, expirationTimestamp: process.env.EXPIRY };
console.log(JSON.stringify({ apiVersion: '${apiVersion}', kind: 'ExecCredential', status }));`;

async function withPlugin(exec: object) {
  const user = { exec: { apiVersion, command: './plugin', args: ['t'], interactiveMode: 'Never', ...exec } };
  const folder = folderOf({ plugin: PLUGIN, config: kubeconfig(user) });
  const credentials: (refused?: boolean) => Promise<any> = (await load(folder)).credentials;
  return { folder, token: async (refused?: boolean) => (await credentials(refused)).headers.authorization };
}

test('an exec plugin is told of the cluster, and its token is kept until it is refused', async () => {
  const { folder, token } = await withPlugin({ provideClusterInfo: true });
  const first = await token();
  expect(first).toMatch(/^Bearer t\d+$/);
  expect(await token()).toBe(first);
  expect(await token(true)).not.toBe(first);
  expect(JSON.parse(readFileSync(join(folder, 'info'), 'utf8'))).toEqual({
    apiVersion,
    kind: 'ExecCredential',
    spec: { interactive: false, cluster: { server: 'https://127.0.0.1:1' } },
  });
});

test('an exec plugin runs again once its token has expired', async () => {
  const { token } = await withPlugin({ env: [{ name: 'EXPIRY', value: '2001-01-01T00:00:00Z' }] });
  expect(await token()).not.toBe(await token());
});

test('a missing exec plugin is reported with its hint', async () => {
  const { token } = await withPlugin({ command: './gone', installHint: 'Ask ops.' });
  await expect(token()).rejects.toThrow('gone could not be started (ENOENT). Ask ops.');
});

test.each([
  ['https://api.example', '', true],
  ['https://api.example', 'example', false],
  ['https://api.example', 'other, .example', false],
  ['https://example', '.example', true],
  ['https://badexample', 'example', true],
  ['https://api.example:6443', 'api.example:443', true],
  ['https://api.example', 'api.example:443', false],
  ['https://192.0.2.7', '192.0.2.0/24', false],
  ['https://192.0.2.7', '192.0.2.8', true],
  ['https://[2001:db8::1]', '2001:db8::/32', false],
  ['https://api.example', '*', false],
  ['https://127.0.0.9', '', false],
  ['http://api.example', '', false],
])('%s with NO_PROXY=%s goes through HTTPS_PROXY: %s', (server, NO_PROXY, proxied) => {
  const proxy = proxyFromEnvironment(new URL(server), { https_proxy: 'proxy.example:3128', NO_PROXY });
  expect(proxy).toBe(proxied ? 'http://proxy.example:3128' : undefined);
});

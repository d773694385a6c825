import { existsSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { join } from 'node:path';
import type { Connection, Credentials } from './connection.ts';
import { type ExecCredential, runPlugin } from './kubeconfig-exec.ts';
import { type Cluster, type Kubeconfig, readKubeconfig, type User } from './kubeconfig-file.ts';
import { proxyFromEnvironment } from './kubeconfig-proxy.ts';
import { readText } from './manifest.ts';

/** kubectl's flags of the same names. */
export interface ConnectionFlags {
  kubeconfig?: string;
  context?: string;
  as?: string;
  asGroup?: string[];
}

/** Where the process runs. */
export interface Host {
  env: NodeJS.ProcessEnv;
  /** The folder in which the kubelet keeps the pod's token. */
  serviceAccount: string;
}

interface Choice {
  cluster: Cluster;
  user: User;
  namespace: string;
}

const THIS_HOST: Host = { env: process.env, serviceAccount: '/var/run/secrets/kubernetes.io/serviceaccount' };

/** Whether this process runs in a pod that has credentials. */
function isPod({ env, serviceAccount }: Host): boolean {
  return Boolean(env.KUBERNETES_SERVICE_HOST) && existsSync(join(serviceAccount, 'token'));
}

async function ofThisPod({ env, serviceAccount }: Host): Promise<Choice> {
  const host = env.KUBERNETES_SERVICE_HOST ?? '';
  return {
    cluster: {
      server: `https://${isIPv6(host) ? `[${host}]` : host}:${env.KUBERNETES_SERVICE_PORT ?? 443}`,
      'certificate-authority': join(serviceAccount, 'ca.crt'),
    },
    user: { tokenFile: join(serviceAccount, 'token') },
    namespace: env.POD_NAMESPACE || (await readText(join(serviceAccount, 'namespace'))).trim(),
  };
}

function ofContext(config: Kubeconfig, name: string | undefined): Choice {
  if (config.files.length === 0) throw new Error('no kubeconfig found; set KUBECONFIG or pass --kubeconfig');
  const where = config.files.join(', ');
  const context = config.contexts.get(name ?? '');
  if (!context) {
    const known = [...config.contexts.keys()].join(', ');
    const problem = name ? `there is no context "${name}"` : 'current-context is not set';
    throw new Error(
      `${where}: ${problem}; ${known ? `pass --context with one of: ${known}` : 'it has none'}`,
    );
  }
  const cluster = config.clusters.get(context.cluster ?? '');
  if (!cluster?.server) throw new Error(`${where}: no server is set for cluster "${context.cluster}"`);
  return {
    cluster,
    user: config.users.get(context.user ?? '') ?? {},
    namespace: context.namespace || 'default',
  };
}

async function pem(data: string | undefined, file: string | undefined): Promise<string | undefined> {
  if (data) return Buffer.from(data, 'base64').toString();
  return file ? readText(file) : undefined;
}

function serverOf({ cluster, user }: Choice): URL {
  const { server = '' } = cluster;
  const secure = Object.keys({ ...cluster, ...user }).some((key) => /certificate|insecure/.test(key));
  const url = server.includes('://') ? server : `${secure ? 'https' : 'http'}://${server}`;
  if (!URL.canParse(url)) throw new Error(`the kubeconfig's server "${server}" is not a URL`);
  return new URL(url);
}

function impersonation(user: User): Credentials['headers'] {
  const extras = Object.entries(user['as-user-extra'] ?? {});
  const headers = [
    ['impersonate-user', user.as],
    ['impersonate-uid', user['as-uid']],
    ['impersonate-group', user['as-groups']],
    ...extras.map(([key, values]) => [`impersonate-extra-${encodeURIComponent(key)}`, values]),
  ];
  return Object.fromEntries(headers.filter(([, value]) => value?.length));
}

async function storedAuthorization(user: User): Promise<string | undefined> {
  const { token, tokenFile, username, password = '', 'auth-provider': provider } = user;
  if (tokenFile && (!token || existsSync(tokenFile))) return `Bearer ${(await readText(tokenFile)).trim()}`;
  if (token) return `Bearer ${token}`;
  if (username) return `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;
  if (!provider) return undefined;
  if (provider.config?.['id-token']) return `Bearer ${provider.config['id-token']}`;
  throw new Error(`the auth-provider "${provider.name}" has no id-token; use an exec plugin instead`);
}

/** Reads files anew on each call, so that rotated tokens and certificates take effect. */
function credentialsOf({ cluster, user }: Choice, server: URL, { env }: Host): Connection['credentials'] {
  let issued: ExecCredential | undefined;
  return async (refused?: boolean) => {
    const headers = impersonation(user);
    // As with kubectl, credentials never travel in the clear.
    if (server.protocol !== 'https:') return { headers, tls: {} };
    const ca = await pem(cluster['certificate-authority-data'], cluster['certificate-authority']);
    let cert = await pem(user['client-certificate-data'], user['client-certificate']);
    let key = await pem(user['client-key-data'], user['client-key']);
    let authorization = await storedAuthorization(user);
    if (user.exec && !authorization && !cert) {
      const expired = Date.parse(issued?.expirationTimestamp ?? '') <= Date.now();
      if (!issued || expired || refused) issued = await runPlugin(user.exec, cluster, ca, env);
      authorization = issued.token && `Bearer ${issued.token}`;
      cert = issued.clientCertificateData;
      key = issued.clientKeyData;
    }
    const servername = cluster['tls-server-name'];
    return {
      headers: { ...headers, ...(authorization && { authorization }) },
      tls: {
        ca,
        cert,
        key,
        ...(servername && { servername }),
        rejectUnauthorized: cluster['insecure-skip-tls-verify'] !== true,
      },
    };
  };
}

/** Finds the API server as kubectl does: from the kubeconfig, or else from the pod that we run in. */
export async function loadConnection(
  flags: ConnectionFlags = {},
  host: Host = THIS_HOST,
): Promise<Connection & { inCluster: boolean }> {
  const config = await readKubeconfig(flags.kubeconfig, host.env);
  const name = flags.context || config.current;
  const inCluster = !name && isPod(host);
  const choice = inCluster ? await ofThisPod(host) : ofContext(config, name);
  if (flags.as) choice.user.as = flags.as;
  if (flags.asGroup?.length) choice.user['as-groups'] = flags.asGroup;
  const server = serverOf(choice);
  return {
    server: server.href.replace(/\/$/, ''),
    namespace: choice.namespace,
    inCluster,
    proxyUrl: choice.cluster['proxy-url'] || proxyFromEnvironment(server, host.env),
    credentials: credentialsOf(choice, server, host),
  };
}

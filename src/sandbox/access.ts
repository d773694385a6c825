import { writeFileSync } from 'node:fs';

import type { Connection } from '../kube/connection.ts';

/** All that it takes to use a running control plane. It is plain data, so it can go to another process. */
export interface Access {
  server: string;
  /** The API server's certificate and its issuer's. */
  ca: string;
  /** An administrator's. */
  token: string;
  /** Holds the logs, the audit log and the keys. */
  folder: string;
}

export interface Identity {
  namespace?: string;
  /** Acts as this user, with only the rights that RBAC gives it. */
  user?: string;
}

export function connectionTo({ server, ca, token }: Access, identity: Identity = {}): Connection {
  const { namespace = 'default', user } = identity;
  const headers = { authorization: `Bearer ${token}`, ...(user && { 'impersonate-user': user }) };
  return { server, namespace, credentials: async () => ({ headers, tls: { ca } }) };
}

export function writeKubeconfig(
  path: string,
  { server, ca, token }: Access,
  identity: Identity = {},
): string {
  const name = 'keelson-sandbox';
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': name,
    clusters: [{ name, cluster: { server, 'certificate-authority-data': btoa(ca) } }],
    users: [{ name, user: { token, as: identity.user } }],
    contexts: [{ name, context: { cluster: name, user: name, namespace: identity.namespace } }],
  };
  writeFileSync(path, JSON.stringify(config, undefined, 2), { mode: 0o600 });
  return path;
}

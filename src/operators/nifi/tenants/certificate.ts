import { randomBytes } from 'node:crypto';
import {
  certificate,
  type Inputs,
  javaKeyStores,
  type KubeObject,
  kinds,
  type Resource,
  shortCommonName,
} from '../../../index.ts';
import { isOrange } from '../names.ts';
import { authorityOf } from '../render/authority.ts';
import type { Cluster } from '../schema/cluster.ts';
import type { UserSpec } from '../schema/tenants.ts';

/** It stays the same through renewals, so that NiFi can load a new certificate with no restart. */
function passwordOf(secretName: string, inputs: Inputs): string {
  const inUse = inputs.secret({ name: secretName, optional: true })?.text('password');
  const make = (): Record<string, string> => ({ password: inUse || randomBytes(18).toString('base64url') });
  return inputs.generated({ name: `${secretName}-password` }, { make }).text('password') ?? '';
}

/** As NiFiKop asked for it. Any difference would have cert-manager issue anew, and every node restart. */
function certManagerSpec(
  user: Resource<UserSpec>,
  cluster: Cluster,
  secretName: string,
): Record<string, unknown> {
  const { name, namespace } = user.metadata;
  const passwordSecretRef = { name: secretName, key: 'password' };
  return {
    duration: undefined,
    uris: [`spiffe://${cluster.metadata.name}/ns/${namespace}/nifiuser/${name}`],
    usages: ['client auth', 'server auth'],
    privateKey: { encoding: 'PKCS8', ...(!isOrange(user) && { algorithm: 'RSA', size: 4096 }) },
    keystores: user.spec.includeJKS ? { jks: { create: true, passwordSecretRef } } : undefined,
  };
}

export function userCertificate(
  user: Resource<UserSpec>,
  cluster: Cluster,
  inputs: Inputs,
): { objects: KubeObject[]; waitingFor?: string } {
  const { name, namespace } = user.metadata;
  const { dnsNames, includeJKS } = user.spec;
  const authority = authorityOf(cluster, inputs);
  const clusterWide = 'issuer' in authority && authority.issuer.kind?.endsWith('ClusterIssuer');
  if (namespace !== cluster.metadata.namespace && !clusterWide) {
    inputs.reject(
      'spec.createCert',
      'the cluster’s CA signs only in its own namespace; move this user, or set false',
    );
  }
  if (shortCommonName(name) !== name) {
    inputs.reject('spec.createCert', 'a common name has at most 64 bytes; give this resource a shorter name');
  }
  const secretName = user.spec.secretName || name;
  const password = includeJKS ? passwordOf(secretName, inputs) : undefined;
  const { objects, waitingFor } = certificate(inputs, {
    name,
    secretName,
    ownSecretName: secretName,
    commonName: name,
    dnsNames,
    authority,
    labels: {},
    spec: {
      ...certManagerSpec(user, cluster, secretName),
      ...('issuerName' in authority && { issuerRef: { name: authority.issuerName, kind: 'Issuer' } }),
    },
    extraFiles: password
      ? { version: password, make: async (pem) => ({ ...javaKeyStores(pem, password), password }) }
      : undefined,
  });
  const filledByUs = inputs
    .live(kinds.Secret)
    .some((each) => each.metadata.name === secretName && each.type === 'kubernetes.io/tls');
  if (!password || objects.length === 0 || filledByUs) return { objects, waitingFor };
  // cert-manager reads the password from the Secret, and adds the rest.
  const seed = { apiVersion: 'v1', kind: 'Secret', metadata: { name: secretName }, stringData: { password } };
  return { objects: [seed, ...objects], waitingFor };
}

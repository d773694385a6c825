import {
  type Authority,
  authorityGenerator,
  certManager,
  type Inputs,
  type KubeObject,
  shortCommonName,
} from '../../../index.ts';
import type { Cluster } from '../schema/cluster.ts';

const TLS_SECRET = 'kubernetes.io/tls';

const ownSecret = ({ metadata }: Cluster): string => `${metadata.name}-ca`;

/** Who signs the certificates of a cluster's users. */
export function authorityOf(cluster: Cluster, inputs: Inputs): Exclude<Authority, { generate: string }> {
  const { name } = cluster.metadata;
  const { create, issuerRef } = cluster.spec.listenersConfig.sslSecrets ?? {};
  if (create && issuerRef) return { issuer: { ...issuerRef } };
  // Running nodes trust the CA that cert-manager made for NiFiKop, so that one stays.
  const inherited = create && inputs.secret({ name: `${name}-ca-certificate`, optional: true });
  return { secret: inherited ? `${name}-ca-certificate` : ownSecret(cluster), issuerName: `${name}-issuer` };
}

/** The user's CA, under the keys that signers expect. */
function providedAuthority(cluster: Cluster, inputs: Inputs): KubeObject {
  const field = 'spec.listenersConfig.sslSecrets.tlsSecretName';
  const name =
    cluster.spec.listenersConfig.sslSecrets?.tlsSecretName ||
    inputs.reject(field, 'is required: name the Secret with your CA, or set create to true');
  const secret = inputs.secret({ name, keys: ['caCert', 'caKey'], field });
  const [cert = '', key = ''] = [secret?.text('caCert'), secret?.text('caKey')];
  return {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: ownSecret(cluster) },
    type: TLS_SECRET,
    stringData: { 'tls.crt': cert, 'tls.key': key, 'ca.crt': cert },
  };
}

function issuer(name: string, spec: object): KubeObject {
  const { apiVersion, kind } = certManager.Issuer;
  return { apiVersion, kind, metadata: { name }, spec };
}

/** Brings about the signer that `authorityOf` names. */
export function authorityFor(cluster: Cluster, inputs: Inputs): KubeObject[] {
  const tls = cluster.spec.listenersConfig.sslSecrets;
  if (!tls) return [];
  if (tls.pkiBackend === 'vault') {
    inputs.ignore([tls, 'pkiBackend'], 'to sign with Vault, name a cert-manager Vault issuer in issuerRef');
  }
  if (tls.clusterScoped && !tls.issuerRef) {
    inputs.ignore(
      [tls, 'clusterScoped'],
      'the CA stays in this namespace; name a ClusterIssuer in issuerRef',
    );
  }
  if (tls.create) inputs.ignore([tls, 'tlsSecretName'], 'names your own CA, for when create is false');
  else inputs.ignore([tls, 'issuerRef'], 'is used only when create is true');

  const authority = authorityOf(cluster, inputs);
  const served = inputs.serves(certManager.Issuer);
  if ('issuer' in authority) {
    if (served !== false) return [];
    inputs.reject(
      [tls, 'issuerRef'],
      'needs cert-manager; install it, or remove the field to get a generated CA',
    );
  }
  const { secret: name, issuerName } = authority;
  const issuers = [issuer(issuerName, { ca: { secretName: name } })];
  // cert-manager renews the inherited CA with this one.
  if (name !== ownSecret(cluster))
    issuers.push(issuer(`${cluster.metadata.name}-self-signer`, { selfSigned: {} }));
  else if (tls.create)
    inputs.generated({ name, type: TLS_SECRET }, authorityGenerator(shortCommonName(name)));
  return [...(tls.create ? [] : [providedAuthority(cluster, inputs)]), ...(served ? issuers : [])];
}

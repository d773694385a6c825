import { element, toXml, type XmlElement } from '../../../index.ts';
import { controllerOf, hasTenants } from '../names.ts';
import type { Cluster, ClusterSpec } from '../schema/cluster.ts';
import { zkRoot } from '../wiring.ts';

/** Each founding node's identity, by its id. */
export type Founders = Record<string, string>;

/** One of NiFi's pluggable parts. `path` is its class, below org.apache.nifi. */
function provider(
  tag: string,
  name: string,
  path: string,
  properties: Record<string, string | undefined> = {},
): XmlElement {
  return element(tag, [
    element(tag.endsWith('-provider') ? 'id' : 'identifier', name),
    element('class', `org.apache.nifi.${path}`),
    ...Object.entries(properties).map(([key, value]) => element('property', value ?? '', { name: key })),
  ]);
}

/** Both cluster providers are listed, so that NiFi can migrate its state from one to the other. */
export function stateManagement(cluster: Cluster): string {
  const [local, shared] = ['local-provider', 'cluster-provider'];
  return toXml(
    element('stateManagement', [
      provider(local, local, 'controller.state.providers.local.WriteAheadLocalStateProvider', {
        Directory: '../data/state/local',
        'Always Sync': 'false',
        Partitions: '16',
        'Checkpoint Interval': '2 mins',
      }),
      provider(shared, 'zk-provider', 'controller.state.providers.zookeeper.ZooKeeperStateProvider', {
        'Connect String': cluster.spec.zkAddress,
        'Root Node': zkRoot(cluster),
        'Session Timeout': '10 seconds',
        'Access Control': 'Open',
      }),
      provider(shared, 'kubernetes-provider', 'kubernetes.state.provider.KubernetesConfigMapStateProvider', {
        'ConfigMap Name Prefix': cluster.metadata.name,
      }),
    ]),
  );
}

function ldapProvider(ldap: ClusterSpec['ldapConfiguration']): XmlElement {
  return provider('provider', 'ldap-provider', 'ldap.LdapProvider', {
    Url: ldap.url,
    'Authentication Strategy': ldap.authenticationStrategy || 'START_TLS',
    'Manager DN': ldap.managerDn,
    'Manager Password': ldap.managerPassword,
    'User Search Base': ldap.searchBase,
    'User Search Filter': ldap.searchFilter,
    'Identity Strategy': ldap.identityStrategy || 'USE_DN',
    'Referral Strategy': ldap.referralStrategy || 'FOLLOW',
    'TLS - Keystore': ldap.tlsKeystore,
    'TLS - Keystore Password': ldap.tlsKeystorePassword,
    'TLS - Keystore Type': ldap.tlsKeystoreType,
    'TLS - Truststore': ldap.tlsTruststore,
    'TLS - Truststore Password': ldap.tlsTruststorePassword,
    'TLS - Truststore Type': ldap.tlsTruststoreType,
    'TLS - Client Auth': ldap.clientAuth,
    'TLS - Protocol': ldap.protocol,
    'TLS - Shutdown Gracefully': ldap.shutdownGracefully,
    'Connect Timeout': '10 secs',
    'Read Timeout': '10 secs',
    'Authentication Expiration': '12 hours',
  });
}

export function loginProviders({ spec }: Cluster): string {
  const secure = !!spec.listenersConfig.sslSecrets;
  const single = 'authentication.single.user.SingleUserLoginIdentityProvider';
  return toXml(
    element('loginIdentityProviders', [
      secure && spec.ldapConfiguration.enabled && ldapProvider(spec.ldapConfiguration),
      secure &&
        spec.singleUserConfiguration.enabled &&
        provider('provider', 'single-user-provider', single, { Username: '', Password: '' }),
    ]),
  );
}

/** With `founders`, a node that has no users yet starts with them and the operator. Others copy the cluster's. */
export function authorizers(cluster: Cluster, founders: Founders | undefined): string {
  if (!hasTenants(cluster)) {
    const path = 'authorization.single.user.SingleUserAuthorizer';
    return toXml(element('authorizers', [provider('authorizer', 'single-user-authorizer', path)]));
  }
  const admin = founders && controllerOf(cluster).identity;
  const numbered = (prefix: string): Founders =>
    Object.fromEntries(Object.entries(founders ?? {}).map(([id, identity]) => [`${prefix} ${id}`, identity]));
  const [users, policies] = ['file-user-group-provider', 'file-access-policy-provider'];
  return toXml(
    element('authorizers', [
      provider('userGroupProvider', users, 'authorization.FileUserGroupProvider', {
        'Users File': '../data/users.xml',
        ...(admin && { 'Initial User Identity admin': admin }),
        ...numbered('Initial User Identity'),
      }),
      provider('accessPolicyProvider', policies, 'authorization.FileAccessPolicyProvider', {
        'User Group Provider': users,
        'Authorizations File': '../data/authorizations.xml',
        ...(admin && { 'Initial Admin Identity': admin }),
        ...numbered('Node Identity'),
      }),
      provider('authorizer', 'managed-authorizer', 'authorization.StandardManagedAuthorizer', {
        'Access Policy Provider': policies,
      }),
    ]),
  );
}

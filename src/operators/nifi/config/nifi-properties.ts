import { hasTenants, hostNames, KEY_STORES, nodeName } from '../names.ts';
import type { Ports } from '../render/listeners.ts';
import type { Node } from '../render/node.ts';
import type { Cluster } from '../schema/cluster.ts';
import { wiringOf, zkRoot } from '../wiring.ts';
import { literalProperties, type Properties } from './properties.ts';

type Values = Parameters<typeof literalProperties>[0];

export function reloadsCertificate(node: Node): boolean {
  return !!node.setting(({ nifiProperties }) => nifiProperties.tlsAutoReload.enabled);
}

function addresses(cluster: Cluster, node: Node, ports: Ports): Values {
  const { port, tls, domain } = wiringOf(cluster);
  const host = `${nodeName(cluster.metadata.name, node.id)}.${domain}`;
  const scheme = tls ? 'https' : 'http';
  const proxies = node.setting(({ nifiProperties: { webProxyHosts } }) =>
    webProxyHosts.length > 0 ? webProxyHosts : undefined,
  );
  const own = hostNames(cluster, node.id).map((name) => `${name}:${port}`);
  return {
    [`nifi.web.${scheme}.host`]: host,
    [`nifi.web.${scheme}.port`]: port,
    'nifi.web.proxy.host': [...own, ...(proxies ?? [])].join(','),
    'nifi.remote.input.host': host,
    'nifi.remote.input.secure': tls,
    'nifi.remote.input.socket.port': ports.get('s2s'),
    'nifi.cluster.is.node': node.clustered,
    'nifi.cluster.node.address': host,
    'nifi.cluster.node.protocol.port': ports.get('cluster'),
    'nifi.cluster.protocol.is.secure': tls,
    'nifi.cluster.load.balance.host': host,
    'nifi.cluster.load.balance.port': ports.get('load-balance'),
  };
}

function election(cluster: Cluster): Values {
  if (cluster.spec.clusterManager === 'kubernetes') {
    return {
      'nifi.cluster.leader.election.implementation': 'KubernetesLeaderElectionManager',
      'nifi.cluster.leader.election.kubernetes.lease.prefix': cluster.metadata.name,
      'nifi.state.management.provider.cluster': 'kubernetes-provider',
    };
  }
  return {
    'nifi.cluster.leader.election.implementation': 'CuratorLeaderElectionManager',
    'nifi.state.management.provider.cluster': 'zk-provider',
    'nifi.zookeeper.connect.string': cluster.spec.zkAddress,
    'nifi.zookeeper.root.node': zkRoot(cluster),
  };
}

function security(cluster: Cluster, node: Node, password: string): Values {
  const { ldapConfiguration: ldap, singleUserConfiguration: single } = cluster.spec;
  const login = ldap.enabled ? 'ldap-provider' : single.enabled ? 'single-user-provider' : undefined;
  const authorizer = hasTenants(cluster)
    ? (node.setting(({ nifiProperties }) => nifiProperties.authorizer) ?? 'managed-authorizer')
    : 'single-user-authorizer';
  return {
    'nifi.security.keystore': `${KEY_STORES}/server/keystore.jks`,
    'nifi.security.keystoreType': 'JKS',
    'nifi.security.keystorePasswd': password,
    'nifi.security.keyPasswd': password,
    'nifi.security.truststore': `${KEY_STORES}/server/truststore.jks`,
    'nifi.security.truststoreType': 'JKS',
    'nifi.security.truststorePasswd': password,
    'nifi.security.user.authorizer': authorizer,
    'nifi.security.user.login.identity.provider': login,
    // Makes CN=x the user x. NiFi tries mappings in the order of their names, so the user's come first.
    'nifi.security.identity.mapping.pattern.zz': '^CN=([^,]+)$',
    'nifi.security.identity.mapping.value.zz': '$1',
    ...(reloadsCertificate(node) && {
      'nifi.security.autoreload.enabled': true,
      'nifi.security.autoreload.interval':
        node.setting(({ nifiProperties }) => nifiProperties.tlsAutoReload.interval) ?? '10 secs',
    }),
  };
}

/** The part of nifi.properties that follows from the spec. It names no other node, so growing restarts none. */
export function derivedProperties(cluster: Cluster, node: Node, ports: Ports, password?: string): Properties {
  return literalProperties({
    ...addresses(cluster, node, ports),
    ...election(cluster),
    ...(password !== undefined && security(cluster, node, password)),
    'nifi.security.needClientAuth': node.setting(({ nifiProperties }) => nifiProperties.needClientAuth),
    'nifi.provenance.repository.max.storage.size': node.get('provenanceStorage') ?? '8 GB',
  });
}

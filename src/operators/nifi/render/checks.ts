import type { Inputs, Kind, Resource } from '../../../index.ts';
import { userProperties } from '../config/files.ts';
import { controllerOf, hasTenants, isOrange, KONPYUTAIKA, nifiKind, ORANGE } from '../names.ts';
import type { Cluster } from '../schema/cluster.ts';
import type { Node } from './node.ts';

/** NiFiKop's kinds that nothing runs once it is gone. */
export function unsupportedKinds(group: string): Kind<Resource>[] {
  const newer = group === ORANGE ? [] : ['NifiResource', 'NifiNodeGroupAutoscaler'];
  return ['NifiDataflow', 'NifiParameterContext', 'NifiRegistryClient', ...newer].map((kind) =>
    nifiKind(group, kind, newer.includes(kind) ? 'v1alpha1' : 'v1'),
  );
}

function warnOfUnsupported(cluster: Cluster, inputs: Inputs): void {
  for (const kind of unsupportedKinds(isOrange(cluster) ? ORANGE : KONPYUTAIKA)) {
    for (const { metadata, spec } of inputs.list(kind)) {
      if ((spec as { clusterRef?: { name?: string } })?.clusterRef?.name !== cluster.metadata.name) continue;
      inputs.warn(
        `${kind.kind}/${metadata.name} will not be run: what it made stays in NiFi, but no change to it applies`,
      );
    }
  }
}

function checkElection({ spec }: Cluster, nodes: Node[], inputs: Inputs): void {
  for (const node of nodes.filter(({ clustered }) => clustered)) {
    if (spec.clusterManager === 'kubernetes' && node.version?.major === 1) {
      inputs.reject(
        'spec.clusterManager',
        `NiFi ${node.version.text} needs ZooKeeper; use zookeeper, or NiFi 2`,
      );
    }
    if (spec.clusterManager === 'kubernetes' || spec.zkAddress) continue;
    if (!userProperties(inputs, node, 'nifiProperties').get('nifi.zookeeper.connect.string')) {
      inputs.reject('spec.zkAddress', 'is required; with NiFi 2, clusterManager kubernetes does without it');
    }
  }
}

function checkIdentities(cluster: Cluster, inputs: Inputs): void {
  const { spec } = cluster;
  if (!spec.listenersConfig.sslSecrets) {
    for (const login of [spec.ldapConfiguration, spec.singleUserConfiguration]) {
      if (login.enabled) inputs.ignore([login], 'NiFi asks for no login without listenersConfig.sslSecrets');
    }
    return;
  }
  if (spec.nodeUserIdentityTemplate && !spec.nodeUserIdentityTemplate.includes('%d')) {
    inputs.reject('spec.nodeUserIdentityTemplate', 'needs a %d, where each node’s id goes');
  }
  const { identity } = controllerOf(cluster);
  const first = hasTenants(cluster) ? inputs.remember('controller', () => identity) : identity;
  if (identity !== first) {
    const field = spec.controllerUserIdentity ? 'controllerUserIdentity' : 'nifiControllerTemplate';
    inputs.reject(
      `spec.${field}`,
      `NiFi knows the operator as ${first} and would refuse ${identity}; change it back`,
    );
  }
}

/** Refuses what NiFi could not run, and says what has no effect. */
export function check(cluster: Cluster, nodes: Node[], inputs: Inputs): void {
  checkElection(cluster, nodes, inputs);
  checkIdentities(cluster, inputs);
  warnOfUnsupported(cluster, inputs);
  inputs.ignore(
    'spec.initContainerImage',
    'there is no built-in init container: NiFi waits for ZooKeeper itself',
  );
}

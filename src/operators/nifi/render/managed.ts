import { type Inputs, type KubeObject, kinds } from '../../../index.ts';
import {
  controllerOf,
  hasTenants,
  hostNames,
  idOf,
  kindBeside,
  nodeCertificateName,
  nodeIdentity,
} from '../names.ts';
import type { Cluster, ClusterSpec } from '../schema/cluster.ts';
import type { AccessPolicy } from '../schema/tenants.ts';

const READ = ['read'] as const;
const WRITE = ['write'] as const;
const BOTH = ['read', 'write'] as const;

function global(actions: readonly AccessPolicy['action'][], ...resources: string[]): AccessPolicy[] {
  return resources.flatMap((resource) => actions.map((action) => ({ type: 'global', action, resource })));
}

function onRoot(...grant: Parameters<typeof global>): AccessPolicy[] {
  return global(...grant).map((policy) => ({
    ...policy,
    type: 'component',
    componentType: 'process-groups',
  }));
}

const ADMINISTRATION = ['/flow', '/controller', '/restricted-components', '/policies', '/tenants'];
const EVERYTHING = [
  ...ADMINISTRATION,
  '/parameter-contexts',
  '/provenance',
  '/site-to-site',
  '/proxy',
  '/counters',
];

const GROUP_POLICIES = {
  admins: [
    ...global(BOTH, ...EVERYTHING),
    ...global(READ, '/system'),
    ...onRoot(BOTH, '/', '/data'),
    ...onRoot(WRITE, '/operation'),
    ...onRoot(READ, '/provenance-data'),
  ],
  readers: [
    ...global(READ, ...EVERYTHING, '/system'),
    ...onRoot(READ, '/', '/data', '/operation', '/provenance-data'),
  ],
  nodes: [...global(READ, '/proxy'), ...onRoot(BOTH, '/data', '/provenance-data')],
};

/** The ids in the spec, and those of nodes that have yet to leave, which need their certificates until then. */
function presentIds(cluster: Cluster, inputs: Inputs): number[] {
  const running = inputs.live(kinds.Pod).map((pod) => idOf(pod.metadata.labels));
  const ids = new Set([...cluster.spec.nodes.map(({ id }) => id), ...running.filter(Number.isInteger)]);
  return [...ids].sort((a, b) => a - b);
}

/** The NifiUsers and NifiUserGroups that a TLS cluster needs, under the names that users refer to them by. */
export function managedTenants(cluster: Cluster, inputs: Inputs): KubeObject[] {
  const { name, namespace } = cluster.metadata;
  const withPolicies = hasTenants(cluster);
  if (!withPolicies) {
    const reason = 'NiFi keeps users only with sslSecrets, and without the single-user authorizer';
    for (const field of ['managedAdminUsers', 'managedReaderUsers']) inputs.ignore(`spec.${field}`, reason);
  }
  if (!cluster.spec.listenersConfig.sslSecrets) return [];

  const tenant = (kind: string, tenantName: string, spec: object, policies?: AccessPolicy[]): KubeObject => ({
    apiVersion: kindBeside(cluster, kind).apiVersion,
    kind,
    metadata: { name: tenantName, labels: { nifi_issuer: `${name}-issuer` } },
    spec: { clusterRef: { name, namespace }, accessPolicies: withPolicies ? policies : undefined, ...spec },
  });
  const { identity, secretName } = controllerOf(cluster);
  const controllerSpec = { secretName, dnsNames: [identity], includeJKS: true };
  const controller = tenant('NifiUser', identity, controllerSpec, global(BOTH, ...ADMINISTRATION));
  const nodes = presentIds(cluster, inputs).map((id) => {
    const spec = {
      secretName: nodeCertificateName(cluster, id),
      dnsNames: hostNames(cluster, id),
      includeJKS: true,
    };
    return tenant('NifiUser', nodeIdentity(cluster, id), spec, global(BOTH, '/proxy'));
  });
  if (!withPolicies) return [controller, ...nodes];

  const people = (users: ClusterSpec['managedAdminUsers']): KubeObject[] =>
    users.map((user) =>
      tenant('NifiUser', `${name}.${user.name}`, { identity: user.identity || user.name, createCert: false }),
    );
  const group = (role: keyof typeof GROUP_POLICIES, users: KubeObject[]): KubeObject => {
    const usersRef = users.map(({ metadata }) => ({ name: metadata.name }));
    return tenant('NifiUserGroup', `${name}.managed-${role}`, { usersRef }, GROUP_POLICIES[role]);
  };
  const [admins, readers] = [people(cluster.spec.managedAdminUsers), people(cluster.spec.managedReaderUsers)];
  const users = new Map(
    [controller, ...nodes, ...admins, ...readers].map((user) => [JSON.stringify(user), user]),
  );
  return [
    ...users.values(),
    group('admins', [...admins, controller]),
    group('readers', readers),
    group('nodes', nodes),
  ];
}

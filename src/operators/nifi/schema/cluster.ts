import { core, intOrString, type Resource, z } from '../../../index.ts';
import { ldapConfiguration, readOnlyConfig, singleUserConfiguration } from './config.ts';
import { flag, labelsAndAnnotations, list, section, text } from './fields.ts';
import { externalService, listenersConfig, service } from './network.ts';
import { node, nodeConfig } from './node.ts';

const MAX_NODES = 500;
const EXTERNAL_ONLY = 'For type external, which is refused.';

const managedUser = z.object({
  name: z.string().min(1).describe('Names its NifiUser, after the cluster’s name and a dot.'),
  identity: text('Who it is to NiFi; the name by default.'),
});

export const clusterSpec = z.object({
  nodes: z.array(node).max(MAX_NODES).describe('One pod each. A node that is taken out hands over its data.'),
  nodeConfigGroups: z.record(z.string(), nodeConfig).default({}).describe('Settings that nodes share.'),
  clusterImage: text('The NiFi image. Its tag tells the version.'),
  clusterManager: z
    .enum(['zookeeper', 'kubernetes'])
    .default('zookeeper')
    .describe('What holds elections and shared state. kubernetes needs NiFi 2.'),
  zkAddress: text('ZooKeeper’s connect string.'),
  zkPath: text('The cluster’s root node in ZooKeeper; / by default.'),
  readOnlyConfig,
  listenersConfig,
  service,
  externalServices: list('Further Services in front of all nodes.', externalService),
  pod: section('For every pod.', {
    ...labelsAndAnnotations,
    hostAliases: list('Entries for /etc/hosts.', core('HostAlias')),
    readinessProbe: core('Probe').optional().describe('In place of a TCP check of the web port.'),
    livenessProbe: core('Probe').optional().describe('In place of a TCP check of the web port.'),
    terminationGracePeriodSeconds: z.int().min(0).default(120).describe('How long NiFi may take to stop.'),
  }),
  initContainers: list('They run before NiFi, in order.', core('Container')),
  initContainerImage: text('Has no effect: there is no built-in init container.'),
  sidecarConfigs: list('They run beside NiFi.', core('Container')),
  oneNifiNodePerNode: flag('Requires a machine for each node, which is otherwise only preferred.'),
  topologySpreadConstraints: list('For every pod.', core('TopologySpreadConstraint')),
  propagateLabels: flag('Copies this resource’s labels to its objects.'),
  disruptionBudget: section('A PodDisruptionBudget.', {
    create: flag('Turns it on.'),
    budget: intOrString.optional().describe('How many nodes may be down, or a percentage; 1 by default.'),
  }),
  nifiClusterTaskSpec: section('Limits on scaling steps.', {
    retryDurationMinutes: z
      .int()
      .min(0)
      .optional()
      .describe('After this long, an offload is reported as stalled, and goes on; 5 by default.'),
  }),
  managedAdminUsers: list('Users who may do everything. Needs TLS.', managedUser),
  managedReaderUsers: list('Users who may see everything. Needs TLS.', managedUser),
  nodeUserIdentityTemplate: text('Each node’s identity, with %d for its id; its host name by default.'),
  controllerUserIdentity: text('The operator’s identity. It cannot change.'),
  nifiControllerTemplate: text('The same, with %s for the cluster’s name; %s-controller by default.'),
  ldapConfiguration,
  singleUserConfiguration,
  type: z.enum(['internal', 'external']).optional().describe('external is refused.'),
  clientType: text(EXTERNAL_ONLY),
  nodeURITemplate: text(EXTERNAL_ONLY),
  nifiURI: text(EXTERNAL_ONLY),
  rootProcessGroupId: text(EXTERNAL_ONLY),
  proxyUrl: text(EXTERNAL_ONLY),
  secretRef: section(EXTERNAL_ONLY, { name: text(EXTERNAL_ONLY), namespace: text(EXTERNAL_ONLY) }),
});

export type ClusterSpec = z.infer<typeof clusterSpec>;
export type Cluster = Resource<ClusterSpec>;

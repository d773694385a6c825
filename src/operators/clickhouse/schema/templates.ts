import { core, z } from '../../../index.ts';
import { host } from './clusters.ts';
import { choice, count, list, section, text } from './values.ts';

const name = z.string().describe('What the rest of the spec calls it.');
const metadata = core('ObjectMeta').optional().describe('Labels and annotations, which may hold macros.');

export const storageManagement = {
  provisioner: choice(['StatefulSet', 'Operator'], 'Who creates the claim; the StatefulSet by default.'),
  reclaimPolicy: choice(['Retain', 'Delete'], 'Whether the claim outlives its host; Retain by default.'),
};

const podDistribution = list('Rules for placing hosts on nodes.', {
  type: choice(
    [
      'Unspecified',
      'ClickHouseAntiAffinity',
      'ShardAntiAffinity',
      'ReplicaAntiAffinity',
      'AnotherNamespaceAntiAffinity',
      'AnotherClickHouseInstallationAntiAffinity',
      'AnotherClusterAntiAffinity',
      'MaxNumberPerNode',
      'NamespaceAffinity',
      'ClickHouseInstallationAffinity',
      'ClusterAffinity',
      'ShardAffinity',
      'ReplicaAffinity',
      'PreviousTailAffinity',
      'CircularReplication',
    ],
    'The rule.',
  ),
  scope: choice(
    ['Unspecified', 'Shard', 'Replica', 'Cluster', 'ClickHouseInstallation', 'Namespace'],
    'Among which hosts an anti-affinity holds.',
  ),
  number: count('For MaxNumberPerNode.'),
  topologyKey: text('The node label that tells places apart; kubernetes.io/hostname by default.'),
});

export const templates = section('Named parts that defaults, clusters, shards and hosts refer to.', {
  hostTemplates: list('Ports.', {
    name,
    portDistribution: list('How ports differ between hosts.', {
      type: choice(['Unspecified', 'ClusterScopeIndex'], "ClusterScopeIndex adds the host's position."),
    }),
    spec: section('Used where the host itself says nothing.', host),
  }),
  podTemplates: list('Pods.', {
    name,
    generateName: text('The name of the StatefulSet, with macros.'),
    zone: section('Keeps the pod on some nodes.', {
      key: text('A node label; topology.kubernetes.io/zone by default.'),
      values: z.array(z.string()).optional().describe('The values that it may have.'),
    }),
    distribution: choice(['Unspecified', 'OnePerHost'], 'OnePerHost means ClickHouseAntiAffinity.'),
    podDistribution,
    metadata,
    spec: core('PodSpec').optional().describe('The server is the container "clickhouse", or the first.'),
  }),
  volumeClaimTemplates: list('Claims. A host gets those that its containers mount by name.', {
    name,
    ...storageManagement,
    metadata,
    spec: core('PersistentVolumeClaimSpec').optional().describe('Its size may grow later.'),
  }),
  serviceTemplates: list('Services.', {
    name,
    generateName: text('The name of the Service, with macros.'),
    metadata,
    spec: core('ServiceSpec').optional().describe('The selector is added.'),
  }),
});

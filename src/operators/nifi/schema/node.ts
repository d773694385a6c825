import { core, stringMap, z } from '../../../index.ts';
import { readOnlyConfig } from './config.ts';
import { flag, labelsAndAnnotations, list, section, text } from './fields.ts';

const storageConfig = z.object({
  name: z.string().min(1).describe('Names the volume, and identifies its claim on each node.'),
  mountPath: z.string().startsWith('/').describe('Where NiFi sees it.'),
  pvcSpec: core('PersistentVolumeClaimSpec').describe('The claim’s spec.'),
  metadata: section('For the claim.', labelsAndAnnotations),
  reclaimPolicy: z
    .enum(['Retain', 'Delete'])
    .optional()
    .describe('With Delete, the claim goes with its node. It is kept by default.'),
});

export const nodeConfig = z.object({
  image: text('In place of clusterImage.'),
  imagePullPolicy: text('For the NiFi container.'),
  imagePullSecrets: list('For the pod.', core('LocalObjectReference')),
  isNode: flag('False runs NiFi on its own, outside the cluster.'),
  provenanceStorage: text('The most that the provenance repository may hold; 8 GB by default.'),
  storageConfigs: list('Volumes with a claim for each node.', storageConfig),
  externalVolumeConfigs: list(
    'Other volumes, each with its mount and its source in one object.',
    core('VolumeMount', 'Volume'),
  ),
  resourcesRequirements: core('ResourceRequirements').optional().describe('One CPU and 1Gi by default.'),
  serviceAccountName: text('With clusterManager kubernetes, it needs access to Leases and ConfigMaps.'),
  runAsUser: z.int().min(1).optional().describe('1000 by default.'),
  fsGroup: z.int().min(0).optional().describe('1000 by default.'),
  seccompProfile: core('SeccompProfile').optional().describe('RuntimeDefault by default.'),
  securityContext: core('SecurityContext')
    .optional()
    .describe('For each container that has none of its own.'),
  nodeSelector: stringMap.optional().describe('For the pod.'),
  tolerations: list('For the pod.', core('Toleration')),
  nodeAffinity: core('NodeAffinity').optional().describe('For the pod.'),
  podAffinity: core('PodAffinity').optional().describe('For the pod.'),
  podAntiAffinity: core('PodAntiAffinity').optional().describe('In place of oneNifiNodePerNode’s.'),
  priorityClassName: text('For the pod.'),
  hostAliases: list('They win over pod.hostAliases for the same IP.', core('HostAlias')),
  podMetadata: section('For the pod.', labelsAndAnnotations),
  nifiAnnotations: stringMap.optional().describe('The older form of podMetadata.annotations.'),
});

export const node = z.object({
  id: z.int().min(0).describe('Any number that no other node has. It names the node and its claims.'),
  nodeConfigGroup: text('A key of nodeConfigGroups.'),
  nodeConfig: nodeConfig.optional().describe('Wins over the group. Lists are joined.'),
  readOnlyConfig,
  labels: stringMap.optional().describe('For the pod.'),
});

export type NodeConfig = z.infer<typeof nodeConfig>;
export type NodeSpec = z.infer<typeof node>;

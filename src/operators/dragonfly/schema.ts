import { core, intOrString, secretKeyRef, stringMap, z } from '../../index.ts';

const MAX_REPLICAS = 100;

function metadata(target: string): z.ZodType<ExtraMetadata> {
  return z.object({
    labels: stringMap.optional().describe(`Labels for ${target}.`),
    annotations: stringMap.optional().describe(`Annotations for ${target}.`),
  });
}

export interface ExtraMetadata {
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
}

const probeScript = z.object({
  name: z.string().optional().describe('The ConfigMap, in the same namespace.'),
});

const snapshot = z.object({
  dir: z
    .string()
    .optional()
    .describe('A path, or a bucket such as `s3://backups/cache`. The default is `/dragonfly/snapshots`.'),
  cron: z.string().optional().describe('When to save, as a five-field cron expression.'),
  enableOnMasterOnly: z.boolean().optional().describe('Runs the schedule on the master alone.'),
  persistentVolumeClaimSpec: core('PersistentVolumeClaimSpec')
    .optional()
    .describe('Gives each pod a claim of its own for snapshots.'),
  existingPersistentVolumeClaimName: z
    .string()
    .optional()
    .describe('One claim of yours that every pod mounts. Only the master saves to it.'),
});

const serviceSpec = z.object({
  type: z
    .enum(['ClusterIP', 'NodePort', 'LoadBalancer'])
    .optional()
    .describe('How the Service is exposed. The default is `ClusterIP`.'),
  name: z.string().optional().describe("The Service's name. The default is the resource's."),
  nodePort: z.int().min(0).max(65535).optional().describe('The node port for Redis clients.'),
  labels: stringMap.optional().describe('Labels for the Service.'),
  annotations: stringMap.optional().describe('Annotations for the Service.'),
});

export const spec = z.object({
  replicas: z
    .int()
    .min(0)
    .max(MAX_REPLICAS)
    .default(0)
    .describe('The number of pods, the master included. Failover needs at least 2.'),
  image: z.string().optional().describe('The Dragonfly image. An adopted instance keeps the one it runs.'),
  imagePullPolicy: z
    .enum(['Always', 'IfNotPresent', 'Never'])
    .default('Always')
    .describe('When to pull the Dragonfly image.'),
  imagePullSecrets: z.array(core('LocalObjectReference')).optional().describe('Registry credentials.'),
  args: z.array(z.string()).optional().describe('More flags for Dragonfly.'),
  env: z.array(core('EnvVar')).optional().describe('Environment variables for Dragonfly.'),
  resources: core('ResourceRequirements').optional().describe('CPU and memory for Dragonfly.'),
  memcachedPort: z.int().min(0).max(65535).optional().describe('Also serves Memcached clients on this port.'),

  containerSecurityContext: core('SecurityContext').optional().describe('For the Dragonfly container.'),
  podSecurityContext: core('PodSecurityContext')
    .optional()
    .describe('For the pods, in place of the default `fsGroup: 999`.'),
  skipFSGroup: z.boolean().optional().describe('Leaves out the default `fsGroup`, as OpenShift needs.'),
  serviceAccountName: z.string().optional().describe('The account that the pods run as.'),
  priorityClassName: z.string().optional().describe("The pods' priority class."),
  affinity: core('Affinity').optional().describe('Which nodes and neighbours the pods seek or avoid.'),
  nodeSelector: stringMap.optional().describe('Labels that a node must have to run the pods.'),
  tolerations: z.array(core('Toleration')).optional().describe('Taints that the pods tolerate.'),
  topologySpreadConstraints: z
    .array(core('TopologySpreadConstraint'))
    .optional()
    .describe('How the pods spread over zones and nodes.'),
  initContainers: z.array(core('Container')).optional().describe('Containers that run before Dragonfly.'),
  additionalContainers: z
    .array(core('Container'))
    .optional()
    .describe('Sidecars. One named `dragonfly` replaces the generated container whole.'),
  additionalVolumes: z
    .array(core('Volume'))
    .optional()
    .describe('More volumes. Each replaces a generated volume of the same name.'),

  labels: stringMap.optional().describe('An older spelling of `podMetadata.labels`, which wins.'),
  annotations: stringMap.optional().describe('An older spelling of `podMetadata.annotations`, which wins.'),
  podMetadata: metadata('the pods').optional().describe('Metadata for the pods.'),
  ownedObjectsMetadata: metadata('the generated objects')
    .optional()
    .describe('Metadata for every generated object but pods and snapshot claims.'),

  authentication: z
    .object({
      passwordFromSecret: secretKeyRef.optional().describe('The password that clients must give.'),
      clientCaCertSecret: secretKeyRef.optional().describe("The CA that must sign clients' certificates."),
    })
    .optional()
    .describe('How clients prove who they are.'),
  aclFromSecret: secretKeyRef.optional().describe('An ACL file that defines users.'),
  tlsSecretRef: z
    .object({
      name: z.string().describe('The Secret that holds `tls.crt` and `tls.key`.'),
      namespace: z.string().optional().describe("Can only be the resource's own namespace."),
    })
    .optional()
    .describe('Serves clients over TLS. Dragonfly then needs a password or a client CA.'),

  snapshot: snapshot.optional().describe('Where and when to save the data.'),
  tiering: z
    .object({
      persistentVolumeClaimSpec: core('PersistentVolumeClaimSpec')
        .optional()
        .describe("Gives each pod a claim for offloaded values, in place of the node's own disk."),
    })
    .optional()
    .describe('Offloads values from memory to disk.'),

  serviceSpec: serviceSpec.optional().describe('The Service, which always leads to the master.'),
  pdb: z
    .object({
      minAvailable: intOrString.optional().describe('How many pods must stay up.'),
      maxUnavailable: intOrString.optional().describe('How many pods may be down. The default is 1.'),
    })
    .optional()
    .describe('The disruption budget, with one of its two limits. A single pod has none.'),
  networkPolicyEnabled: z
    .boolean()
    .default(true)
    .describe('Closes the admin port, which has no password, to all but sibling pods and the operator.'),
  enableReplicationReadinessGate: z
    .boolean()
    .optional()
    .describe('Counts a replica as ready only once it has caught up, so that node drains wait for it.'),
  customLivenessProbeConfigMap: probeScript.optional().describe('Holds your own `liveness-check.sh`.'),
  customReadinessProbeConfigMap: probeScript.optional().describe('Holds your own `readiness-check.sh`.'),
  customStartupProbeConfigMap: probeScript.optional().describe('Holds your own `startup-check.sh`.'),
});

export type Spec = z.infer<typeof spec>;

import { core, port, stringMap, z } from '../../index.ts';

const MAX_REPLICAS = 10_000;
const replicas = z.int().min(0).max(MAX_REPLICAS);
const percentage = z.int().min(1).optional();
const flag = z.boolean().optional();
const text = z.string().optional();

const serviceAccount = z.object({
  name: text.describe('An existing ServiceAccount. By default the component gets one of its own.'),
  mountToken: flag.describe("Whether pods get the account's token. True by default."),
  skipPullSecretValidation: flag.describe("Do not check that the named account's first pull secret exists."),
});

const autoscaling = z.object({
  minReplicas: replicas.optional().describe('The fewest pods. 1 by default.'),
  maxReplicas: replicas.min(1).optional().describe('The most pods. Required, except under Knative.'),
  targetCPUUtilizationPercentage: percentage.describe('The CPU use to aim for, in percent of the request.'),
  targetMemoryUtilizationPercentage: percentage.describe('The memory use to aim for, likewise.'),
  metrics: z.array(core('MetricSpec')).optional().describe('Further metrics to scale on.'),
  behavior: core('HorizontalPodAutoscalerBehavior').optional().describe('How fast to scale up and down.'),
});

const probes = z.object({
  startup: core('Probe').optional().describe('Merged over a GET of /health/started.'),
  readiness: core('Probe').optional().describe('Merged over a GET of /health/ready.'),
  liveness: core('Probe').optional().describe('Merged over a GET of /health/live.'),
});

const affinity = z.object({
  nodeAffinity: core('NodeAffinity').optional().describe('The nodes that pods need or prefer.'),
  podAffinity: core('PodAffinity').optional().describe('The pods to run near.'),
  podAntiAffinity: core('PodAntiAffinity').optional().describe('The pods to keep away from.'),
  nodeAffinityLabels: stringMap
    .optional()
    .describe('Required node labels, each with comma-separated values.'),
  architecture: z.array(z.string()).max(100).optional().describe('Allowed CPU architectures, best first.'),
});

const topologySpreadConstraints = z.object({
  constraints: z
    .array(core('TopologySpreadConstraint'))
    .optional()
    .describe('Each replaces the default with the same topology key.'),
  disableOperatorDefaults: flag.describe('Do not spread pods over zones and nodes by default.'),
});

const storage = z.object({
  size: text.describe("The size of each pod's claim, such as 10Gi. It can be raised later."),
  className: text.describe("The StorageClass. By default the cluster's."),
  mountPath: text.describe('Where the application finds the volume.'),
  volumeClaimTemplate: core('PersistentVolumeClaim')
    .optional()
    .describe('A whole claim, in place of size and className.'),
});

const service = z.object({
  type: z.enum(['ClusterIP', 'NodePort', 'LoadBalancer']).optional().describe('ClusterIP by default.'),
  port: port.optional().describe("The Service's main port. 8080 by default."),
  targetPort: port.optional().describe('The port that the application listens on. By default the same.'),
  portName: text.describe("The main port's name. <number>-tcp by default."),
  nodePort: port.optional().describe('The node port of the main port, for the type NodePort.'),
  ports: z
    .array(core('ServicePort'))
    .optional()
    .describe('Further ports, which the NetworkPolicy opens too.'),
  annotations: stringMap.optional().describe('For the main Service.'),
  sessionAffinity: z
    .object({
      type: z.enum(['None', 'ClientIP']).optional().describe('None by default.'),
      config: core('SessionAffinityConfig').optional().describe('How long ClientIP affinity lasts.'),
    })
    .optional()
    .describe('Sends each client to the same pod.'),
  disableTopologyRouting: flag.describe("Do not prefer pods in the client's zone."),
  certificateSecretRef: text.describe('A Secret with your own certificate, in place of a managed one.'),
  certificate: z
    .object({ annotations: stringMap.optional().describe("For cert-manager's Certificate.") })
    .optional()
    .describe('Settings for the managed certificate.'),
  bindable: flag.describe('Publish how to connect, in the Secret <name>-expose-binding.'),
});

const route = z.object({
  host: text.describe('The public host name.'),
  path: text.describe('The path under which the application is served.'),
  pathType: z
    .enum(['Exact', 'Prefix', 'ImplementationSpecific'])
    .optional()
    .describe('How an Ingress matches the path. ImplementationSpecific by default.'),
  annotations: stringMap.optional().describe('For the Ingress or Route.'),
  certificateSecretRef: text.describe('A Secret with the certificate for the public host name.'),
  termination: z
    .enum(['edge', 'reencrypt', 'passthrough'])
    .optional()
    .describe('Where a Route ends TLS. reencrypt by default under manageTLS.'),
  insecureEdgeTerminationPolicy: z
    .enum(['None', 'Allow', 'Redirect'])
    .optional()
    .describe('What a Route with TLS does with plain HTTP.'),
});

const networkPolicy = z.object({
  disable: flag.describe('Create no NetworkPolicy.'),
  namespaceLabels: stringMap.optional().describe('The namespaces to admit; {} for all. This one by default.'),
  fromLabels: stringMap
    .optional()
    .describe('The pods to admit; {} for all. By default those of this application.'),
});

const monitoring = z.object({
  labels: stringMap.optional().describe('For the ServiceMonitor, so that a Prometheus selects it.'),
  endpoints: z
    .array(z.record(z.string(), z.unknown()))
    .optional()
    .describe('ServiceMonitor endpoints. Each scrapes the main port unless it names another.'),
});

export const componentSpec = z.object({
  applicationImage: z.string().min(1).describe('The container image, or on OpenShift an image stream tag.'),
  applicationName: text.describe(
    'The label app.kubernetes.io/part-of. Parts of one application may connect.',
  ),
  applicationVersion: text.describe('The label app.kubernetes.io/version.'),
  pullPolicy: z.enum(['Always', 'IfNotPresent', 'Never']).optional().describe('IfNotPresent by default.'),
  pullSecret: text.describe('Secrets for pulling images, separated by commas.'),
  serviceAccountName: text.describe('Deprecated: use serviceAccount.name.'),
  serviceAccount: serviceAccount.optional().describe('The account that pods run as.'),
  createKnativeService: flag.describe('Run as a Knative Service.'),
  expose: flag.describe('Serve outside the cluster: by a Route on OpenShift, else by an Ingress.'),
  manageTLS: flag.describe('Mount a certificate that is kept renewed, and expect HTTPS. True by default.'),
  replicas: replicas
    .optional()
    .describe('The number of pods. When unset it starts at 1 and is left to others.'),
  autoscaling: autoscaling.optional().describe('Lets a HorizontalPodAutoscaler decide the number of pods.'),
  resources: core('ResourceRequirements').optional().describe("The application's requests and limits."),
  probes: probes.optional().describe('Health checks. Set one to {} for its MicroProfile Health default.'),
  deployment: z
    .object({
      updateStrategy: core('DeploymentStrategy').optional().describe('RollingUpdate by default.'),
      annotations: stringMap.optional().describe('For the Deployment and its pods.'),
    })
    .optional()
    .describe('Settings for the Deployment.'),
  statefulSet: z
    .object({
      updateStrategy: core('StatefulSetUpdateStrategy').optional().describe('RollingUpdate by default.'),
      annotations: stringMap.optional().describe('For the StatefulSet and its pods.'),
      storage: storage.optional().describe('A volume for each pod. It can be added, grown and removed.'),
    })
    .optional()
    .describe('Run as a StatefulSet. {} is enough.'),
  service: service.optional().describe('The Service in front of the pods.'),
  route: route.optional().describe('Settings for the Ingress or Route.'),
  networkPolicy: networkPolicy.optional().describe('Who may connect to the pods.'),
  monitoring: monitoring.optional().describe("Creates a ServiceMonitor for Prometheus' operator."),
  env: z.array(core('EnvVar')).optional().describe("The application's environment."),
  envFrom: z.array(core('EnvFromSource')).optional().describe('ConfigMaps and Secrets to add to it.'),
  volumes: z.array(core('Volume')).optional().describe("The pods' volumes."),
  volumeMounts: z.array(core('VolumeMount')).optional().describe("The application's mounts."),
  initContainers: z.array(core('Container')).optional().describe('Run before the application.'),
  sidecarContainers: z.array(core('Container')).optional().describe('Run beside the application.'),
  affinity: affinity.optional().describe('Where pods run. Any rule but architecture replaces the default.'),
  securityContext: core('SecurityContext')
    .optional()
    .describe('Merged over restricted defaults, key by key.'),
  topologySpreadConstraints: topologySpreadConstraints.optional().describe('How pods are spread.'),
  disableServiceLinks: flag.describe("Leave the namespace's Services out of the environment."),
  tolerations: z.array(core('Toleration')).optional().describe('The taints that pods tolerate.'),
  dns: z
    .object({
      policy: text.describe("The pods' dnsPolicy. ClusterFirst by default."),
      config: core('PodDNSConfig').optional().describe("The pods' dnsConfig."),
    })
    .optional()
    .describe('Name resolution in the pods.'),
  hostAliases: z.array(core('HostAlias')).optional().describe('Entries for /etc/hosts.'),
  priorityClassName: text.describe("The pods' PriorityClass."),
});

export type ComponentSpec = z.infer<typeof componentSpec>;

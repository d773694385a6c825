import type { V1PolicyRule } from '@kubernetes/client-node';
import type { KubeObject, Labels } from '../../kube/object.ts';
import { podLabels } from '../environment.ts';
import type { Product } from '../product.ts';

/** One installation. The chart builds the same objects, with template expressions for values. */
export interface Installation {
  product: Product;
  name: string;
  namespace: string;
}

/** The settings of the pods that the chart has values for, with their defaults. */
export const podDefaults = {
  replicas: 2,
  resources: { requests: { cpu: '100m', memory: '192Mi' }, limits: { memory: '512Mi' } },
  imagePullSecrets: [],
  podAnnotations: {},
  priorityClassName: '',
  nodeSelector: {},
  tolerations: [],
};

export type PodSettings = Record<keyof typeof podDefaults | 'image' | 'args', unknown>;

export const POD_PORT = 8080;
/** glibc keeps a pool for each of V8's threads, and hands back little of what they free. */
export const POD_ENV = { MALLOC_ARENA_MAX: '1' };
const RBAC = 'rbac.authorization.k8s.io';

export function objectOf(
  { product, name, namespace }: Pick<Installation, 'product' | 'name'> & { namespace?: string },
  apiVersion: string,
  kind: string,
  content: object = {},
): KubeObject {
  return { apiVersion, kind, metadata: { name, namespace, labels: podLabels(product) }, ...content };
}

/** Gives the operator these rules in one namespace, or else everywhere. */
export function grant(
  installation: Installation,
  name: string,
  rules: unknown,
  namespace?: string,
): KubeObject[] {
  const kind = namespace ? 'Role' : 'ClusterRole';
  const place = { ...installation, name, namespace };
  return [
    objectOf(place, `${RBAC}/v1`, kind, { rules }),
    objectOf(place, `${RBAC}/v1`, `${kind}Binding`, {
      roleRef: { apiGroup: RBAC, kind, name },
      subjects: [{ kind: 'ServiceAccount', name: installation.name, namespace: installation.namespace }],
    }),
  ];
}

/** What the process of one shard needs. `name` is that of its Deployment and its Lease. */
export function shardObjects(installation: Installation, name: string, settings: PodSettings): KubeObject[] {
  const { image, args, replicas, resources, podAnnotations, ...placement } = settings;
  const place = { ...installation, name };
  const labels: Labels = { ...podLabels(installation.product), 'app.kubernetes.io/component': name };
  const selector = { matchLabels: labels };
  const leases = { apiGroups: ['coordination.k8s.io'], resources: ['leases'] };
  const leaseRules: V1PolicyRule[] = [
    { ...leases, verbs: ['create'] },
    { ...leases, verbs: ['get', 'list', 'watch', 'update'], resourceNames: [name] },
  ];
  const container = {
    name: 'operator',
    image,
    args,
    env: Object.entries(POD_ENV).map(([name, value]) => ({ name, value })),
    ports: [{ name: 'metrics', containerPort: POD_PORT }],
    resources,
    readinessProbe: { httpGet: { path: '/readyz', port: 'metrics' }, periodSeconds: 5, timeoutSeconds: 5 },
    livenessProbe: { httpGet: { path: '/healthz', port: 'metrics' }, timeoutSeconds: 5, failureThreshold: 6 },
    securityContext: {
      allowPrivilegeEscalation: false,
      readOnlyRootFilesystem: true,
      capabilities: { drop: ['ALL'] },
    },
    terminationMessagePolicy: 'FallbackToLogsOnError',
  };
  const spread = { maxSkew: 1, topologyKey: 'kubernetes.io/hostname', whenUnsatisfiable: 'ScheduleAnyway' };
  const pod = {
    serviceAccountName: installation.name,
    securityContext: { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } },
    containers: [container],
    topologySpreadConstraints: [{ ...spread, labelSelector: selector }],
    ...placement,
  };
  const template = { metadata: { labels, annotations: podAnnotations }, spec: pod };
  return [
    ...grant(installation, `${name}-lease`, leaseRules, installation.namespace),
    objectOf(place, 'apps/v1', 'Deployment', { spec: { replicas, selector, template } }),
    objectOf(place, 'policy/v1', 'PodDisruptionBudget', {
      spec: { maxUnavailable: 1, unhealthyPodEvictionPolicy: 'AlwaysAllow', selector },
    }),
  ];
}

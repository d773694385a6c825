import type {
  V1DeploymentSpec,
  V1DeploymentStatus,
  V1PersistentVolumeClaimSpec,
  V1PersistentVolumeClaimStatus,
  V1PodSpec,
  V1PodStatus,
  V1ServiceSpec,
  V1ServiceStatus,
  V1StatefulSetSpec,
  V1StatefulSetStatus,
} from '@kubernetes/client-node';
import type { KubeObject } from './object.ts';

/** Where the API serves a kind. `T` is the type of its objects. */
export interface Kind<T extends KubeObject = KubeObject> {
  apiVersion: string;
  kind: string;
  plural: string;
  clusterScoped?: boolean;
  /** Never set; it carries `T`. */
  readonly type?: T;
}

interface Specified<Spec, Status> extends KubeObject {
  spec: Spec;
  status?: Status;
}

export type Pod = Specified<V1PodSpec, V1PodStatus>;
export type Service = Specified<V1ServiceSpec, V1ServiceStatus>;
export type Claim = Specified<V1PersistentVolumeClaimSpec, V1PersistentVolumeClaimStatus>;
export type StatefulSet = Specified<V1StatefulSetSpec, V1StatefulSetStatus>;
export type Deployment = Specified<V1DeploymentSpec, V1DeploymentStatus>;

/** A ConfigMap or a Secret, whose values are in base64. */
export interface DataObject extends KubeObject {
  data?: Record<string, string>;
}

export function defineKind<T extends KubeObject = KubeObject>(
  apiVersion: string,
  kind: string,
  plural: string,
): Kind<T> {
  return { apiVersion, kind, plural };
}

function clusterKind(apiVersion: string, kind: string, plural: string): Kind {
  return { apiVersion, kind, plural, clusterScoped: true };
}

export const kinds = {
  Pod: defineKind<Pod>('v1', 'Pod', 'pods'),
  Service: defineKind<Service>('v1', 'Service', 'services'),
  Claim: defineKind<Claim>('v1', 'PersistentVolumeClaim', 'persistentvolumeclaims'),
  ConfigMap: defineKind<DataObject>('v1', 'ConfigMap', 'configmaps'),
  Secret: defineKind<DataObject>('v1', 'Secret', 'secrets'),
  ServiceAccount: defineKind('v1', 'ServiceAccount', 'serviceaccounts'),
  Event: defineKind('v1', 'Event', 'events'),
  StatefulSet: defineKind<StatefulSet>('apps/v1', 'StatefulSet', 'statefulsets'),
  Deployment: defineKind<Deployment>('apps/v1', 'Deployment', 'deployments'),
  PodDisruptionBudget: defineKind('policy/v1', 'PodDisruptionBudget', 'poddisruptionbudgets'),
  NetworkPolicy: defineKind('networking.k8s.io/v1', 'NetworkPolicy', 'networkpolicies'),
  Ingress: defineKind('networking.k8s.io/v1', 'Ingress', 'ingresses'),
  HorizontalPodAutoscaler: defineKind(
    'autoscaling/v2',
    'HorizontalPodAutoscaler',
    'horizontalpodautoscalers',
  ),
  Lease: defineKind('coordination.k8s.io/v1', 'Lease', 'leases'),
  Namespace: clusterKind('v1', 'Namespace', 'namespaces'),
  Node: clusterKind('v1', 'Node', 'nodes'),
  PersistentVolume: clusterKind('v1', 'PersistentVolume', 'persistentvolumes'),
  StorageClass: clusterKind('storage.k8s.io/v1', 'StorageClass', 'storageclasses'),
  CustomResourceDefinition: clusterKind(
    'apiextensions.k8s.io/v1',
    'CustomResourceDefinition',
    'customresourcedefinitions',
  ),
} as const;

/** The API group of an `apiVersion`, which is empty for the core group. */
export function groupOf(apiVersion: string): string {
  return apiVersion.slice(0, Math.max(apiVersion.indexOf('/'), 0));
}

/** Identifies a kind across its versions: a Knative Service is not a core Service. */
export function kindId({ apiVersion, kind }: { apiVersion: string; kind: string }): string {
  return apiVersion === 'v1' ? kind : `${kind}.${groupOf(apiVersion)}`;
}

export function isKind<T extends KubeObject>(object: KubeObject, kind: Kind<T>): object is T {
  return object.kind === kind.kind && groupOf(object.apiVersion) === groupOf(kind.apiVersion);
}

/** Identifies an object within its namespace. */
export function objectId(kind: { apiVersion: string; kind: string }, name: string): string {
  return `${kindId(kind)}/${name}`;
}

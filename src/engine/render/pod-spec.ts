import type { V1PodSpec, V1PodTemplateSpec } from '@kubernetes/client-node';
import { type Deployment, isKind, kinds, type Pod, type StatefulSet } from '../../kube/kinds.ts';
import type { Metadata } from '../../kube/object.ts';

export type WorkloadObject = StatefulSet | Deployment | Pod;

export interface Template {
  metadata?: Pick<Metadata, 'labels' | 'annotations'>;
  spec?: V1PodSpec;
}

/** A bare pod is its own template. */
export function templateOf(object: WorkloadObject): Template {
  return isKind(object, kinds.Pod) ? object : (object.spec.template satisfies V1PodTemplateSpec);
}

/** The claims that a pod mounts, by name. */
export function claimNames(spec: V1PodSpec | undefined): string[] {
  return (spec?.volumes ?? []).flatMap((volume) => volume.persistentVolumeClaim?.claimName ?? []);
}

function ids(kind: string, names: (string | undefined)[]): string[] {
  return names.flatMap((name) => (name ? `${kind}/${name}` : []));
}

/** The ConfigMaps and Secrets that a pod mounts, as object ids. */
export function mountedBy(spec: V1PodSpec | undefined): string[] {
  const volumes = spec?.volumes ?? [];
  const projections = volumes.flatMap((volume) => volume.projected?.sources ?? []);
  return [
    ...ids(
      'ConfigMap',
      [...volumes, ...projections].map((source) => source.configMap?.name),
    ),
    ...ids(
      'Secret',
      volumes.map((volume) => volume.secret?.secretName),
    ),
    ...ids(
      'Secret',
      projections.map((source) => source.secret?.name),
    ),
  ];
}

/** Every object without which a pod cannot start, as object ids. */
export function neededBy(spec: V1PodSpec | undefined): string[] {
  const containers = [...(spec?.initContainers ?? []), ...(spec?.containers ?? [])];
  const values = containers.flatMap(({ env = [] }) => env.map((variable) => variable.valueFrom));
  const sources = containers.flatMap(({ envFrom = [] }) => envFrom);
  return [
    ...mountedBy(spec),
    ...ids(
      'ConfigMap',
      values.map((from) => from?.configMapKeyRef?.name),
    ),
    ...ids(
      'ConfigMap',
      sources.map((from) => from.configMapRef?.name),
    ),
    ...ids(
      'Secret',
      values.map((from) => from?.secretKeyRef?.name),
    ),
    ...ids(
      'Secret',
      sources.map((from) => from.secretRef?.name),
    ),
    ...ids('ServiceAccount', [spec?.serviceAccountName]),
  ];
}

/** A workload whose pod template has these labels and annotations beneath its own. */
export function withPodMetadata<T extends WorkloadObject>(object: T, beneath: Template['metadata']): T {
  if (!beneath) return object;
  const { metadata } = templateOf(object);
  const merged = {
    ...metadata,
    labels: { ...beneath.labels, ...metadata?.labels },
    annotations: { ...beneath.annotations, ...metadata?.annotations },
  };
  if (isKind(object, kinds.Pod)) return { ...object, metadata: merged };
  const spec = object.spec as StatefulSet['spec'];
  return { ...object, spec: { ...spec, template: { ...spec.template, metadata: merged } } };
}

import type * as k8s from '@kubernetes/client-node';
import { z } from 'zod';
import { isRecord } from '../../kube/object.ts';

/** Kubernetes' own types that a spec can embed. */
export interface CoreTypes {
  Affinity: k8s.V1Affinity;
  Container: k8s.V1Container;
  DeploymentStrategy: k8s.V1DeploymentStrategy;
  EnvFromSource: k8s.V1EnvFromSource;
  EnvVar: k8s.V1EnvVar;
  HorizontalPodAutoscalerBehavior: k8s.V2HorizontalPodAutoscalerBehavior;
  HostAlias: k8s.V1HostAlias;
  LabelSelector: k8s.V1LabelSelector;
  LocalObjectReference: k8s.V1LocalObjectReference;
  MetricSpec: k8s.V2MetricSpec;
  NodeAffinity: k8s.V1NodeAffinity;
  ObjectMeta: k8s.V1ObjectMeta;
  PersistentVolumeClaim: k8s.V1PersistentVolumeClaim;
  PersistentVolumeClaimSpec: k8s.V1PersistentVolumeClaimSpec;
  PodAffinity: k8s.V1PodAffinity;
  PodAntiAffinity: k8s.V1PodAntiAffinity;
  PodDNSConfig: k8s.V1PodDNSConfig;
  PodSecurityContext: k8s.V1PodSecurityContext;
  PodSpec: k8s.V1PodSpec;
  PodTemplateSpec: k8s.V1PodTemplateSpec;
  Probe: k8s.V1Probe;
  ResourceRequirements: k8s.V1ResourceRequirements;
  SeccompProfile: k8s.V1SeccompProfile;
  SecurityContext: k8s.V1SecurityContext;
  ServicePort: k8s.V1ServicePort;
  ServiceSpec: k8s.V1ServiceSpec;
  SessionAffinityConfig: k8s.V1SessionAffinityConfig;
  StatefulSetUpdateStrategy: k8s.V1StatefulSetUpdateStrategy;
  Toleration: k8s.V1Toleration;
  TopologySpreadConstraint: k8s.V1TopologySpreadConstraint;
  Volume: k8s.V1Volume;
  VolumeMount: k8s.V1VolumeMount;
}

/**
 * One of Kubernetes' own types, or an object with the keys of several. The engine checks the keys and
 * the types of their values; the API server checks the rest when it is applied.
 */
export function core<Name extends keyof CoreTypes>(...names: [Name, ...Name[]]): z.ZodType<Every<Name>> {
  return z.custom<Every<Name>>(isRecord, 'Invalid input: expected object').meta({ coreTypes: names });
}

type Every<Name extends keyof CoreTypes> = (
  Name extends unknown
    ? (type: CoreTypes[Name]) => void
    : never
) extends (type: infer All) => void
  ? All
  : never;

export const stringMap: z.ZodType<Record<string, string>> = z.record(z.string(), z.string());
export const intOrString: z.ZodType<number | string> = z.union([z.int(), z.string()]);
export const port: z.ZodNumber = z.int().min(1).max(65535);

export const secretKeyRef = z.object({
  name: z.string().describe('The Secret, in the same namespace.'),
  key: z.string().describe('The key within it.'),
  optional: z.boolean().optional().describe('Whether the Secret or the key may be absent.'),
});

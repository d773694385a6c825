import type { Inputs, KubeObject, k8s, Metadata } from '../../index.ts';
import type { Spec } from './schema.ts';

/** What every part of the rendering starts from. */
export interface Scope {
  name: string;
  namespace: string;
  spec: Spec;
  inputs: Inputs;
  /** The metadata of a generated object. */
  metadata(name: string): Pick<Metadata, 'name' | 'labels' | 'annotations'>;
}

/** What one feature of the spec adds to the Dragonfly container, to its pod, and beside them. */
export interface Feature {
  args?: string[];
  env?: k8s.V1EnvVar[];
  ports?: k8s.V1ContainerPort[];
  mounts?: k8s.V1VolumeMount[];
  volumes?: k8s.V1Volume[];
  claims?: k8s.V1PersistentVolumeClaim[];
  objects?: KubeObject[];
  /** Fingerprints of what Dragonfly reads only when it starts. */
  restartOn?: (string | undefined)[];
}

/** One part of every feature, in order. */
export function gather<T>(features: Feature[], part: (feature: Feature) => T[] | undefined): T[] {
  return features.flatMap((feature) => part(feature) ?? []);
}

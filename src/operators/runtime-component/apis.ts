import { type Condition, defineKind, type KubeObject } from '../../index.ts';

export interface KnativeService extends KubeObject {
  spec: { template: object };
  status?: { observedGeneration?: number; conditions?: Condition[] };
}

export interface Route extends KubeObject {
  spec: { host?: string };
}

export interface Ingress extends KubeObject {
  spec: { rules?: { host?: string }[] };
}

export interface ImageStream extends KubeObject {
  spec?: { tags?: { name: string; referencePolicy?: { type: string } }[] };
  status?: {
    dockerImageRepository?: string;
    tags?: { tag: string; items?: { image: string; dockerImageReference: string }[] | null }[];
  };
}

/** The kinds that a cluster may or may not serve. One that serves Routes counts as OpenShift. */
export const optional = {
  Route: defineKind<Route>('route.openshift.io/v1', 'Route', 'routes'),
  ImageStream: defineKind<ImageStream>('image.openshift.io/v1', 'ImageStream', 'imagestreams'),
  KnativeService: defineKind<KnativeService>('serving.knative.dev/v1', 'Service', 'services'),
  ServiceMonitor: defineKind('monitoring.coreos.com/v1', 'ServiceMonitor', 'servicemonitors'),
} as const;

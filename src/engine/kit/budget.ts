import type { KubeObject, Labels, Metadata } from '../../kube/object.ts';

/**
 * Unless one StatefulSet runs all the pods, give a whole number as `minAvailable`: the other limits are
 * counted from the pods that exist, so each one that is missing would allow another eviction.
 */
export function disruptionBudget(
  metadata: Metadata,
  matchLabels: Labels,
  limit: { minAvailable: number | string } | { maxUnavailable: number | string },
): KubeObject {
  return {
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    metadata,
    spec: { selector: { matchLabels }, ...limit },
  };
}

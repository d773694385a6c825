import type { Client } from '../kube/client.ts';
import { hasCode } from '../kube/errors.ts';
import { kinds } from '../kube/kinds.ts';
import { keyOf } from '../kube/object.ts';
import type { Operator } from './operator.ts';
import { isRunning } from './plan/pod-state.ts';

/** A running pod of the operator that this one replaces, as `namespace/name`, among those that we may see. */
export async function runningPredecessor(
  client: Client,
  { predecessor }: Operator,
  namespaces?: string[],
): Promise<string | undefined> {
  for (const { labelSelector, image = '' } of predecessor?.pods ?? []) {
    for (const namespace of namespaces ?? [undefined]) {
      const pods = await client.list(kinds.Pod, { namespace, labelSelector }).catch((error) => {
        if (hasCode(error, 403)) return [];
        throw error;
      });
      const pod = pods.find(
        (each) =>
          isRunning(each) && each.spec.containers.some((container) => container.image?.includes(image)),
      );
      if (pod) return keyOf(pod.metadata);
    }
  }
  return undefined;
}

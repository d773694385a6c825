import { kinds, type Pod } from '../../kube/kinds.ts';
import type { Metadata } from '../../kube/object.ts';
import { actions } from '../annotations.ts';
import type { Member } from '../hooks.ts';
import { kindOf } from '../operator.ts';
import { hasCondition, isRunning } from '../plan/pod-state.ts';
import { runsPods, selectorOf } from '../watched.ts';
import type { Pass } from './pass.ts';

function orders({ uid, generation, deletionTimestamp, annotations }: Metadata): string {
  return [
    uid,
    generation,
    deletionTimestamp,
    ...Object.values(actions).map((key) => annotations?.[key]),
  ].join();
}

function podState(pod: Pod | undefined): string {
  return [
    pod?.metadata.uid,
    pod?.metadata.deletionTimestamp,
    hasCondition(pod, 'Ready'),
    isRunning(pod),
  ].join();
}

/**
 * Caches lag, so before anything is taken away, the API server itself is asked. Resolves to the resource's pods
 * by name, or to undefined if the resource has changed since the pass began.
 */
export async function readAfresh({
  resource: { metadata },
  runtime,
}: Pass): Promise<Map<string, Pod> | undefined> {
  const { client, operator } = runtime;
  const scope = { namespace: metadata.namespace, labelSelector: selectorOf(operator, metadata.name) };
  const [fresh, pods] = await Promise.all([
    client.get(kindOf(operator.api), metadata),
    runsPods(operator) ? client.list(kinds.Pod, scope) : [],
  ]);
  const unchanged = fresh && orders(fresh.metadata) === orders(metadata);
  return unchanged ? new Map(pods.map((pod) => [pod.metadata.name, pod])) : undefined;
}

export function isAsSeen(members: Member[], fresh: Map<string, Pod> | undefined): boolean {
  return (
    fresh !== undefined &&
    members.every(({ name, pod }) => podState(fresh.get(pod?.metadata.name ?? name)) === podState(pod))
  );
}

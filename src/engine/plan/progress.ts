import { type Deployment, isKind, kinds } from '../../kube/kinds.ts';
import { nameOf } from '../../kube/object.ts';
import type { Finding } from '../approval.ts';
import type { Live } from '../live.ts';
import type { Standing } from './group.ts';
import { revisionOf } from './pin.ts';
import { hasEnded, podTrouble } from './pod-state.ts';
import { confirm, type Sequence } from './step.ts';
import type { Target } from './workload.ts';

function waiting(message: string, poll = false): Finding {
  return { state: 'waiting', message, poll };
}

/** What a member is still short of, if anything. */
export function memberProgress({ seat, healthy, reason }: Standing): Finding | undefined {
  const { name, pod } = seat;
  if (seat.stopped) return pod && waiting(`pod ${name} is stopping`);
  if (seat.leaving) return waiting(`${name} is leaving`);
  if (!pod) return waiting(`pod ${name} does not exist yet`);
  if (pod.metadata.deletionTimestamp) return waiting(`pod ${name} is terminating`);
  if (hasEnded(pod)) return waiting(`pod ${name} has ended`, true);
  if (!healthy) {
    const cause = seat.ready ? (reason ?? (seat.joined ? 'not ready' : 'still joining')) : 'not ready';
    return podTrouble(pod) ?? waiting(`${name} is down: ${cause}`, seat.running);
  }
  return seat.outdated ? waiting(`pod ${name} is to be replaced`) : undefined;
}

/** What was rendered while a pod was there may be only a step, such as stopping the rest until it has gone. */
export function departures(atRendering: Live, now: Live): Finding[] {
  return atRendering
    .all(kinds.Pod)
    .filter(({ metadata }) => !now.get(kinds.Pod, metadata.name))
    .map(({ metadata }) => waiting(`pod ${metadata.name} has just gone`, true));
}

function deploymentProgress(deployment: Deployment, live: Live): Finding | undefined {
  const {
    observedGeneration,
    replicas = 0,
    updatedReplicas = 0,
    availableReplicas = 0,
    conditions = [],
  } = deployment.status ?? {};
  const wanted = deployment.spec.replicas ?? 1;
  const rollingOut = waiting(`${nameOf(deployment)} is rolling out`);
  if (observedGeneration !== deployment.metadata.generation) return rollingOut;
  if ([replicas, updatedReplicas, availableReplicas].every((count) => count === wanted)) return undefined;

  const current = live
    .labelled(kinds.Pod)
    .filter((pod) => revisionOf(pod) === revisionOf(deployment.spec.template));
  const trouble = current.map(podTrouble).find(Boolean);
  const failure = conditions.find(({ type, status }) => `${type}=${status}` === 'ReplicaFailure=True');
  if (!failure) return trouble ?? rollingOut;
  return {
    state: 'stalled',
    reason: 'PodsRefused',
    message: `${nameOf(deployment)} cannot create pods: ${failure.message}`,
  };
}

export function deploymentsProgress(targets: Target[], live: Live): Finding[] {
  return targets.flatMap(({ object }) => {
    if (!isKind(object, kinds.Deployment)) return [];
    const deployment = live.get(kinds.Deployment, object.metadata.name);
    return (
      (deployment ? deploymentProgress(deployment, live) : waiting(`${nameOf(object)} does not exist yet`)) ??
      []
    );
  });
}

/** Deletes the workloads that are no longer rendered and have no member to drain. Call it once the rest serve. */
export function planRetirement(
  targets: Target[],
  live: Live,
  members: Standing[],
  drains: boolean,
): Sequence[] {
  const wanted = new Set(targets.map(({ object }) => nameOf(object)));
  const sets = live.all(kinds.StatefulSet).filter(({ spec }) => !drains || spec.replicas === 0);
  const pods = drains
    ? []
    : members.flatMap(({ seat }) => (seat.leaving && !seat.inOrdinal && seat.pod) || []);
  return [...live.all(kinds.Deployment), ...sets, ...pods]
    .filter((object) => !wanted.has(nameOf(object)) && !object.metadata.deletionTimestamp)
    .map((object) => [confirm, { do: 'delete', live: object, why: 'remove' }]);
}

import type { Pod } from '../../kube/kinds.ts';
import type { Finding } from '../approval.ts';

/** Container states that last until the user acts. */
const DEAD_ENDS: Record<string, string> = {
  ErrImagePull: 'ImagePullFailed',
  ImagePullBackOff: 'ImagePullFailed',
  ErrImageNeverPull: 'ImagePullFailed',
  InvalidImageName: 'ImagePullFailed',
  CreateContainerConfigError: 'ContainerMisconfigured',
};
const CRASHES_TO_STALL = 3;

export function hasCondition(pod: Pod | undefined, type: string): boolean {
  return (
    pod?.status?.conditions?.some((condition) => condition.type === type && condition.status === 'True') ??
    false
  );
}

export function isRunning(pod: Pod | undefined): boolean {
  return pod?.status?.containerStatuses?.some(({ state }) => state?.running) ?? false;
}

export function hasEnded(pod: Pod | undefined): boolean {
  return pod?.status?.phase === 'Failed' || pod?.status?.phase === 'Succeeded';
}

/** Why a pod is not ready, as far as Kubernetes can tell. */
export function podTrouble(pod: Pod): Finding | undefined {
  const { name } = pod.metadata;
  const { conditions, initContainerStatuses = [], containerStatuses = [] } = pod.status ?? {};
  for (const container of [...initContainerStatuses, ...containerStatuses]) {
    const { reason = '', message } = container.state?.waiting ?? {};
    const stall = DEAD_ENDS[reason];
    if (stall) {
      const cause =
        stall === 'ImagePullFailed'
          ? `cannot pull image ${container.image}; correct its name or the pull secret`
          : `cannot start: ${message}`;
      return { state: 'stalled', reason: stall, message: `pod ${name} ${cause}` };
    }
    if (!container.ready && container.restartCount >= CRASHES_TO_STALL && !container.state?.running) {
      const remedy = `see kubectl logs --previous ${name} -c ${container.name}`;
      return { state: 'stalled', reason: 'CrashLoop', message: `pod ${name} keeps crashing; ${remedy}` };
    }
  }
  const unscheduled = conditions?.find(({ type, status }) => type === 'PodScheduled' && status === 'False');
  return unscheduled && { state: 'waiting', message: `pod ${name} has no node: ${unscheduled.message}` };
}

import type { V1ContainerState, V1ContainerStatus, V1PodStatus } from '@kubernetes/client-node';
import type { Pod } from '../../kube/kinds.ts';

export interface ContainerReport {
  /** A sidecar is an init container that keeps running. */
  role: 'init' | 'sidecar' | 'main';
  status: V1ContainerStatus & { state: V1ContainerState };
}

/** The present, in the form of the API's timestamps, which its typings call dates. */
export function timestamp(): Date {
  return new Date().toISOString().replace(/\.\d+/, '') as unknown as Date;
}

function phaseOf(containers: ContainerReport[], ended: boolean): string {
  const main = containers.filter(({ role }) => role === 'main').map(({ status }) => status);
  if (ended) return main.every(({ state }) => state.terminated?.exitCode === 0) ? 'Succeeded' : 'Failed';
  return main.some(({ state, lastState }) => state.waiting && !lastState?.terminated) ? 'Pending' : 'Running';
}

/** The part of a pod's status that a kubelet writes. `ended` says that no container will run again. */
export function podStatus(pod: Pod, containers: ContainerReport[], ended: boolean): V1PodStatus {
  const initialized = containers.every(
    ({ role, status }) => role !== 'init' || status.state.terminated?.exitCode === 0,
  );
  const containersReady = containers.every(({ role, status }) => role === 'init' || status.ready);
  const gatesOpen = (pod.spec.readinessGates ?? []).every(({ conditionType }) =>
    pod.status?.conditions?.some(({ type, status }) => type === conditionType && status === 'True'),
  );
  const unready = containersReady ? '' : 'ContainersNotReady';
  const reasons = {
    Initialized: initialized ? '' : 'ContainersNotInitialized',
    ContainersReady: unready,
    Ready: unready || (gatesOpen ? '' : 'ReadinessGatesNotReady'),
  };
  return {
    phase: phaseOf(containers, ended),
    conditions: Object.entries(reasons).map(([type, reason]) => {
      const status = reason ? 'False' : 'True';
      const same = pod.status?.conditions?.find((old) => old.type === type && old.status === status);
      return { type, status, reason, lastTransitionTime: same?.lastTransitionTime ?? timestamp() };
    }),
    initContainerStatuses: containers.filter(({ role }) => role !== 'main').map(({ status }) => status),
    containerStatuses: containers.filter(({ role }) => role === 'main').map(({ status }) => status),
  };
}

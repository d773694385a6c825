import type { Pod } from '../kube/kinds.ts';
import { type Condition, nameOf } from '../kube/object.ts';
import { isReady } from '../sandbox/node/dns.ts';
import type { LogRecord } from './operator-process.ts';
import type { Live } from './user.ts';

export interface Scene {
  resources: Live[];
  pods: { pod: Pod; log: string[] }[];
  logs: LogRecord[];
}

function describeCondition({
  type,
  status,
  reason = '',
  message = '',
  observedGeneration,
}: Condition): string {
  return `  ${type}=${status} at ${observedGeneration} ${reason} ${message}`;
}

function describePod(pod: Pod): string {
  const {
    phase,
    podIP = '',
    initContainerStatuses = [],
    containerStatuses = [],
    conditions = [],
  } = pod.status ?? {};
  const facts = [
    pod.metadata.deletionTimestamp ? 'Terminating' : phase,
    isReady(pod) ? 'ready' : 'not ready',
    podIP,
    conditions.find(({ type }) => type === 'PodScheduled')?.message,
    ...[...initContainerStatuses, ...containerStatuses].flatMap(({ name, restartCount, state }) => [
      restartCount > 0 && `${name} restarted ${restartCount} times`,
      state?.waiting && `${name}: ${state.waiting.reason} ${state.waiting.message ?? ''}`,
    ]),
  ];
  return `${nameOf(pod)}: ${facts.filter(Boolean).join(', ')}`;
}

function describeRecord({ level: _, time, msg, ...fields }: LogRecord): string {
  return `  ${new Date(time).toISOString().slice(11, 23)} ${msg} ${JSON.stringify(fields)}`;
}

/** What a person would look at first when a story fails. */
export function describeScene({ resources, pods, logs }: Scene): string {
  return [
    ...resources.flatMap((resource) => [
      `${nameOf(resource)} at generation ${resource.metadata.generation}:`,
      ...(resource.status?.conditions ?? []).map(describeCondition),
    ]),
    ...pods.flatMap(({ pod, log }) => [describePod(pod), ...log.slice(-8).map((line) => `  ${line}`)]),
    "The operator's log ends:",
    ...logs.slice(-40).map(describeRecord),
  ].join('\n');
}

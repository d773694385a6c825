import type { Json, Service, Summary } from '../../index.ts';
import type { Host } from './model/host.ts';
import type { Installation } from './model/installation.ts';
import type { Cluster } from './model/layout.ts';
import type { Settings } from './settings.ts';

const PHASES = { ready: 'Completed', reconciling: 'InProgress', stalled: 'Aborted', paused: undefined };
const TASKS_KEPT = 10;

export function describe(
  { spec, domain, usedTemplates }: Installation,
  clusters: Cluster[],
  hosts: Host[],
  services: Service[],
): Settings['status'] {
  const shards = clusters.flatMap((cluster) => cluster.shards);
  const endpoints = services.map(({ metadata }) => `${metadata.name}.${domain}`);
  return {
    taskID: spec.taskID || undefined,
    clusters: clusters.length,
    shards: shards.length,
    replicas: Math.max(...shards.map((shard) => shard.hosts.length)),
    hosts: hosts.length,
    pods: hosts.map(({ pod }) => pod),
    fqdns: hosts.map(({ service }) => `${service}.${domain}`),
    endpoint: endpoints[0],
    endpoints,
    usedTemplates: usedTemplates.length > 0 ? usedTemplates : undefined,
  };
}

/** Puts a task at the head of a list that the status already has. */
function withTask(earlier: unknown, task: string | undefined): string[] | undefined {
  const tasks = [...new Set([task ?? [], (earlier as string[] | undefined) ?? []].flat())];
  return tasks.length > 0 ? tasks.slice(0, TASKS_KEPT) : undefined;
}

/** The Altinity operator's status fields, which scripts wait on and which it reads if it comes back. */
export function status({
  resource,
  settings,
  state,
  message,
  members,
}: Summary<Settings, unknown>): Record<string, Json | undefined> {
  const before = resource.status ?? {};
  const outcome = {
    status: PHASES[state] ?? (before.status as string | undefined),
    error: state === 'stalled' ? message : undefined,
  };
  if (!settings) return outcome;

  const { taskID, pods, fqdns } = settings.status;
  const byName = new Map(members.map((member) => [member.name, member]));
  const joined = fqdns.filter((_, index) => byName.get(pods[index] ?? '')?.member.joined);
  return {
    ...settings.status,
    ...outcome,
    taskIDsStarted: withTask(before.taskIDsStarted, taskID),
    taskIDsCompleted: withTask(before.taskIDsCompleted, state === 'ready' ? taskID : undefined),
    hostsCompleted: members.filter(({ healthy, member }) => healthy && !member.outdated && !member.leaving)
      .length,
    'pod-ips': members.flatMap(({ member }) => member.ip ?? []),
    hostsWithTablesCreated: joined,
    hostsWithReplicaCaughtUp: joined,
  };
}

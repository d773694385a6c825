import type { Json, Resource, Summary } from '../../index.ts';

/** Whether the resource has ever had a master, under this operator or the one before. */
export function hasServed({ status }: Resource): boolean {
  return ![undefined, 'ResourcesCreated', 'resources-created'].includes(status?.phase as string | undefined);
}

export function status({
  resource,
  members,
  rolling,
  state,
}: Summary<unknown, unknown>): Record<string, Json | undefined> {
  const master = members.find(({ role }) => role === 'master');
  const phase = (): string => {
    if (state === 'paused' && resource.status?.phase) return String(resource.status.phase);
    if (!master) return hasServed(resource) ? 'Configuring' : 'ResourcesCreated';
    if (rolling) return 'RollingUpdate';
    return state === 'reconciling' || !master.healthy ? 'Configuring' : 'Ready';
  };
  return {
    phase: phase(),
    isRollingUpdate: rolling || undefined,
    // Kept while there is none: after a full stop, the last master has the newest snapshot.
    master: master?.name ?? (resource.status?.master as string | undefined),
  };
}

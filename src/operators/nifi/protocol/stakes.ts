import { type Group, isDeletable, type Member, mountAt, type Resource } from '../../../index.ts';
import { idOf } from '../names.ts';
import { CONTAINER } from '../render/containers.ts';
import type { Settings } from '../settings.ts';
import { hasJoined } from '../status.ts';
import { apiOfMember } from './observe.ts';
import type { Entry } from './view.ts';

type Load = { flowFilesQueued: number; runningCount: number };

/** Whether a node's next pod finds the FlowFiles that this one has queued. */
export function queueSurvivesRestart({ pod, labels }: Member, settings: Settings): boolean {
  const node = settings.nodes[idOf(labels)];
  const container = pod?.spec.containers.find(({ name }) => name === CONTAINER);
  return (node?.queueFolders ?? []).every((folder) => {
    const { mount, volume, lasting } = mountAt(pod?.spec, container, folder) ?? {};
    if (!volume || !lasting) return false;
    const claim = volume.persistentVolumeClaim?.claimName ?? '';
    // A volume that the user brings is the user's to keep.
    return node?.claims[claim] === mount?.mountPath || !!node?.external.includes(volume.name);
  });
}

/** Asks a node that is not connected, or is the only one, since a connected one answers for all. */
async function loadOf(member: Member, group: Group<Settings>): Promise<Load | undefined> {
  const api = apiOfMember(member, group);
  return (await api?.<{ controllerStatus: Load }>('GET', '/flow/status'))?.controllerStatus;
}

export async function holdsFlowFiles(member: Member, group: Group<Settings>): Promise<boolean> {
  return (await loadOf(member, group))?.flowFilesQueued !== 0;
}

/**
 * Whether a node has stopped its processors and emptied its queues. One that missed its own change of status
 * during an election never reports that, and is listed as OFFLOADING for good.
 */
export async function hasOffloaded(member: Member, group: Group<Settings>): Promise<boolean> {
  const load = await loadOf(member, group);
  return load?.flowFilesQueued === 0 && load.runningCount === 0;
}

/** What removing a node that cannot be asked would put at risk, if anything. */
export function riskOfSilent(
  member: Member,
  entry: Entry | undefined,
  resource: Resource,
): string | undefined {
  const { pod, claims } = member;
  if (entry?.status === 'OFFLOADING' || /^[1-9]/.test(entry?.queued ?? ''))
    return 'held FlowFiles when last seen';
  const hasServed = hasJoined(resource, member) || entry?.status === 'CONNECTED';
  return hasServed && (pod || claims.some(isDeletable)) ? 'may hold FlowFiles' : undefined;
}

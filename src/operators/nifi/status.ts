import type { Json, Member, MemberSummary, Resource, Summary } from '../../index.ts';
import { idOf } from './names.ts';
import { entryOf, type View } from './protocol/view.ts';
import type { Settings } from './settings.ts';

interface NodeState {
  initClusterNode?: boolean;
  creationTime?: string;
  hasJoined?: boolean;
  gracefulActionState?: object;
}

export function nodesStateOf({ status }: Resource): Record<string, NodeState | undefined> {
  return (status?.nodesState ?? {}) as Record<string, NodeState>;
}

/** Whether a node was ever in the cluster, under this operator or NiFiKop, so that it may hold FlowFiles. */
export function hasJoined(resource: Resource, member: Member): boolean {
  const state = nodesStateOf(resource)[idOf(member.labels)];
  return member.joined || (state?.hasJoined ?? !!state?.gracefulActionState);
}

function stateOf({ state, rolling, members }: Summary<Settings, View>): string {
  if (state === 'ready') return members.length > 0 ? 'ClusterRunning' : 'NifiClusterNoNodes';
  if (!members.some(({ member }) => member.joined)) return 'ClusterInitializing';
  return rolling ? 'ClusterRollingUpgrading' : 'ClusterReconciling';
}

function actionOf({ member }: MemberSummary): string {
  if (member.leaving) return 'GracefulDownscaleRunning';
  return member.joined ? 'GracefulUpscaleSucceeded' : 'GracefulUpscaleRunning';
}

/** NiFiKop's status fields, which scripts wait on, and which it needs if it is to run the cluster again. */
export function clusterStatus(summary: Summary<Settings, View>): Record<string, Json | undefined> {
  const { resource, settings, members, views } = summary;
  if (!settings) return { state: 'ClusterReconciling' };
  const [view] = views.values();
  const before = nodesStateOf(resource);
  const nodes = members.map((each): [number, Json] => {
    const { member } = each;
    const id = idOf(member.labels);
    const step = view && entryOf(member, view, settings)?.status;
    const creationTime = before[id]?.creationTime ?? member.pod?.metadata.creationTimestamp;
    const state = {
      configurationState: member.outdated ? 'ConfigOutOfSync' : 'ConfigInSync',
      initClusterNode: settings.founders.includes(String(id)),
      hasJoined: hasJoined(resource, member),
      podIsReady: member.ready,
      gracefulActionState: {
        actionState: actionOf(each),
        errorMessage: '',
        ...(step && { actionStep: step }),
      },
      ...(creationTime && { creationTime }),
    };
    return [id, state];
  });
  return {
    state: stateOf(summary),
    nodesState: Object.fromEntries(nodes),
    ...(view?.rootGroup && { rootProcessGroupId: view.rootGroup }),
  };
}

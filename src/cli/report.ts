import { actions } from '../engine/annotations.ts';
import type { Approval, MemberStatus } from '../engine/status/format.ts';
import type { Condition } from '../kube/object.ts';
import type { Found } from './targets.ts';

export type State = 'Ready' | 'Reconciling' | 'Stalled' | 'Paused' | 'Pending' | 'Deleting' | 'Deleted';

/** What `status` shows of one resource. It is also the format of `status -o json`. */
export interface Report {
  kind: string;
  namespace: string;
  name: string;
  state: State;
  /** Of `Stalled`. */
  reason?: string;
  /** What it waits for or is stalled on. */
  message: string;
  /** The fields that take no effect, and why. */
  notHonored?: string;
  approvals: Approval[];
  members: MemberStatus[];
  /** `Kind/name` of the objects that it owns, where they were looked up. */
  objects?: string[];
}

function conditionOf({ resource }: Found, type: string): Condition | undefined {
  return resource.status?.conditions?.find((condition) => condition.type === type);
}

function stateOf(found: Found): Pick<Report, 'state' | 'reason' | 'message'> {
  const { metadata, status } = found.resource;
  const [ready, reconciling, stalled] = ['Ready', 'Reconciling', 'Stalled'].map((type) =>
    conditionOf(found, type),
  );
  const message = (reconciling?.status === 'True' && reconciling.message) || ready?.message || '';
  if (metadata.deletionTimestamp) return { state: 'Deleting', message: stalled?.message || message };
  if (metadata.annotations?.[actions.pause] === 'true' || ready?.reason === 'Paused') {
    return { state: 'Paused', message: 'nothing is changed, and nothing fails over' };
  }
  if (!ready || status?.observedGeneration !== metadata.generation) {
    return {
      state: 'Pending',
      message: 'the operator has yet to see this spec; if that lasts, check that it runs',
    };
  }
  if (stalled?.status === 'True')
    return { state: 'Stalled', reason: stalled.reason, message: stalled.message ?? '' };
  return { state: ready.status === 'True' ? 'Ready' : 'Reconciling', message };
}

export function reportOf(found: Found): Report {
  const { metadata, status } = found.resource;
  const honored = conditionOf(found, 'SpecHonored');
  return {
    kind: found.operator.api.kind,
    namespace: metadata.namespace,
    name: metadata.name,
    ...stateOf(found),
    notHonored: honored?.status === 'False' ? honored.message : undefined,
    approvals: status?.approvals ?? [],
    // The operator that we replace may have used this field for something else.
    members: Array.isArray(status?.members) ? status.members : [],
  };
}

import type { Condition } from '../../kube/object.ts';

export interface MemberStatus {
  name: string;
  /** Absent where all members are one group. */
  group?: string;
  role?: string;
  state: 'Healthy' | 'Unhealthy' | 'Outdated' | 'Leaving' | 'Stopped';
}

/** A step that waits for the user. */
export interface Approval {
  id: string;
  risk: string;
}

/** The status fields that the engine writes for every resource. */
export interface EngineStatus {
  observedGeneration?: number;
  /** `Ready`, `Reconciling`, `Stalled` and `SpecHonored`. */
  conditions?: Condition[];
  members?: MemberStatus[];
  approvals?: Approval[];
  /** The values of the restart and switchover annotations that the conditions take account of. */
  handled?: { restart?: string; switchover?: string };
}

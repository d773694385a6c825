import type { Notice } from '../notice.ts';
import type { Approval } from '../status/format.ts';

export interface FieldChange {
  path: string;
  /** Absent for a field that is added. Text of several lines is given as its changed lines. */
  from?: unknown;
  /** Absent for a field that is removed. */
  to?: unknown;
}

export interface ObjectChange {
  action: 'create' | 'adopt' | 'update' | 'mend' | 'replace' | 'delete';
  /** `Kind/name`. */
  object: string;
  fields: FieldChange[];
}

export interface Restart {
  pod: string;
  /** The changed fields and inputs that each alter this pod. */
  causes: string[];
}

/** What the operator would do for one resource. It is also the JSON that `plan` prints. */
export interface Preview {
  kind: string;
  namespace: string;
  name: string;
  /** Why nothing at all can be done. */
  error?: string;
  changes: ObjectChange[];
  restarts: Restart[];
  /** Members that are drained and removed, or stopped. */
  removals: string[];
  /** Claims that no pod uses afterwards, and that stay. */
  keptClaims: string[];
  refused: string[];
  approvals: Approval[];
  ignored: Notice[];
  warnings: string[];
}

export function hasChanges({ changes, restarts, removals, refused, approvals }: Preview): boolean {
  return [changes, restarts, removals, refused, approvals].some((list) => list.length > 0);
}

/** Whether a pod would stop or an object be replaced, now or once that is approved. */
export function isDisruptive({ changes, restarts, removals, approvals }: Preview): boolean {
  return (
    restarts.length + removals.length + approvals.length > 0 ||
    changes.some(({ action }) => action === 'replace')
  );
}

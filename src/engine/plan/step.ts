import type { KubeObject } from '../../kube/object.ts';
import type { Replacement, RosterEntry } from '../record.ts';
import type { Seat } from './census.ts';

/** One thing to do. `run` executes steps and `plan` prints them. */
export type Step =
  /** Without `live`, it fails if the name is taken. With `exact`, it fails if `live` is out of date. */
  | { do: 'apply'; object: KubeObject; live?: KubeObject; why: ApplyReason; exact?: boolean; rival?: string }
  /** For what is never updated as a whole: pods and claims. */
  | { do: 'create'; object: KubeObject }
  | { do: 'patch'; live: KubeObject; patch: object; why: string; exact?: boolean }
  /** Has the API server validate an object that is to replace another. */
  | { do: 'prove'; object: KubeObject }
  | { do: 'delete'; live: KubeObject; why: DeleteReason; orphan?: boolean }
  /** Fails unless the resource, and the pods of `members`, are still as the plan saw them. */
  | { do: 'confirm'; members?: Seat[] }
  | { do: 'hook'; hook: 'join' | 'drain' | 'forget'; member: Seat }
  | { do: 'hook'; hook: 'handOver'; member: Seat; successors: Seat[] }
  /** Changes the record. With `now`, it is stored before the next step. */
  | { do: 'record'; member: string; entry: RosterEntry | undefined; now?: boolean }
  | { do: 'record'; set: string; entry: Replacement; now: true };

export type ApplyReason = 'create' | 'adopt' | 'update' | 'mend';
export type DeleteReason = 'restart' | 'failed' | 'remove' | 'replace' | 'prune';

/** Steps in order: each runs only if the one before it is done. Sequences are independent of one another. */
export type Sequence = Step[];

export const confirm: Step = { do: 'confirm' };

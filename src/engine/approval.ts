import { actions } from './annotations.ts';
import { digest } from './digest.ts';
import type { Outcome } from './hooks.ts';
import type { Resource } from './operator.ts';
import type { Approval } from './status/format.ts';

/** Something that keeps a resource from being ready. */
export type Finding = Extract<Outcome, { state: 'waiting' | 'stalled' }> & {
  approval?: Approval;
  /** No watch will tell when it ends. */
  poll?: boolean;
  /** A stall that keeps a part of the spec from taking effect. */
  refusal?: boolean;
};

/**
 * Returns the stall that asks for a step's approval, or undefined once it is given. The id covers this
 * generation of this resource, so an annotation that is left in place approves nothing later.
 */
export function missingApproval(resource: Resource, step: string, risk: string): Finding | undefined {
  const { uid, generation, annotations, name, namespace } = resource.metadata;
  const id = `${step.toLowerCase().replace(/[^a-z0-9]+/g, '-')}-${digest([uid, generation, step]).slice(0, 6)}`;
  if (annotations?.[actions.approve]?.split(/\s*,\s*/).includes(id)) return undefined;
  const command = `keelson approve -n ${namespace} ${resource.kind.toLowerCase()}/${name} --step ${id}`;
  return {
    state: 'stalled',
    reason: 'ApprovalRequired',
    message: `${risk.replace(/\.$/, '')}. To go ahead, run: ${command}`,
    approval: { id, risk },
  };
}

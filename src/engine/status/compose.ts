import { kinds } from '../../kube/kinds.ts';
import type { Condition } from '../../kube/object.ts';
import type { Live } from '../live.ts';
import type { Operator, Resource } from '../operator.ts';
import type { Standing } from '../plan/group.ts';
import { selectorOf } from '../watched.ts';
import { conditionsOf, type Report, verdictOf } from './conditions.ts';
import type { EngineStatus, MemberStatus } from './format.ts';

export interface Facts extends Report {
  live: Live;
  members: Standing[];
  settings: unknown;
  views: ReadonlyMap<string, unknown>;
  handled: EngineStatus['handled'];
}

function stateOf({ seat, healthy }: Standing): MemberStatus['state'] {
  if (seat.stopped) return 'Stopped';
  if (seat.leaving) return 'Leaving';
  if (!healthy) return 'Unhealthy';
  return seat.outdated ? 'Outdated' : 'Healthy';
}

function nonEmpty<T>(items: T[]): T[] | undefined {
  return items.length > 0 ? items : undefined;
}

/** The status fields to store. Others' fields are not among them, and stay. */
export function composeStatus(
  operator: Operator,
  resource: Resource,
  facts: Facts,
  now: number,
): Record<string, unknown> {
  const { live, members, settings, views, paused, handled } = facts;
  const { state, message } = verdictOf(facts);
  const { conditions, ...own } =
    operator.status?.({
      resource,
      settings,
      state,
      message,
      views,
      rolling: members.some(({ seat }) => seat.outdated),
      members: members.map(({ seat, role, healthy }) => ({
        name: seat.name,
        group: seat.group,
        role,
        healthy,
        member: seat,
      })),
      live: (kind, name) => live.get(kind, name),
    }) ?? {};
  const approvals = new Map(
    facts.findings.flatMap(({ approval }) => (approval ? [[approval.id, approval]] : [])),
  );
  const engine: EngineStatus = {
    observedGeneration: resource.metadata.generation,
    conditions: conditionsOf(resource, facts, conditions as Condition[] | undefined, now),
    members: nonEmpty(
      members.map((member) => ({
        name: member.seat.name,
        group: member.seat.group || undefined,
        role: member.role,
        state: stateOf(member),
      })),
    ),
    approvals: nonEmpty([...approvals.values()]),
    handled: handled?.restart === undefined && handled?.switchover === undefined ? undefined : handled,
  };
  const scale = operator.api.scale && {
    replicas: live.all(kinds.Pod).length,
    selector: selectorOf(operator, resource.metadata.name),
  };
  // Nothing is observed during a pause, so the last word on the members stands.
  const { observedGeneration } = engine;
  return paused ? { observedGeneration, conditions: engine.conditions } : { ...scale, ...own, ...engine };
}

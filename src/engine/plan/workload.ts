import type { Deployment, StatefulSet } from '../../kube/kinds.ts';
import { kinds } from '../../kube/kinds.ts';
import type { Labels } from '../../kube/object.ts';
import type { TemplateEntry } from '../record.ts';
import type { FinishedWorkload } from '../render/finish.ts';
import { withPodMetadata } from '../render/pod-spec.ts';
import { detach } from '../render/tracker.ts';
import { planApply, withIntent } from './apply.ts';
import type { Draft, Situation } from './draft.ts';
import { appliedFields, owns } from './field-set.ts';
import { isPinned, revisionOf } from './pin.ts';
import type { Sequence } from './step.ts';

export type Controller = StatefulSet | Deployment;

/** A workload as it is to be now, given what is pinned, refused and rebuilt. */
export interface Target extends FinishedWorkload {
  template: TemplateEntry;
  /** The new claims of a bare pod's rebuilt volumes. */
  rebuilt?: string[];
}

/** Fields that are compared by value, or that keep their live value. */
const BY_VALUE = { replicas: undefined, volumeClaimTemplates: undefined, revisionHistoryLimit: undefined };

function comparedPart<T extends Controller>(object: T, template: TemplateEntry): T {
  return {
    ...object,
    spec: { ...object.spec, ...BY_VALUE, ...(isPinned(template) && { template: undefined }) },
  };
}

/** A template that stays in use keeps the incidental metadata that it was written with, or its pods would roll. */
function withIncidental<T extends Controller>(
  object: T,
  { template, incidental }: Target,
  live: Controller | undefined,
): T {
  if (!incidental || !live || revisionOf(live.spec.template) !== template.inUse)
    return withPodMetadata(object, incidental);
  const ours = (map: 'labels' | 'annotations'): Labels =>
    Object.fromEntries(
      Object.entries(live.spec.template.metadata?.[map] ?? {}).filter(([key]) =>
        owns(appliedFields(live), ['f:spec', 'f:template', 'f:metadata', `f:${map}`, `f:${key}`]),
      ),
    );
  return withPodMetadata(object, { labels: ours('labels'), annotations: ours('annotations') });
}

export function successorOf<T extends Controller>(object: T, target: Target, live: T): T {
  return withIntent(withIncidental(object, target, live), comparedPart(object, target.template));
}

export function replicasFor(
  { operator, live }: Situation,
  { object, stopped }: FinishedWorkload,
  current: Controller | undefined,
): number | undefined {
  const { replicas } = (object as Controller).spec;
  if (stopped) return 0;
  if (replicas === undefined) {
    // A workload that replaces one of the other kind starts at that one's size.
    const { name } = object.metadata;
    if (!current)
      return (live.get(kinds.StatefulSet, name) ?? live.get(kinds.Deployment, name))?.spec.replicas;
    // Letting go of the field before someone else has it would reset it to 1.
    return owns(appliedFields(current), ['f:spec', 'f:replicas']) ? current.spec.replicas : undefined;
  }
  // Members with hooks leave one at a time, each after it is drained.
  const drains = operator.members && object.kind === kinds.StatefulSet.kind;
  return drains ? Math.max(replicas, current?.spec.replicas ?? 0) : replicas;
}

/** The API server fills in `rollingUpdate`, which apply cannot remove and no other strategy allows. */
function clearRollingUpdate(object: Controller, live: Controller): Sequence {
  const key = object.kind === kinds.Deployment.kind ? 'strategy' : 'updateStrategy';
  const strategyOf = ({ spec }: Controller): { type?: string; rollingUpdate?: object } | undefined =>
    (spec as Partial<Record<typeof key, object>>)[key];
  const type = strategyOf(object)?.type ?? 'RollingUpdate';
  if (type === 'RollingUpdate' || !strategyOf(live)?.rollingUpdate) return [];
  return [
    {
      do: 'patch',
      live,
      patch: { spec: { [key]: { type, rollingUpdate: null } } },
      why: `switch to ${type}`,
    },
  ];
}

/** Applies a StatefulSet or a Deployment whose immutable fields agree with the live one's. */
export function planInPlace(target: Target, object: Controller, live: Controller | undefined): Sequence {
  const { replicas } = object.spec;
  const carried = replicas !== undefined && (target.object as Controller).spec.replicas === undefined;
  const apply = planApply(withIncidental(object, target, live), live, {
    compared: comparedPart(object, target.template),
    differing:
      replicas !== undefined && replicas !== live?.spec.replicas ? ['f:spec', 'f:replicas'] : undefined,
    exact: carried || isPinned(target.template),
  });
  return live && apply.length > 0 ? [...clearRollingUpdate(object, live), ...apply] : apply;
}

export function planDeployment(draft: Draft, target: Target, live: Deployment | undefined): void {
  const wanted = target.object as Deployment;
  const selector = live?.spec.selector ?? wanted.spec.selector;
  const { metadata, spec } = live && isPinned(target.template) ? live.spec.template : wanted.spec.template;
  // A selector cannot change, and the pods go on matching the one that there is.
  const template = {
    metadata: { ...metadata, labels: { ...metadata?.labels, ...selector.matchLabels } },
    spec,
  };
  const replicas = replicasFor(draft.situation, target, live);
  const object = { ...wanted, spec: { ...wanted.spec, selector: detach(selector), template, replicas } };
  draft.main.push(planInPlace(target, object, live));
}

import { type Deployment, isKind, kinds, type Pod } from '../../kube/kinds.ts';
import { controllerOf, type KubeObject, nameOf } from '../../kube/object.ts';
import { Live } from '../live.ts';
import type { Operator, Resource } from '../operator.ts';
import { census, type Seat } from '../plan/census.ts';
import { isDeletable } from '../plan/claim.ts';
import { revisionOf } from '../plan/pin.ts';
import { planRetirement } from '../plan/progress.ts';
import { planPruning } from '../plan/prune.ts';
import { claimTemplatesOf } from '../plan/stateful-set.ts';
import type { Prepared } from '../prepare.ts';
import { claimNames, templateOf } from '../render/pod-spec.ts';

/** What follows, over the next passes, once a plan's objects are written. */
export interface Aftermath {
  /** Each with the workload that it belongs to. */
  restarts: { pod: Pod; workload: string; seat?: Seat }[];
  removals: string[];
  deleted: KubeObject[];
  keptClaims: string[];
  /** Where no pod serves for a while. */
  gaps: string[];
}

function podsOf(live: Live, { metadata }: Deployment): Pod[] {
  return live.labelled(kinds.Pod).filter((pod) => {
    const owner = controllerOf(pod);
    return (
      owner?.kind === 'ReplicaSet' &&
      owner.name.startsWith(`${metadata.name}-`) &&
      !pod.metadata.deletionTimestamp
    );
  });
}

function claimsLeftBehind({ name, set, target, claims, leaving }: Seat): Seat['claims'] {
  if (leaving || !target) return claims;
  const used = [
    ...claimTemplatesOf(set).map(({ metadata }) => `${metadata.name}-${name}`),
    ...claimNames(templateOf(set ?? target.object).spec),
  ];
  return claims.filter(({ metadata }) => !used.includes(metadata.name));
}

export function aftermathOf(
  operator: Operator,
  resource: Resource,
  { plan, desired, live: before }: Prepared,
  written: KubeObject[],
): Aftermath {
  const { targets } = plan;
  const live = before.with(written.filter((object) => object.kind !== kinds.Pod.kind));
  const seats = census({ operator, resource, live, targets, roster: plan.record.roster, enrols: false });
  const staying = seats.filter(({ leaving, stopped }) => !leaving && !stopped);

  const outdated = staying.flatMap((seat) =>
    seat.outdated && seat.pod && seat.target
      ? [{ pod: seat.pod, workload: nameOf(seat.target.object), seat }]
      : [],
  );
  const alone = outdated.filter(({ seat }) =>
    staying.every((other) => other === seat || other.group !== seat.group),
  );
  const gaps = alone.map(
    ({ pod }) => `${pod.metadata.name} is the only member of its group, so nothing serves while it restarts`,
  );

  const withoutPods = new Live(
    resource,
    live.everything().filter((object) => !isKind(object, kinds.Pod)),
  );
  const retired = targets ? planRetirement(targets, live, [], false) : [];
  const deleted = (targets ? [...retired, ...planPruning(desired.objects, withoutPods, true)] : [])
    .flat()
    .flatMap((step) => (step.do === 'delete' ? [step.live] : []));

  const rolled = live.all(kinds.Deployment).flatMap((deployment) => {
    const pods = deleted.includes(deployment)
      ? []
      : podsOf(live, deployment).filter((pod) => revisionOf(pod) !== revisionOf(deployment.spec.template));
    if (pods.length > 0 && deployment.spec.strategy?.type === 'Recreate')
      gaps.push(`${nameOf(deployment)} stops all its pods before it starts new ones`);
    return pods.map((pod) => ({ pod, workload: nameOf(deployment) }));
  });
  const unused = seats.flatMap((seat) =>
    claimsLeftBehind(seat).map((claim) => ({
      claim,
      goes: seat.leaving && operator.members && isDeletable(claim),
    })),
  );
  return {
    restarts: [...outdated, ...rolled],
    removals: [
      ...seats.filter(({ leaving, stopped, pod }) => leaving || (stopped && pod)).map(({ name }) => name),
      ...deleted.flatMap((object) =>
        isKind(object, kinds.Deployment) ? podsOf(live, object).map(({ metadata }) => metadata.name) : [],
      ),
    ],
    deleted: [...deleted, ...unused.filter(({ goes }) => goes).map(({ claim }) => claim)],
    keptClaims: unused.filter(({ goes }) => !goes).map(({ claim }) => claim.metadata.name),
    gaps,
  };
}

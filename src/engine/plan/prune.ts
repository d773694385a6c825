import { kindId, kinds, objectId } from '../../kube/kinds.ts';
import { controllerOf, type KubeObject } from '../../kube/object.ts';
import { stamps } from '../annotations.ts';
import { isStamped, type Live } from '../live.ts';
import { neededBy, templateOf } from '../render/pod-spec.ts';
import { confirm, type Sequence } from './step.ts';

const NEVER = new Set([kinds.Pod, kinds.Claim, kinds.StatefulSet, kinds.Deployment].map(kindId));
/** What a member may rely on until it is gone or replaced. */
const SUPPORTING = new Set([kinds.Service, kinds.ConfigMap, kinds.Secret, kinds.ServiceAccount].map(kindId));

/** Deletes the objects that we made and no longer render. */
export function planPruning(rendered: KubeObject[], live: Live, membersSettled: boolean): Sequence[] {
  const wanted = new Set(rendered.map((object) => objectId(object, object.metadata.name)));
  const unwanted = live.everything().filter((object) => {
    const { name, annotations, deletionTimestamp } = object.metadata;
    if (NEVER.has(kindId(object)) || wanted.has(objectId(object, name)) || deletionTimestamp) return false;
    if (annotations?.[stamps.generated] || !controllerOf(object)) return false;
    // What an earlier operator left may be in use, but for its budgets: a pod under two cannot be evicted.
    if (!isStamped(object)) return object.kind === kinds.PodDisruptionBudget.kind;
    return membersSettled || !SUPPORTING.has(kindId(object));
  });
  if (unwanted.length === 0) return [];

  const users = [...live.all(kinds.StatefulSet), ...live.all(kinds.Deployment), ...live.labelled(kinds.Pod)];
  const needed = new Set(users.flatMap((user) => neededBy(templateOf(user).spec)));
  return unwanted
    .filter((object) => !needed.has(objectId(object, object.metadata.name)))
    .map((object) => [confirm, { do: 'delete', live: object, why: 'prune' }]);
}

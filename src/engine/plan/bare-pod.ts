import { type Claim, kinds, type Pod } from '../../kube/kinds.ts';
import { hasLabels } from '../../kube/object.ts';
import type { Live } from '../live.ts';
import { type FinishedWorkload, ownLabels } from '../render/finish.ts';
import { withPodMetadata } from '../render/pod-spec.ts';
import { planClaimUpkeep } from './claim.ts';
import type { Draft } from './draft.ts';
import { confirm } from './step.ts';
import { resolveVolume } from './volume.ts';
import type { Target } from './workload.ts';

export function findPod(live: Live, { object, findBy }: FinishedWorkload): Pod | undefined {
  const named = live.get(kinds.Pod, object.metadata.name);
  return named ?? (findBy && live.all(kinds.Pod).find((pod) => hasLabels(pod.metadata.labels, findBy)));
}

/** Plans the claims that a workload mounts by name, and returns it with those of rebuilt volumes swapped in. */
export function planNamedClaims(draft: Draft, target: Target, rebuildable: boolean): Target {
  if (target.claims.length === 0) return target;
  const { live } = draft.situation;
  const pod = target.object.kind === kinds.Pod.kind ? (target.object as Pod) : undefined;
  const names = new Map<string, string>();
  const claims = target.claims.map((wanted): Claim => {
    const { name } = wanted.metadata;
    const resolved = resolveVolume(draft, {
      label:
        pod?.spec.volumes?.find((volume) => volume.persistentVolumeClaim?.claimName === name)?.name ?? name,
      wanted,
      builds: live.all(kinds.Claim).map(({ metadata }) => metadata.name),
      stateOf: (build) => {
        const claim = live.get(kinds.Claim, build);
        return { asked: claim, claims: claim ? [claim] : [] };
      },
      rebuildable: rebuildable && pod !== undefined,
    });
    const object = { ...wanted, ...resolved, metadata: { ...wanted.metadata, ...resolved.metadata } };
    const existing = live.get(kinds.Claim, object.metadata.name);
    names.set(name, object.metadata.name);
    if (!draft.mayWrite(object)) return object;
    if (existing) draft.main.push(planClaimUpkeep(draft, object, existing));
    else if (!draft.claims.has(object.metadata.name)) draft.first.push([{ do: 'create', object }]);
    draft.claims.add(object.metadata.name);
    return object;
  });
  if (!pod) return { ...target, claims };

  const volumes = pod.spec.volumes?.map((volume) => {
    const claimName = names.get(volume.persistentVolumeClaim?.claimName ?? '');
    return claimName
      ? { ...volume, persistentVolumeClaim: { ...volume.persistentVolumeClaim, claimName } }
      : volume;
  });
  const rebuilt = [...names].filter(([from, to]) => from !== to).map(([, to]) => to);
  return { ...target, claims, rebuilt, object: { ...pod, spec: { ...pod.spec, volumes } } };
}

/** Creates a missing pod. Replacing an outdated one is the group's business. */
export function planBarePod(
  draft: Draft,
  { object, incidental, claims, stopped }: Target,
  pod: Pod | undefined,
): void {
  const { operator, resource, live } = draft.situation;
  const labels = ownLabels(operator, resource.metadata.name);
  if (!pod) {
    const usable = ({ metadata }: Claim): boolean => {
      const claim = live.find(kinds.Claim, metadata.name);
      return !claim || (live.isOurs(claim) && !claim.metadata.deletionTimestamp);
    };
    if (!stopped && claims.every(usable) && draft.mayWrite(object))
      draft.main.push([{ do: 'create', object: withPodMetadata(object, incidental) }]);
  } else if (stopped && !pod.metadata.deletionTimestamp) {
    draft.main.push([confirm, { do: 'delete', live: pod, why: 'remove' }]);
  } else if (!hasLabels(pod.metadata.labels, labels)) {
    draft.main.push([{ do: 'patch', live: pod, patch: { metadata: { labels } }, why: 'label it' }]);
  }
}

import { isDeepStrictEqual } from 'node:util';
import type { V1PodTemplateSpec } from '@kubernetes/client-node';
import { type Claim, kinds, type StatefulSet } from '../../kube/kinds.ts';
import { nameOf } from '../../kube/object.ts';
import { withoutDuplicates } from '../render/duplicates.ts';
import { claimNames } from '../render/pod-spec.ts';
import { detach } from '../render/tracker.ts';
import { type ClaimTemplate, planClaimUpkeep, sizeOf } from './claim.ts';
import type { Draft } from './draft.ts';
import { isPinned } from './pin.ts';
import { confirm } from './step.ts';
import { resolveVolume } from './volume.ts';
import { planInPlace, replicasFor, successorOf, type Target } from './workload.ts';

export function claimTemplatesOf(set: StatefulSet | undefined): ClaimTemplate[] {
  return (set?.spec.volumeClaimTemplates ?? []) as ClaimTemplate[];
}

/** A set's claims, by the name of the template that they are from. */
function claimsByTemplate(draft: Draft, set: string): Map<string, Claim[]> {
  return Map.groupBy(draft.situation.live.claimsOf(set), ({ metadata: { name } }) =>
    name.slice(0, name.lastIndexOf(`-${set}-`)),
  );
}

function withMountsRenamed(template: V1PodTemplateSpec, names: Map<string, string>): V1PodTemplateSpec {
  const { spec } = template;
  if (!spec || [...names].every(([from, to]) => from === to)) return template;
  const renamed = <T extends { name: string }>(use: T): T => ({
    ...use,
    name: names.get(use.name) ?? use.name,
  });
  const rename = (containers: typeof spec.containers): typeof spec.containers =>
    containers.map((container) => ({
      ...container,
      volumeMounts: container.volumeMounts?.map(renamed),
      volumeDevices: container.volumeDevices?.map(renamed),
    }));
  const initContainers = spec.initContainers && rename(spec.initContainers);
  return { ...template, spec: { ...spec, containers: rename(spec.containers), initContainers } };
}

/** An adopted template may repeat a port or a variable, which apply refuses. Under OnDelete, this restarts nothing. */
function appliable(template: V1PodTemplateSpec): V1PodTemplateSpec {
  return { ...template, spec: template.spec && detach(withoutDuplicates(template.spec, () => {})) };
}

/** The parts of a set that only replacing it can change, with the API server's defaults. */
function immutablePart(set: StatefulSet): object {
  const { selector, serviceName = '', podManagementPolicy = 'OrderedReady' } = set.spec;
  const claims = claimTemplatesOf(set).map((claim) => {
    const spec = { volumeMode: 'Filesystem', ...claim.spec, resources: sizeOf(claim) };
    return [claim.metadata.name, spec];
  });
  return detach({ selector, serviceName, podManagementPolicy, claims: Object.fromEntries(claims) });
}

/** A pinned pod template mounts the volumes that the live set has, so no others can come or go. */
function volumesWhilePinned(draft: Draft, wanted: StatefulSet, live: StatefulSet): ClaimTemplate[] {
  const rendered = claimTemplatesOf(wanted);
  const isBuildOf = (claim: ClaimTemplate, { metadata }: ClaimTemplate): boolean =>
    [claim.metadata.name, claim.metadata.name.replace(/-r\d+$/, '')].includes(metadata.name);
  for (const { metadata } of rendered.filter(
    (each) => !claimTemplatesOf(live).some((has) => isBuildOf(has, each)),
  )) {
    const message = `volume ${metadata.name} is not in the adopted pods; run keelson restart to add it`;
    draft.notices.push({ path: 'spec', message });
  }
  return claimTemplatesOf(live).map((has) => rendered.find((each) => isBuildOf(has, each)) ?? has);
}

function noteUnseenClaims(draft: Draft, live: StatefulSet): void {
  const cluster = draft.situation.live;
  for (let ordinal = 0; ordinal < (live.spec.replicas ?? 0); ordinal++) {
    const pod = `${live.metadata.name}-${ordinal}`;
    const mounted = claimNames(cluster.get(kinds.Pod, pod)?.spec);
    const names = claimTemplatesOf(live).map(({ metadata }) => `${metadata.name}-${pod}`);
    draft.unseenClaims.push(
      ...names.filter((name) => mounted.includes(name) && !cluster.find(kinds.Claim, name)),
    );
  }
}

/** The set waits for its claims to grow before it is replaced, so that it keeps the old size if they cannot. */
function planChange(
  draft: Draft,
  target: Target,
  object: StatefulSet,
  live: StatefulSet,
  replaceNow: boolean,
): void {
  const { volumeClaimTemplates, revisionHistoryLimit, replicas } = live.spec;
  const inPlace = { ...object, spec: { ...object.spec, volumeClaimTemplates, revisionHistoryLimit } };
  const fitsLive = (set: StatefulSet): boolean => isDeepStrictEqual(immutablePart(set), immutablePart(live));
  if (fitsLive(object)) {
    draft.main.push(planInPlace(target, inPlace, live));
    return;
  }

  const successor = successorOf(
    { ...object, spec: { ...object.spec, replicas: object.spec.replicas ?? replicas } },
    target,
    live,
  );
  const entry = { uid: live.metadata.uid, successor: JSON.stringify(successor) };
  const volumesOf = (set: StatefulSet): string =>
    claimTemplatesOf(set)
      .map(({ metadata }) => metadata.name)
      .sort()
      .join();
  draft.replacements.push(successor);
  draft.wait(`${nameOf(live)} is being replaced; its pods keep running`);
  if (replaceNow) {
    draft.main.push([
      { do: 'prove', object: successor },
      confirm,
      { do: 'record', set: live.metadata.name, entry, now: true },
      { do: 'delete', live, why: 'replace', orphan: true },
    ]);
  } else if (volumesOf(object) === volumesOf(live) && fitsLive(inPlace)) {
    draft.main.push(planInPlace(target, inPlace, live));
  }
}

/**
 * Updates a set in place where it can. Otherwise it grows the claims, and then deletes the set without its
 * pods; the next pass creates the successor that the record holds.
 */
export function planStatefulSet(
  draft: Draft,
  target: Target,
  live: StatefulSet | undefined,
  can: { rebuild: boolean; replace: boolean },
): void {
  const wanted = target.object as StatefulSet;
  const { name } = wanted.metadata;
  const pinned = isPinned(target.template) ? live : undefined;
  const claims = claimsByTemplate(draft, name);
  const asked = new Map(claimTemplatesOf(live).map((claim) => [claim.metadata.name, claim]));
  if (live) noteUnseenClaims(draft, live);

  const names = new Map<string, string>();
  const volumes = (pinned ? volumesWhilePinned(draft, wanted, pinned) : claimTemplatesOf(wanted)).map(
    (claim) => {
      const resolved = resolveVolume(draft, {
        label: claim.metadata.name,
        wanted: claim,
        builds: [...asked.keys(), ...claims.keys()],
        stateOf: (build) => ({ asked: asked.get(build), claims: claims.get(build) ?? [] }),
        rebuildable: can.rebuild,
      });
      const earlier = [...asked.keys()].filter(
        (build) => build.replace(/-r\d+$/, '') === claim.metadata.name,
      );
      for (const from of [claim.metadata.name, ...earlier]) names.set(from, resolved.metadata.name);
      return resolved;
    },
  );
  // Claims of ordinals that the set no longer has keep their size until they are used again.
  const replicas = replicasFor(draft.situation, target, live);
  const count = Math.max(replicas ?? 0, live?.spec.replicas ?? 0, wanted.spec.replicas ?? 0);
  const growth = volumes.flatMap((volume) =>
    (claims.get(volume.metadata.name) ?? [])
      .filter(({ metadata }) => Number(metadata.name.slice(metadata.name.lastIndexOf('-') + 1)) < count)
      .flatMap((claim) => planClaimUpkeep(draft, volume, claim)),
  );

  const { selector, serviceName, podManagementPolicy, template } = (pinned ?? wanted).spec;
  const spec = {
    ...wanted.spec,
    ...detach({ selector, serviceName, podManagementPolicy }),
    replicas,
    template: withMountsRenamed(
      pinned && draft.situation.operator.members ? appliable(template) : template,
      names,
    ),
    volumeClaimTemplates: volumes.length > 0 ? volumes : undefined,
  };
  const object = { ...wanted, spec };
  draft.main.push(...growth.map((step) => [step]));
  if (!live) draft.main.push(planInPlace(target, object, live));
  else planChange(draft, target, object, live, can.replace && growth.length === 0);
}

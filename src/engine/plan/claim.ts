import type { V1PersistentVolumeClaimSpec } from '@kubernetes/client-node';
import type { Claim } from '../../kube/kinds.ts';
import { mergeDiff } from '../../kube/merge-patch.ts';
import { isOwnedBy, type Metadata, nameOf } from '../../kube/object.ts';
import { parseQuantity } from '../../kube/quantity.ts';
import { stamps } from '../annotations.ts';
import type { Resource } from '../operator.ts';
import type { Draft } from './draft.ts';
import type { Sequence } from './step.ts';

/** A claim, or a StatefulSet's template for claims. */
export interface ClaimTemplate {
  metadata: Pick<Metadata, 'name' | 'labels' | 'annotations'>;
  spec: V1PersistentVolumeClaimSpec;
}

export function sizeOf({ spec }: ClaimTemplate): number {
  return parseQuantity(spec.resources?.requests?.storage);
}

export function capacityOf(claim: Claim): number {
  return parseQuantity(claim.status?.capacity?.storage ?? claim.spec.resources?.requests?.storage);
}

export function isBound(claim: Claim): boolean {
  return claim.status?.phase === 'Bound';
}

export function isDeletable({ metadata }: ClaimTemplate): boolean {
  return metadata.annotations?.[stamps.reclaim] === 'Delete';
}

/** A claim is the resource's dependant, and so is collected with it, only if the spec says to delete it. */
export function ownership(resource: Resource, claim: Claim, deletable: boolean): Partial<Metadata> {
  if (isOwnedBy(claim, resource) === deletable) return {};
  const {
    apiVersion,
    kind,
    metadata: { name, uid = '' },
  } = resource;
  const others = (claim.metadata.ownerReferences ?? []).filter((owner) => owner.uid !== uid);
  return { ownerReferences: deletable ? [...others, { apiVersion, kind, name, uid }] : others };
}

function expansionFailure({ status }: Claim): string | undefined {
  const error = status?.conditions?.find(
    ({ type, status }) => type.endsWith('ResizeError') && status === 'True',
  );
  const state = status?.allocatedResourceStatuses?.storage;
  return error?.message ?? (/Infeasible|Failed/.test(state ?? '') ? state : undefined);
}

function planGrowth(draft: Draft, wanted: ClaimTemplate, claim: Claim): Sequence {
  const storage = wanted.spec.resources?.requests?.storage;
  if (!isBound(claim) || !(sizeOf(wanted) > capacityOf(claim) || sizeOf(wanted) > sizeOf(claim))) return [];
  const failure = sizeOf(wanted) === sizeOf(claim) && expansionFailure(claim);
  if (failure) {
    draft.stall(
      'ExpansionFailed',
      `${nameOf(claim)} cannot grow to ${storage}: ${failure}; ask for less, or free space`,
    );
  } else draft.wait(`${nameOf(claim)} is growing to ${storage}`);
  if (sizeOf(wanted) === sizeOf(claim)) return [];
  return [
    {
      do: 'patch',
      live: claim,
      patch: { spec: { resources: { requests: { storage } } } },
      why: `grow to ${storage}`,
    },
  ];
}

/** Brings a claim's labels, owner and size into line. Returns the growth, for the caller to place. */
export function planClaimUpkeep(draft: Draft, wanted: ClaimTemplate, claim: Claim): Sequence {
  if (draft.claims.has(claim.metadata.name) || claim.metadata.deletionTimestamp) return [];
  draft.claims.add(claim.metadata.name);
  const { labels = {}, annotations = {} } = claim.metadata;
  const next = {
    labels: { ...labels, ...wanted.metadata.labels },
    annotations: { ...annotations, [stamps.reclaim]: undefined, ...wanted.metadata.annotations },
    ...ownership(draft.situation.resource, claim, isDeletable(wanted)),
  };
  const metadata = mergeDiff({ labels, annotations }, next);
  if (metadata) {
    const exact = 'ownerReferences' in metadata;
    draft.main.push([{ do: 'patch', live: claim, patch: { metadata }, why: 'update its metadata', exact }]);
  }
  return planGrowth(draft, wanted, claim);
}

/** Takes the owner reference that an earlier operator set off each claim that is to be kept. */
export function planRelease(resource: Resource, claims: Claim[]): Sequence[] {
  return claims
    .filter((claim) => isOwnedBy(claim, resource) && !isDeletable(claim))
    .map((live) => [
      {
        do: 'patch',
        live,
        patch: { metadata: ownership(resource, live, false) },
        why: 'keep it',
        exact: true,
      },
    ]);
}

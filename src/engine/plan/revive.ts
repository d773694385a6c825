import { kinds, type StatefulSet } from '../../kube/kinds.ts';
import type { Seat } from './census.ts';
import { claimTemplatesOf } from './stateful-set.ts';
import type { Sequence } from './step.ts';

/**
 * Makes a pod as its set's controller would. That controller stops at the first pod that lacks a claim, and
 * would not bring back a higher one until the lower ones are replaced, which must wait for it.
 */
export function planRevival({ name, ordinal, claims }: Seat, set: StatefulSet): Sequence {
  const { namespace, uid = '' } = set.metadata;
  const { template, selector, serviceName } = set.spec;
  const volumes = claimTemplatesOf(set).map((claim) => ({
    claim,
    claimName: `${claim.metadata.name}-${name}`,
  }));
  const missing = volumes.filter(
    ({ claimName }) => !claims.some(({ metadata }) => metadata.name === claimName),
  );
  const pod = {
    apiVersion: 'v1',
    kind: kinds.Pod.kind,
    metadata: {
      name,
      namespace,
      annotations: template.metadata?.annotations,
      labels: {
        ...template.metadata?.labels,
        'controller-revision-hash': set.status?.updateRevision ?? '',
        'statefulset.kubernetes.io/pod-name': name,
        'apps.kubernetes.io/pod-index': String(ordinal),
      },
      ownerReferences: [
        {
          apiVersion: set.apiVersion,
          kind: set.kind,
          name: set.metadata.name,
          uid,
          controller: true,
          blockOwnerDeletion: true,
        },
      ],
    },
    spec: {
      ...template.spec,
      hostname: name,
      subdomain: serviceName,
      volumes: [
        ...volumes.map(({ claim, claimName }) => ({
          name: claim.metadata.name,
          persistentVolumeClaim: { claimName },
        })),
        ...(template.spec?.volumes ?? []).filter(
          (volume) => !volumes.some(({ claim }) => claim.metadata.name === volume.name),
        ),
      ],
    },
  };
  const newClaims = missing.map(({ claim: { metadata, spec }, claimName }) => ({
    apiVersion: 'v1',
    kind: kinds.Claim.kind,
    metadata: {
      name: claimName,
      namespace,
      labels: { ...metadata.labels, ...selector.matchLabels },
      annotations: metadata.annotations,
    },
    spec,
  }));
  return [...newClaims, pod].map((object) => ({ do: 'create', object }));
}

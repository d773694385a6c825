import { LRUCache } from 'lru-cache';
import { isKind, kinds, type Pod } from '../../kube/kinds.ts';
import type { FieldSet, KubeObject, ManagedFields } from '../../kube/object.ts';

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

/** Field sets are a third of an object, and those of a fleet are mostly the same, so they are shared. */
const fieldSets = new LRUCache<string, FieldSet>({ max: 500 });

function shared({ manager, operation, time, fieldsV1 }: ManagedFields): ManagedFields {
  delete fieldsV1['f:metadata']?.['f:ownerReferences'];
  const text = JSON.stringify(fieldsV1);
  const known = fieldSets.get(text);
  if (!known) fieldSets.set(text, fieldsV1);
  return { manager, operation, time, fieldsV1: known ?? fieldsV1 };
}

/** Drops what only the scheduler and the kubelet use. */
function trimPod({ spec, status }: Pod): void {
  spec.affinity = spec.tolerations = spec.topologySpreadConstraints = undefined;
  for (const container of spec.containers) {
    container.livenessProbe = container.readinessProbe = container.startupProbe = undefined;
    container.resources = container.securityContext = undefined;
  }
  for (const container of status?.containerStatuses ?? []) {
    container.volumeMounts = container.resources = container.allocatedResources = container.user = undefined;
  }
}

/** For what is only read: resources, pods and inputs. */
export function trimRead<T extends KubeObject>(object: T): T {
  object.metadata.managedFields = undefined;
  delete object.metadata.annotations?.[LAST_APPLIED];
  if (isKind(object, kinds.Pod)) trimPod(object);
  return object;
}

/** For a resource's objects. Those that the engine applies keep their field sets, which show drift. */
export function trimOwned<T extends KubeObject>(object: T): T {
  const applied = !isKind(object, kinds.Pod) && !isKind(object, kinds.Claim);
  const entries = applied ? object.metadata.managedFields : undefined;
  trimRead(object).metadata.managedFields = entries
    ?.filter(({ subresource }) => subresource !== 'status')
    .map(shared);
  return object;
}

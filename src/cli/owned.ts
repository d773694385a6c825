import { ownedKinds, selectorOf } from '../engine/watched.ts';
import type { Client } from '../kube/client.ts';
import { hasCode } from '../kube/errors.ts';
import { type KubeObject, keyOf, nameOf } from '../kube/object.ts';
import type { Found } from './targets.ts';

function absentOrForbidden(error: unknown): KubeObject[] {
  if (hasCode(error, 403, 404)) return [];
  throw error;
}

/** `Kind/name` of each resource's objects, with one request for each kind. Members stand for their pods. */
export async function ownedObjects(client: Client, all: Found[]): Promise<Map<Found, string[]>> {
  const owned = new Map(all.map((found) => [found, [] as string[]]));
  for (const operator of new Set(all.map((found) => found.operator))) {
    const ours = all.filter((found) => found.operator === operator);
    const byKey = new Map(ours.map((found) => [keyOf(found.resource.metadata), owned.get(found)]));
    const common = (field: 'name' | 'namespace'): string | undefined => {
      const [first, ...others] = new Set(ours.map(({ resource }) => resource.metadata[field]));
      return others.length === 0 ? first : undefined;
    };
    // A name that is too long for a label has no objects, and the server would refuse it in a selector.
    const labelSelector = selectorOf(
      operator,
      common('name')
        ?.slice(0, 63)
        .replace(/[-.]+$/, ''),
    );
    const scope = { namespace: common('namespace'), labelSelector, metadataOnly: true };
    const kinds = ownedKinds(operator).filter(({ kind }) => kind !== 'Pod' || !operator.members);
    const lists = await Promise.all(kinds.map((kind) => client.list(kind, scope).catch(absentOrForbidden)));
    for (const object of lists.flat()) {
      const { namespace, labels } = object.metadata;
      byKey.get(keyOf({ namespace, name: labels?.[operator.labels.owner] ?? '' }))?.push(nameOf(object));
    }
  }
  return owned;
}

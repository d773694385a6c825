import { type FieldSet, isRecord, type KubeObject } from '../../kube/object.ts';

export const MANAGER = 'keelson';

/** What the API server does not track, or the cache does not keep. */
const UNTRACKED = new Set(['name', 'namespace', 'ownerReferences', 'creationTimestamp']);

export function appliedFields(live: KubeObject): FieldSet {
  const ours = live.metadata.managedFields?.find(
    (entry) => entry.manager === MANAGER && entry.operation === 'Apply',
  );
  return ours?.fieldsV1 ?? {};
}

function isEmpty(value: unknown): boolean {
  return (
    value === null ||
    value === undefined ||
    (typeof value === 'object' && Object.values(value).every(isEmpty))
  );
}

function elementFor(item: unknown, fields: FieldSet): string | undefined {
  if (!isRecord(item)) return `v:${JSON.stringify(item)}`;
  // A key that the item leaves out, such as a port's protocol, was filled in with its default.
  const matches = (element: string): boolean =>
    element.startsWith('k:') &&
    Object.entries(JSON.parse(element.slice(2))).every(([key, value]) => (item[key] ?? value) === value);
  return (
    Object.keys(fields).findLast((element) => matches(element) && !lostIn(item, fields[element] ?? {})) ??
    Object.keys(fields).find(matches)
  );
}

function lostIn(value: unknown, fields: FieldSet): string[] | undefined {
  // A set with no elements stands for the whole value.
  if (typeof value !== 'object' || value === null || Object.keys(fields).length === 0) return undefined;
  for (const [key, inner] of Object.entries(value)) {
    if (isEmpty(inner)) continue;
    const element = Array.isArray(value) ? elementFor(inner, fields) : `f:${key}`;
    const owned = element === undefined ? undefined : fields[element];
    const lost = owned ? lostIn(inner, owned) : [];
    if (lost) return [element ?? '', ...lost];
  }
  return undefined;
}

/**
 * The first field of `object` that we no longer own in `live`, as field set elements. Whoever changes or
 * removes an applied field takes it from us, so this finds drift without comparing values, and a default or
 * a normalised quantity is never mistaken for it.
 */
export function lostField(object: KubeObject, live: KubeObject): string[] | undefined {
  const { apiVersion: _version, kind: _kind, status: _status, metadata, ...body } = object;
  const tracked = Object.fromEntries(Object.entries(metadata).filter(([key]) => !UNTRACKED.has(key)));
  return lostIn({ ...body, metadata: tracked }, { '.': {}, ...appliedFields(live) });
}

export function owns(fields: FieldSet, elements: string[]): boolean {
  return elements.reduce<FieldSet | undefined>((set, element) => set?.[element], fields) !== undefined;
}

/** Who has a field now, or else who wrote last. Removing a field leaves no trace of who did it. */
export function rivalFor(live: KubeObject, elements: string[]): string | undefined {
  const others = (live.metadata.managedFields ?? [])
    .filter(({ manager }) => manager !== MANAGER)
    .sort((a, b) => (b.time ?? '').localeCompare(a.time ?? ''));
  return (others.find(({ fieldsV1 }) => owns(fieldsV1, elements)) ?? others[0])?.manager;
}

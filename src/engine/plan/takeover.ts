import { kindId, kinds } from '../../kube/kinds.ts';
import type { FieldSet, KubeObject, ManagedFields } from '../../kube/object.ts';
import type { Operator, Resource } from '../operator.ts';
import { appliedFields, MANAGER, owns } from './field-set.ts';

function union(a: FieldSet, b: FieldSet): FieldSet {
  const elements = new Set([...Object.keys(a), ...Object.keys(b)]);
  return Object.fromEntries(
    [...elements].map((element) => [element, union(a[element] ?? {}, b[element] ?? {})]),
  );
}

/**
 * What becomes ours, so that the first apply removes it unless we render it too. The rest is left with no
 * owner and keeps its value: a Service's allocated and immutable fields, a workload's template, which is
 * pinned, and labels and annotations.
 */
function inherited(live: KubeObject, fields: FieldSet): FieldSet {
  const { 'f:metadata': _metadata, 'f:status': _status, ...body } = fields;
  if ([kinds.StatefulSet, kinds.Deployment].some((kind) => kindId(kind) === kindId(live))) return {};
  if (kindId(live) === kindId(kinds.Secret)) return body['f:data'] ? { 'f:data': body['f:data'] } : {};
  if (kindId(live) !== kindId(kinds.Service)) return body;
  const ports = Object.keys(fields['f:spec']?.['f:ports'] ?? {}).filter((element) =>
    element.startsWith('k:'),
  );
  return ports.length > 0
    ? { 'f:spec': { 'f:ports': Object.fromEntries(ports.map((port) => [port, {}])) } }
    : {};
}

/**
 * The `managedFields` that an adopted object needs before its first apply, or undefined if it has them. Apply
 * cannot remove a field that another manager owns, so the earlier operator's entries have to go.
 */
export function takeOverFields(
  operator: Operator,
  resource: Resource,
  live: KubeObject,
): ManagedFields[] | undefined {
  const ownerReference = [
    'f:metadata',
    'f:ownerReferences',
    `k:${JSON.stringify({ uid: resource.metadata.uid })}`,
  ];
  const isPredecessor = ({ manager, subresource, fieldsV1 }: ManagedFields): boolean =>
    manager !== MANAGER &&
    !subresource &&
    (owns(fieldsV1, ownerReference) || (operator.predecessor?.fieldManagers.includes(manager) ?? false));
  const entries = live.metadata.managedFields ?? [];
  const old = entries.filter(isPredecessor);
  if (old.length === 0) return undefined;

  // An entry with no fields is dropped, and an object with no entries gets one that owns everything.
  const label = { 'f:metadata': { 'f:labels': { [`f:${operator.labels.owner}`]: {} } } };
  const fieldsV1 = old
    .map((entry) => inherited(live, entry.fieldsV1))
    .reduce(union, union(appliedFields(live), label));
  const others = entries.filter(
    (entry) => !isPredecessor(entry) && !(entry.manager === MANAGER && entry.operation === 'Apply'),
  );
  return [
    ...others,
    { manager: MANAGER, operation: 'Apply', apiVersion: live.apiVersion, fieldsType: 'FieldsV1', fieldsV1 },
  ];
}

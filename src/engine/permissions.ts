import type { V1PolicyRule } from '@kubernetes/client-node';
import { groupOf, type Kind, kinds } from '../kube/kinds.ts';
import { kindOf, type Operator } from './operator.ts';
import { ownedKinds } from './watched.ts';

type Grant = [kind: Kind, verbs: string[], subresource?: string];

const READ = ['get', 'list', 'watch'];
const WRITE = [...READ, 'create', 'patch', 'delete'];

function grantsOf(operator: Operator): Grant[] {
  const own = kindOf(operator.api);
  const grants: Grant[] = [
    [own, [...READ, 'patch']],
    [own, ['patch'], 'status'],
    // Some clusters demand this of whoever sets an owner reference that blocks deletion.
    [own, ['update'], 'finalizers'],
    [kinds.Event, ['create']],
    [kinds.Secret, READ],
    [kinds.ConfigMap, READ],
    ...ownedKinds(operator).map((kind): Grant => [kind, WRITE]),
    ...(operator.reads ?? []).map(({ kind }): Grant => [kind, READ]),
  ];
  if (operator.produces.includes(kinds.StatefulSet))
    grants.push([kinds.StatefulSet, ['update'], 'finalizers']);
  if (operator.members) grants.push([kinds.Pod, ['patch'], 'status']);
  if (operator.task?.exec) grants.push([kinds.Pod, ['get', 'create'], 'exec']);
  return grants;
}

/** The RBAC rules that these operators need, and no more. */
export function permissionsOf(operators: Operator[]): V1PolicyRule[] {
  const rules = new Map<string, V1PolicyRule>();
  for (const [kind, verbs, subresource] of operators.flatMap(grantsOf)) {
    const group = groupOf(kind.apiVersion);
    const resource = subresource ? `${kind.plural}/${subresource}` : kind.plural;
    const key = `${group}/${resource}`;
    const granted = new Set([...(rules.get(key)?.verbs ?? []), ...verbs]);
    rules.set(key, { apiGroups: [group], resources: [resource], verbs: [...granted] });
  }
  const derived = [...rules].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, rule]) => rule);
  return [...derived, ...operators.flatMap(({ permissions = [] }) => permissions)];
}

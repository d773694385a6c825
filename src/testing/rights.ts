import { hash } from 'node:crypto';
import type { Operator } from '../engine/operator.ts';
import { permissionsOf } from '../engine/permissions.ts';
import { eventually } from '../sandbox/eventually.ts';
import type { User } from './user.ts';

const RBAC = 'rbac.authorization.k8s.io';

/** Resolves to the name of a user who has the rights that these operators ask for, and no others. */
export async function userFor(operators: Operator[], admin: User): Promise<string> {
  const rules = permissionsOf(operators);
  const name = `operator-${hash('sha256', JSON.stringify(rules)).slice(0, 8)}`;
  const common = { apiVersion: `${RBAC}/v1`, metadata: { name } };
  await admin.apply([
    { ...common, kind: 'ClusterRole', rules },
    {
      ...common,
      kind: 'ClusterRoleBinding',
      roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name },
      subjects: [{ apiGroup: RBAC, kind: 'User', name }],
    },
  ]);
  const [{ apiGroups = [], resources = [], verbs = [] } = {}] = rules;
  const review = {
    apiVersion: 'authorization.k8s.io/v1',
    kind: 'SubjectAccessReview',
    spec: { user: name, resourceAttributes: { group: apiGroups[0], resource: resources[0], verb: verbs[0] } },
  };
  await eventually(async () => rules.length === 0 || (await admin.create(review)).status.allowed);
  return name;
}

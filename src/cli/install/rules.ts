import type { V1PolicyRule } from '@kubernetes/client-node';
import type { Operator } from '../../engine/operator.ts';
import { permissionsOf } from '../../engine/permissions.ts';
import { type Kind, kinds } from '../../kube/kinds.ts';

export interface Rules {
  /** For each watched namespace. */
  watched: V1PolicyRule[];
  /** For each shared namespace that is not watched: reading what resources may refer to. */
  shared: V1PolicyRule[];
  /** For kinds that have no namespace. */
  cluster: V1PolicyRule[];
}

export function rulesOf(operators: Operator[]): Rules {
  const rules = permissionsOf(operators);
  const read = operators.flatMap(({ reads = [] }) => reads.map(({ kind }) => kind));
  const among = (some: Kind[]): V1PolicyRule[] =>
    rules.filter(({ resources }) => some.some(({ plural }) => resources?.includes(plural)));
  const cluster = among([...Object.values(kinds), ...read].filter(({ clusterScoped }) => clusterScoped));
  const referable = among([kinds.Secret, kinds.ConfigMap, ...read]).filter((rule) => !cluster.includes(rule));
  return {
    watched: rules.filter((rule) => !cluster.includes(rule)),
    shared: referable.map((rule) => ({ ...rule, verbs: ['get', 'list', 'watch'] })),
    cluster,
  };
}

import { type Kind, kindId, kinds } from '../kube/kinds.ts';
import type { Operator } from './operator.ts';

export function runsPods({ produces }: Operator): boolean {
  return produces.some((kind) =>
    [kinds.StatefulSet, kinds.Pod].some((other) => kindId(other) === kindId(kind)),
  );
}

/** The kinds among which a resource of this operator has objects. */
export function ownedKinds(operator: Operator): Kind[] {
  const all = [...operator.produces, ...(runsPods(operator) ? [kinds.Pod, kinds.Claim] : [])];
  return [...new Map(all.map((kind) => [kindId(kind), kind])).values()];
}

/** Selects the objects of one resource, or of all of this operator's. */
export function selectorOf({ labels }: Operator, name?: string): string {
  const common = Object.entries(labels.common).map(([key, value]) => `${key}=${value}`);
  return [...common, name === undefined ? labels.owner : `${labels.owner}=${name}`].join(',');
}

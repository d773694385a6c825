import type { k8s } from '../../index.ts';
import { type Component, commaSeparated } from './component.ts';

const SPREAD_OVER = ['topology.kubernetes.io/zone', 'kubernetes.io/hostname'];
const ARCHITECTURE = 'kubernetes.io/arch';

type Placement = Pick<k8s.V1PodSpec, 'affinity' | 'topologySpreadConstraints'>;

function oneOf(key: string, values: string[]): k8s.V1NodeSelectorRequirement {
  return { key, operator: 'In', values };
}

function nodeAffinityOf({ spec: { affinity } }: Component): k8s.V1NodeAffinity | undefined {
  const { nodeAffinity, nodeAffinityLabels = {}, architecture = [] } = affinity ?? {};
  const required = Object.keys(nodeAffinityLabels)
    .sort()
    .map((key) => oneOf(key, commaSeparated(nodeAffinityLabels[key])));
  if (architecture.length > 0) required.push(oneOf(ARCHITECTURE, architecture));
  if (required.length === 0) return nodeAffinity;

  // Terms are alternatives, so each must carry what is required.
  const terms = nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
  const nodeSelectorTerms = (terms?.length ? terms : [{}]).map((term: k8s.V1NodeSelectorTerm) => ({
    ...term,
    matchExpressions: [...(term.matchExpressions ?? []), ...required],
  }));
  const preferred = [
    ...(nodeAffinity?.preferredDuringSchedulingIgnoredDuringExecution ?? []),
    ...architecture.map((name, index) => ({
      weight: architecture.length - index,
      preference: { matchExpressions: [oneOf(ARCHITECTURE, [name])] },
    })),
  ];
  return {
    requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms },
    preferredDuringSchedulingIgnoredDuringExecution: preferred.length > 0 ? preferred : undefined,
  };
}

/** Only what the spec asks for. */
export function requestedPlacement(component: Component): Placement {
  const { podAffinity, podAntiAffinity } = component.spec.affinity ?? {};
  const affinity = { nodeAffinity: nodeAffinityOf(component), podAffinity, podAntiAffinity };
  return {
    affinity: Object.values(affinity).some(Boolean) ? affinity : undefined,
    topologySpreadConstraints: component.spec.topologySpreadConstraints?.constraints,
  };
}

/** What the spec asks for, over defaults that spread the pods across zones and nodes. */
export function spreadPlacement(component: Component): Placement {
  const { spec, selector } = component;
  const { affinity, topologySpreadConstraints: constraints = [] } = requestedPlacement(component);
  const { nodeAffinity, podAffinity, podAntiAffinity, nodeAffinityLabels } = spec.affinity ?? {};
  const labelSelector = { matchLabels: selector };
  const apart = {
    preferredDuringSchedulingIgnoredDuringExecution: SPREAD_OVER.map((topologyKey) => ({
      weight: 50,
      podAffinityTerm: { topologyKey, labelSelector },
    })),
  };
  const defaults = (spec.topologySpreadConstraints?.disableOperatorDefaults ? [] : SPREAD_OVER)
    .filter((key) => !constraints.some(({ topologyKey }) => topologyKey === key))
    .map((topologyKey) => ({ maxSkew: 1, topologyKey, whenUnsatisfiable: 'ScheduleAnyway', labelSelector }));
  const ownRules = nodeAffinity ?? podAffinity ?? podAntiAffinity ?? nodeAffinityLabels;
  return {
    affinity: ownRules ? affinity : { ...affinity, podAntiAffinity: apart },
    topologySpreadConstraints: [...defaults, ...constraints],
  };
}

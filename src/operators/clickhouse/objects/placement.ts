import type { k8s, Labels } from '../../../index.ts';
import { label } from '../labels.ts';
import type { Host } from '../model/host.ts';
import { expandAll } from '../model/scope.ts';
import type { PodTemplate } from '../schema/spec.ts';

type Rule = NonNullable<PodTemplate['podDistribution']>[number];

/** The label by which each kind of rule finds other hosts. */
const APART: Record<string, string> = {
  ClickHouseAntiAffinity: 'app',
  ShardAntiAffinity: 'shard',
  ReplicaAntiAffinity: 'replica',
  MaxNumberPerNode: 'clusterScopeCycleIndex',
};
const AWAY_FROM_OTHERS: Record<string, string> = {
  AnotherNamespaceAntiAffinity: 'namespace',
  AnotherClickHouseInstallationAntiAffinity: 'chi',
  AnotherClusterAntiAffinity: 'cluster',
};
const TOGETHER: Record<string, string> = {
  NamespaceAffinity: 'namespace',
  ClickHouseInstallationAffinity: 'chi',
  ClusterAffinity: 'cluster',
  ShardAffinity: 'shard',
  ReplicaAffinity: 'replica',
};

const SCOPES: Record<string, string[]> = {
  Namespace: ['namespace'],
  ClickHouseInstallation: ['namespace', 'chi'],
  Cluster: ['namespace', 'chi', 'cluster'],
  Shard: ['namespace', 'chi', 'cluster', 'shard'],
  Replica: ['namespace', 'chi', 'cluster', 'replica'],
};

const CIRCULAR = [
  'ShardAntiAffinity',
  'ReplicaAntiAffinity',
  'MaxNumberPerNode',
  'PreviousTailAffinity',
  'NamespaceAffinity',
  'ClickHouseInstallationAffinity',
  'ClusterAffinity',
] as const;

function rulesOf({ podDistribution = [], distribution }: PodTemplate): Rule[] {
  const rules: Rule[] = distribution === 'OnePerHost' ? [{ type: 'ClickHouseAntiAffinity' }] : [];
  return [...rules, ...podDistribution].flatMap((rule): Rule | Rule[] =>
    rule.type === 'CircularReplication'
      ? CIRCULAR.map((type) => ({ type, scope: rule.scope, topologyKey: rule.topologyKey }))
      : rule,
  );
}

/** A zone narrows each of the user's own terms, since the scheduler takes a node that matches any one. */
function nodeAffinityOf({ zone, spec }: PodTemplate): k8s.V1NodeAffinity | undefined {
  const given = spec?.affinity?.nodeAffinity;
  if (!zone?.values?.length) return given;
  const inZone = { key: zone.key || 'topology.kubernetes.io/zone', operator: 'In', values: zone.values };
  const terms = given?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [{}];
  const nodeSelectorTerms = terms.map((term) => ({
    ...term,
    matchExpressions: [...(term.matchExpressions ?? []), inZone],
  }));
  return { ...given, requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } };
}

function withTerms(
  given: k8s.V1PodAffinity | undefined,
  required: k8s.V1PodAffinityTerm[],
  preferred: k8s.V1PodAffinityTerm[] = [],
): k8s.V1PodAffinity | undefined {
  if (required.length + preferred.length === 0) return given;
  const some = <T>(own: T[] = [], more: T[]): T[] | undefined =>
    own.length + more.length > 0 ? [...own, ...more] : undefined;
  return {
    requiredDuringSchedulingIgnoredDuringExecution: some(
      given?.requiredDuringSchedulingIgnoredDuringExecution,
      required,
    ),
    preferredDuringSchedulingIgnoredDuringExecution: some(
      given?.preferredDuringSchedulingIgnoredDuringExecution,
      preferred.map((podAffinityTerm) => ({ weight: 1, podAffinityTerm })),
    ),
  };
}

/** A host's affinity, and the labels that its rules need on its pod. */
export function placementOf(host: Host): { affinity?: k8s.V1Affinity; labels: Labels } {
  const template = host.podTemplate;
  if (!template) return { labels: {} };
  const rules = rulesOf(template);
  const labels: Labels = {};
  if (rules.some(({ type }) => type === 'MaxNumberPerNode' || type === 'PreviousTailAffinity')) {
    for (const name of ['clusterScopeIndex', 'clusterScopeCycleIndex'])
      labels[label(name)] = `${host.macros[name]}`;
  }
  const own = { ...host.selector, ...labels };
  const like = (names: string[]): Labels =>
    Object.fromEntries(names.map((name) => [label(name), own[label(name)] ?? '']));

  const [apart, near, preferred]: [
    k8s.V1PodAffinityTerm[],
    k8s.V1PodAffinityTerm[],
    k8s.V1PodAffinityTerm[],
  ] = [[], [], []];
  for (const rule of rules) {
    const type = rule.type ?? '';
    const term = (labelSelector: k8s.V1LabelSelector): k8s.V1PodAffinityTerm => ({
      labelSelector,
      topologyKey: rule.topologyKey || 'kubernetes.io/hostname',
    });
    if (APART[type]) {
      apart.push(term({ matchLabels: like([APART[type], ...(SCOPES[rule.scope || 'Cluster'] ?? [])]) }));
    } else if (AWAY_FROM_OTHERS[type]) {
      const key = label(AWAY_FROM_OTHERS[type]);
      apart.push(term({ matchExpressions: [{ key, operator: 'NotIn', values: [own[key] ?? ''] }] }));
    } else if (TOGETHER[type]) {
      preferred.push(term({ matchLabels: like([TOGETHER[type]]) }));
    } else if (type === 'PreviousTailAffinity') {
      const tail = `${host.macros.clusterScopeCycleHeadPointsToPreviousCycleTail}`;
      const matchLabels = { ...like(SCOPES.Cluster ?? []), [label('clusterScopeIndex')]: tail };
      near.push(term({ matchLabels }));
    }
  }
  const given = template.spec?.affinity;
  const affinity = {
    nodeAffinity: nodeAffinityOf(template),
    podAffinity: withTerms(given?.podAffinity, near, preferred),
    podAntiAffinity: withTerms(given?.podAntiAffinity, apart),
  };
  return { labels, affinity: Object.values(affinity).some(Boolean) ? expandAll(affinity, host) : undefined };
}

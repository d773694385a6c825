import { label } from '../labels.ts';
import type { PodTemplate, ServiceTemplate } from '../schema/spec.ts';
import { isOn } from '../schema/values.ts';
import type { Level } from './catalog.ts';
import type { Installation } from './installation.ts';
import type { Place } from './layout.ts';
import { at } from './merge.ts';
import { type Listeners, listenersOf } from './ports.ts';
import { expand, namePart, type Scope } from './scope.ts';

/** One server, which has a StatefulSet, a Service and a ConfigMap of its own. */
export interface Host extends Place, Scope, Listeners {
  statefulSet: string;
  pod: string;
  /** Also its name as a replica. */
  service: string;
  /** What the other hosts call it. */
  address: string;
  podTemplate: PodTemplate | undefined;
  serviceTemplate: ServiceTemplate | undefined;
  /** Where its templates are named, nearest first. */
  templateLevels: Level[];
}

const HOST_NAME = 'chi-{chi}-{cluster}-{host}';

/** MaxNumberPerNode deals the hosts into that many cycles, and keeps the hosts of one cycle apart. */
function cycleMacros({ index, total }: Place, template: PodTemplate | undefined): Scope['macros'] {
  const cycles = template?.podDistribution?.findLast(({ type }) => type === 'MaxNumberPerNode')?.number;
  const size = Math.ceil(total / (cycles || 1));
  const offset = index.cluster % size;
  return {
    clusterScopeCycleIndex: Math.floor(index.cluster / size),
    clusterScopeCycleOffset: offset,
    clusterScopeCycleHeadPointsToPreviousCycleTail: Math.max(index.cluster - (offset === 0 ? 1 : 0), 0),
  };
}

export function addressOf(chi: Installation, service: string): string {
  return isOn(chi.spec.defaults?.replicasUseFQDN) ? `${service}.${chi.domain}` : service;
}

export function hostOf(chi: Installation, place: Place): Host {
  const { catalog, inputs } = chi;
  const { shard, index } = place;
  const named = [...place.levels, chi.spec.defaults];
  const hostTemplate = catalog.nearest('hostTemplates', named, 'hostTemplate');
  for (const key of ['name', 'settings', 'files']) {
    if (hostTemplate?.spec) inputs.ignore(at(hostTemplate.spec, key), 'set it on the host, in the layout');
  }
  const templateLevels = [...named, hostTemplate?.spec];
  const podTemplate = catalog.nearest('podTemplates', templateLevels, 'podTemplate');
  const serviceTemplate = catalog.nearest('serviceTemplates', templateLevels, 'replicaServiceTemplate');
  const macros = {
    ...shard.macros,
    replica: namePart(place.replica),
    replicaIndex: index.shard,
    host: namePart(place.name),
    shardScopeIndex: index.shard,
    replicaScopeIndex: shard.macros.shardIndex ?? 0,
    clusterScopeIndex: index.cluster,
    chiScopeIndex: index.installation,
    chiScopeCycleIndex: 0,
    chiScopeCycleOffset: index.installation,
    ...cycleMacros(place, podTemplate),
  };
  const statefulSet = expand(podTemplate?.generateName || HOST_NAME, { macros });
  const service = expand(serviceTemplate?.generateName || HOST_NAME, { macros });
  return {
    ...place,
    ...listenersOf(chi, place, hostTemplate, podTemplate),
    selector: { ...shard.selector, [label('replica')]: place.replica },
    macros,
    statefulSet,
    pod: `${statefulSet}-0`,
    service,
    address: addressOf(chi, service),
    podTemplate,
    serviceTemplate,
    templateLevels,
  };
}

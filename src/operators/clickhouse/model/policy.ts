import type { ClusterSpec, Spec } from '../schema/spec.ts';
import { type Flag, isOn } from '../schema/values.ts';
import type { Installation } from './installation.ts';
import { at } from './merge.ts';
import { nearest } from './ports.ts';

/** How the hosts of one cluster are added, restarted and removed. */
export interface Policy {
  schema: { replica: 'All' | 'None'; shard: 'All' | 'DistributedTablesOnly' | 'None' };
  wait: { exclude: boolean; queries: boolean; include: boolean; restarted: boolean; added: boolean };
  /** Bounds `wait.exclude`. */
  excludeSeconds?: number;
  maxLagSeconds: number;
  drop: { removed: boolean; lost: boolean };
  startupProbe: boolean;
  /** How many shards may restart at once. */
  parallelShards?: number;
}

type Reconcile = NonNullable<Spec['reconcile']>;
type HostRules = NonNullable<Reconcile['host']>;

export function reconcileOf({ spec }: Installation): Reconcile {
  return spec.reconciling ?? spec.reconcile ?? {};
}

function reportFixed({ inputs }: Installation, { wait, drop }: HostRules): void {
  if (wait?.probes && isOn(wait.probes.readiness) === false) {
    inputs.ignore(at(wait.probes, 'readiness'), 'a host counts as up only once its pod is ready');
  }
  if (drop?.replicas && isOn(drop.replicas.active)) {
    inputs.ignore(at(drop.replicas, 'active'), 'a replica is dropped only after its session has ended');
  }
}

/** Reports the clean-up rules that differ from what is always done. */
export function reportCleanup(chi: Installation): void {
  const { unknownObjects = {}, reconcileFailedObjects = {} } = reconcileOf(chi).cleanup ?? {};
  for (const kind of ['statefulSet', 'pvc', 'configMap', 'service'] as const) {
    if (reconcileFailedObjects[kind] === 'Delete') {
      chi.inputs.ignore(at(reconcileFailedObjects, kind), 'a failure never deletes anything');
    }
    if (kind === 'pvc' && unknownObjects[kind] === 'Delete') {
      chi.inputs.ignore(at(unknownObjects, kind), 'a claim is deleted only if its reclaimPolicy is Delete');
    } else if (kind !== 'pvc' && unknownObjects[kind] === 'Retain') {
      chi.inputs.ignore(at(unknownObjects, kind), 'what the spec no longer has is drained and deleted');
    }
  }
}

export function policyOf(chi: Installation, cluster: Partial<ClusterSpec>, shards: number): Policy {
  const reconcile = reconcileOf(chi);
  const levels = [cluster.reconcile ?? {}, reconcile];
  const rules = levels.map((level) => level.host ?? {});
  for (const each of rules) reportFixed(chi, each);
  const on = (pick: (host: HostRules) => Flag): boolean | undefined =>
    nearest(rules, (host) => isOn(pick(host)));
  const threads = nearest(levels, ({ runtime }) => runtime?.reconcileShardsThreadsNumber);
  const percent = nearest(levels, ({ runtime }) => runtime?.reconcileShardsMaxConcurrencyPercent);
  const share = percent ? Math.max(1, Math.round((shards * percent) / 100)) : undefined;
  return {
    schema: { replica: cluster.schemaPolicy?.replica || 'All', shard: cluster.schemaPolicy?.shard || 'All' },
    wait: {
      exclude: on(({ wait }) => wait?.exclude) ?? reconcile.policy !== 'nowait',
      queries: on(({ wait }) => wait?.queries) ?? reconcile.policy !== 'nowait',
      include: on(({ wait }) => wait?.include) ?? true,
      restarted: on(({ wait }) => wait?.replicas?.all) ?? true,
      added: on(({ wait }) => wait?.replicas?.new) ?? true,
    },
    excludeSeconds: reconcile.configMapPropagationTimeout,
    maxLagSeconds: nearest(rules, ({ wait }) => wait?.replicas?.delay) ?? 10,
    drop: {
      removed: on(({ drop }) => drop?.replicas?.onDelete) ?? true,
      lost: on(({ drop }) => drop?.replicas?.onLostVolume) ?? true,
    },
    startupProbe: on(({ wait }) => wait?.probes?.startup) ?? false,
    parallelShards: threads && share ? Math.min(threads, share) : (threads ?? share),
  };
}

import { label } from '../labels.ts';
import type { ClusterSpec, HostSpec, ShardSpec } from '../schema/spec.ts';
import { MAX_HOSTS } from '../schema/values.ts';
import { type Host, hostOf } from './host.ts';
import type { Installation } from './installation.ts';
import { at } from './merge.ts';
import { namePart, type Scope } from './scope.ts';

export interface Cluster extends Scope {
  name: string;
  spec: ClusterSpec;
  shards: Shard[];
}

export interface Shard extends Scope {
  name: string;
  spec: ShardSpec;
  cluster: Cluster;
  hosts: Host[];
}

/** Where a host stands in the grid. */
export interface Place {
  shard: Shard;
  name: string;
  replica: string;
  /** Its position in its shard, its cluster and the installation. */
  index: { shard: number; cluster: number; installation: number };
  /** The number of hosts in the installation. */
  total: number;
  /** The parts of the spec that it inherits from, nearest first, down to its cluster. */
  levels: Omit<HostSpec, 'name'>[];
}

const RESERVED = ['all-replicated', 'all-sharded', 'all-clusters'];

/** The number of replicas in each shard. */
function sizesOf({ layout = {} }: ClusterSpec): number[] {
  const { shards = [], replicas = [] } = layout;
  const longest = (...lengths: (number | undefined)[]): number => Math.max(1, ...lengths.map((n) => n ?? 0));
  const length = longest(
    layout.shardsCount,
    shards.length,
    ...replicas.flatMap((replica) => [replica.shardsCount, replica.shards?.length]),
  );
  const own = shards.map((shard) => shard.replicasCount || shard.replicas?.length);
  const widest = longest(layout.replicasCount, replicas.length, ...own);
  return Array.from({ length }, (_, index) => own[index] || widest);
}

function placeOf(shard: Shard, row: number, column: number): Pick<Place, 'name' | 'replica' | 'levels'> {
  const { layout = {} } = shard.cluster.spec;
  const replicaSpec = layout.replicas?.[column];
  const replica = replicaSpec?.name || `${column}`;
  const own = [shard.spec.replicas?.[column], replicaSpec?.shards?.[row]].filter((spec) => !!spec);
  const given = own[0]?.name;
  const positional = [`${row}`, `${column}`, `${row}-${column}`];
  const parent = layout.shards?.length ? shard.spec : replicaSpec;
  return {
    name: given && !positional.includes(given) ? given : `${shard.name}-${replica}`,
    replica,
    levels: [...own, parent ?? {}, shard.cluster.spec],
  };
}

function shardOf(cluster: Cluster, row: number): Shard {
  const spec = cluster.spec.layout?.shards?.[row] ?? {};
  const name = spec.name || `${row}`;
  return {
    name,
    spec,
    cluster,
    hosts: [],
    selector: { ...cluster.selector, [label('shard')]: name },
    macros: { ...cluster.macros, shard: namePart(name), shardIndex: row },
  };
}

function checkSize(chi: Installation, specs: ClusterSpec[]): number {
  let total = 0;
  for (const spec of specs) {
    total += sizesOf(spec).reduce((sum, size) => sum + size);
    if (total > MAX_HOSTS) {
      chi.inputs.reject(at(spec, 'layout'), `makes more than ${MAX_HOSTS} hosts; split the installation`);
    }
  }
  return total;
}

/** Two hosts with one selector would count as each other's pods. */
function checkDistinct(chi: Installation, hosts: Host[]): void {
  const seen = new Map<string, Host>();
  for (const host of hosts) {
    for (const id of [host.statefulSet, JSON.stringify(host.selector)]) {
      const other = seen.get(id);
      if (other) {
        const place = ({ macros }: Host): string =>
          `shard ${macros.shardIndex} replica ${macros.replicaIndex}`;
        const reason = `by position, ${place(other)} and ${place(host)} would get the same name or labels`;
        const remedy = 'give clusters, shards and hosts names that differ in their first 15 characters';
        chi.inputs.reject(at(host.shard.cluster.spec), `${reason}; ${remedy}`);
      }
      seen.set(id, host);
    }
  }
}

export function layoutOf(chi: Installation): { clusters: Cluster[]; hosts: Host[] } {
  const given = chi.spec.configuration?.clusters;
  const specs = given?.length ? given : [{ name: 'cluster' }];
  const total = checkSize(chi, specs);
  const hosts: Host[] = [];
  const clusters = specs.map((spec, clusterIndex): Cluster => {
    const { name } = spec;
    if (RESERVED.includes(name))
      chi.inputs.reject(at(spec, 'name'), 'is taken by a built-in cluster; rename it');
    const cluster: Cluster = {
      name,
      spec,
      shards: [],
      selector: { ...chi.selector, [label('cluster')]: name },
      macros: { ...chi.macros, cluster: namePart(name), clusterIndex },
    };
    const first = hosts.length;
    for (const [row, size] of sizesOf(spec).entries()) {
      const shard = shardOf(cluster, row);
      cluster.shards.push(shard);
      for (let column = 0; column < size; column++) {
        const index = { shard: column, cluster: hosts.length - first, installation: hosts.length };
        const host = hostOf(chi, { shard, index, total, ...placeOf(shard, row, column) });
        shard.hosts.push(host);
        hosts.push(host);
      }
    }
    return cluster;
  });
  checkDistinct(chi, hosts);
  return { clusters, hosts };
}

import { kinds, type StatefulSet } from '../../../index.ts';
import { DRAINING, label } from '../labels.ts';
import { addressOf, type Host } from '../model/host.ts';
import type { Installation } from '../model/installation.ts';
import type { Cluster } from '../model/layout.ts';
import { at } from '../model/merge.ts';
import { mainContainer } from '../objects/container.ts';
import { isOn } from '../schema/values.ts';
import type { Departure } from '../settings.ts';

export interface Replica {
  address: string;
  port: number;
  secure: boolean;
  /** It is about to restart, so queries should prefer the others. */
  draining: boolean;
}

export interface ListedShard {
  internalReplication: boolean;
  weight?: number;
  replicas: Replica[];
}

/** The hosts that distributed queries may use, by cluster and by shard. */
export type Topology = Map<string, Map<string, ListedShard>>;

/** Notes the hosts that the spec no longer has, until they are forgotten. */
export function departuresOf({ inputs }: Installation, hosts: Host[]): Record<string, Departure> {
  const wanted = new Set(hosts.map(({ pod }) => pod));
  const roster = inputs.roster();
  const sets = new Map(inputs.live(kinds.StatefulSet).map((set) => [`${set.metadata.name}-0`, set]));
  const revise = (kept: Record<string, Departure>): Record<string, Departure> => {
    const leaving = [...new Set([...sets.keys(), ...roster.keys()])].filter((pod) => !wanted.has(pod));
    const note = (pod: string): Departure => ({
      replica: sets.get(pod)?.spec.serviceName ?? pod.replace(/-0$/, ''),
      joined: roster.has(pod),
    });
    return Object.fromEntries(leaving.map((pod) => [pod, kept[pod] ?? note(pod)]));
  };
  return inputs.remember('departures', () => ({}), revise);
}

/**
 * A host is listed once it has its tables. A new cluster has none yet and is listed whole, since rows that
 * were sharded over a part of it would end up on the wrong shards.
 */
function listedHosts({ inputs, generation }: Installation, cluster: Cluster): (host: Host) => boolean {
  const roster = inputs.roster();
  const hosts = cluster.shards.flatMap((shard) => shard.hosts);
  const shape = `${generation}/${hosts.length}`;
  const founding = inputs.remember(`founding/${cluster.name}`, () => shape) === shape;
  const nobody = ![...roster.values()].some((labels) => labels[label('cluster')] === cluster.name);
  return (host) => founding || nobody || roster.has(host.pod);
}

function departingReplica(chi: Installation, { spec }: StatefulSet, secure: boolean): Replica {
  const ports = mainContainer(spec.template.spec)?.ports ?? [];
  const port = (name: string): number | undefined => ports.find((each) => each.name === name)?.containerPort;
  const tls = secure || !port('tcp') ? port('secureclient') : undefined;
  return {
    address: addressOf(chi, spec.serviceName ?? ''),
    port: tls ?? port('tcp') ?? 9000,
    secure: tls !== undefined,
    draining: false,
  };
}

export function topologyOf(
  chi: Installation,
  clusters: Cluster[],
  departures: Record<string, Departure>,
): Topology {
  const { inputs } = chi;
  const draining = new Map(
    inputs.live(kinds.Pod).map(({ metadata }) => [metadata.name, metadata.annotations?.[DRAINING]]),
  );
  const topology: Topology = new Map();
  for (const cluster of clusters) {
    const listed = listedHosts(chi, cluster);
    const shards = cluster.shards.map(({ name, spec, hosts }): [string, ListedShard] => {
      inputs.ignore(at(spec, 'definitionType'), 'the lists and counts alone give the layout');
      const replicas = hosts.filter(listed).map(({ address, ports, secure, pod }) => ({
        address,
        port: ports.get(secure ? 'secureclient' : 'tcp') ?? 0,
        secure,
        draining: hosts.length > 1 && draining.get(pod) !== undefined,
      }));
      const internalReplication = isOn(spec.internalReplication) ?? hosts.length > 1;
      return [name, { internalReplication, weight: spec.weight, replicas }];
    });
    topology.set(cluster.name, new Map(shards));
  }

  // Until its drain withdraws it, a departing host is still read. A departing shard takes no new rows.
  const sets = inputs.live(kinds.StatefulSet).filter(({ metadata: { name, deletionTimestamp }, spec }) => {
    const staying = !deletionTimestamp && spec.replicas !== 0 && draining.get(`${name}-0`) !== 'remove';
    return staying && departures[`${name}-0`]?.joined;
  });
  sets.sort((a, b) => a.metadata.name.localeCompare(b.metadata.name, 'en', { numeric: true }));
  for (const set of sets) {
    const { [label('cluster')]: cluster = '', [label('shard')]: name = '' } =
      set.spec.selector.matchLabels ?? {};
    const shards = topology.get(cluster) ?? new Map<string, ListedShard>();
    const weight = clusters.some((each) => each.name === cluster) ? 0 : undefined;
    const shard = shards.get(name) ?? { internalReplication: true, weight, replicas: [] };
    const [first] = shards.values();
    shard.replicas.push(departingReplica(chi, set, first?.replicas[0]?.secure ?? false));
    // Two replicas that are both written to would store each row twice.
    const given = clusters.find((each) => each.name === cluster)?.shards.find((each) => each.name === name);
    shard.internalReplication = isOn(given?.spec.internalReplication) ?? true;
    topology.set(cluster, shards.set(name, shard));
  }
  return topology;
}

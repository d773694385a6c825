import { randomBytes } from 'node:crypto';
import { element, optionalElement, type XmlElement } from '../../../index.ts';
import type { Installation } from '../model/installation.ts';
import type { Cluster } from '../model/layout.ts';
import { at } from '../model/merge.ts';
import { metadataOf } from '../objects/metadata.ts';
import { isOn, type SecretKey } from '../schema/values.ts';
import type { ListedShard, Replica, Topology } from './topology.ts';

export const CLUSTER_SECRET_ENV = 'CLICKHOUSE_INTERNODE_CLUSTER_SECRET';

export interface ClusterSecrets {
  /** The `<secret>` of each cluster that has one. */
  elements: Map<string, XmlElement>;
  /** What fills the variable, and a fingerprint of its value. */
  source?: SecretKey & { fingerprint?: string };
}

function secretSource(chi: Installation, cluster: Cluster): ClusterSecrets['source'] {
  const { secret = {} } = cluster.spec;
  if (secret.valueFrom) {
    const reference = { ...secret.valueFrom.secretKeyRef };
    const data = chi.inputs.secret({ ...reference, keys: [reference.key], field: at(secret, 'valueFrom') });
    return { ...reference, fingerprint: data?.fingerprint(reference.key) };
  }
  if (!isOn(secret.auto)) return undefined;
  const name = `${chi.name}-${cluster.name}-auto-secret`;
  const make = (): Record<string, string> => ({ secret: randomBytes(24).toString('hex') });
  const data = chi.inputs.generated({ name, labels: metadataOf(chi, cluster).labels }, { make });
  return { name, key: 'secret', fingerprint: data.fingerprint() };
}

/** Pods have one variable for all clusters, which the first cluster that needs it fills. */
export function clusterSecretsOf(chi: Installation, clusters: Cluster[]): ClusterSecrets {
  const secrets: ClusterSecrets = { elements: new Map() };
  for (const cluster of clusters) {
    const { secret = {} } = cluster.spec;
    if (secret.value) {
      secrets.elements.set(cluster.name, element('secret', secret.value));
      continue;
    }
    const source = secretSource(chi, cluster);
    if (!source) continue;
    secrets.source ??= source;
    if (secret.valueFrom && (source.name !== secrets.source.name || source.key !== secrets.source.key)) {
      const reason = `all clusters share the first one's secret, from Secret ${secrets.source.name}`;
      chi.inputs.ignore(at(secret, 'valueFrom'), reason);
    }
    secrets.elements.set(cluster.name, element('secret', undefined, { from_env: CLUSTER_SECRET_ENV }));
  }
  return secrets;
}

function replicaElement({ address, port, secure, draining }: Replica): XmlElement {
  return element('replica', [
    element('host', address),
    element('port', port),
    element('secure', Number(secure)),
    draining && element('priority', 1000),
  ]);
}

function shardElement({ internalReplication, weight, replicas }: ListedShard): XmlElement {
  return element('shard', [
    element('internal_replication', internalReplication),
    optionalElement('weight', weight),
    ...replicas.map(replicaElement),
  ]);
}

/** The user's clusters, and the three that span the installation. */
export function remoteServers(topology: Topology, { elements }: ClusterSecrets): XmlElement {
  const clusters = [...topology].map(([name, shards]) => ({
    name,
    secret: elements.get(name),
    shards: [...shards.values()].filter((shard) => shard.replicas.length > 0),
  }));
  const shards = clusters.flatMap((cluster) => cluster.shards);
  const replicas = shards.flatMap((shard) => shard.replicas);
  const spanning = [
    { name: 'all-replicated', secret: undefined, shards: [{ internalReplication: true, replicas }] },
    {
      name: 'all-sharded',
      secret: clusters[0]?.secret,
      shards: replicas.map((replica) => ({ internalReplication: false, replicas: [replica] })),
    },
    {
      name: 'all-clusters',
      secret: undefined,
      shards: shards.map((shard) => ({ ...shard, weight: undefined })),
    },
  ];
  return element(
    'remote_servers',
    [...clusters, ...(replicas.length > 0 ? spanning : [])]
      .filter((cluster) => cluster.shards.length > 0)
      .map(({ name, secret, shards }) => element(name, [secret, ...shards.map(shardElement)])),
  );
}

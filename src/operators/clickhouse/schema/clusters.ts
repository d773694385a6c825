import { port, z } from '../../../index.ts';
import { clusterReconcile } from './reconcile.ts';
import { choice, count, flag, list, pathMap, section, text, valueFrom } from './values.ts';

export const templateNames = section('Which templates to use. The level nearest to a host wins.', {
  hostTemplate: text('Gives the ports.'),
  podTemplate: text('Gives the pod.'),
  dataVolumeClaimTemplate: text('Mounted at /var/lib/clickhouse. Without one, data goes with the pod.'),
  logVolumeClaimTemplate: text('Mounted at /var/log/clickhouse-server. Adds a container for reading logs.'),
  volumeClaimTemplate: text('An older name for dataVolumeClaimTemplate.'),
  serviceTemplate: text('The Service of the whole installation. Only in defaults.'),
  serviceTemplates: z.array(z.string()).optional().describe('More such Services. Only in defaults.'),
  clusterServiceTemplate: text('Adds a Service for each cluster.'),
  shardServiceTemplate: text('Adds a Service for each shard.'),
  replicaServiceTemplate: text('The Service of each host.'),
});

export const zookeeper = section('The ZooKeeper or Keeper ensemble that replication uses.', {
  nodes: list('Its servers.', {
    host: z.string().describe('A name or an address.'),
    port: port.optional().describe('2181 by default.'),
    secure: flag('Connects with TLS.'),
    availabilityZone: text('Lets ClickHouse prefer a server in its own zone.'),
  }),
  session_timeout_ms: z.int().min(0).optional().describe('How long a silent session lasts.'),
  operation_timeout_ms: z.int().min(0).optional().describe('How long one request may take.'),
  root: text('An existing node under which everything is kept.'),
  identity: text('"user:password", for digest authentication.'),
  use_compression: flag('Compresses the traffic; only Keeper can.'),
});

const inherited = {
  settings: pathMap('Server settings for the hosts below this level.'),
  files: pathMap('Files for conf.d of the hosts below this level.'),
  templates: templateNames,
};

const listeners = {
  insecure: flag('Opens the plain ports. On by default.'),
  secure: flag('Opens the TLS ports, and uses TLS between hosts. Give certificates in settings or files.'),
};

const ports = {
  tcpPort: port.optional().describe('The native protocol; 9000 by default.'),
  tlsPort: port.optional().describe('The native protocol over TLS; 9440 by default.'),
  httpPort: port.optional().describe('8123 by default.'),
  httpsPort: port.optional().describe('8443 by default.'),
  interserverHTTPPort: port.optional().describe('For replication; 9009 by default.'),
};

export const host = {
  name: text('Part of the names of its objects; "<shard>-<replica>" by default.'),
  ...listeners,
  ...ports,
  ...inherited,
};

const layout = section('The grid of hosts. Longer lists enlarge it.', {
  shardsCount: count('1 by default.'),
  replicasCount: count('1 by default.'),
  shards: list('The shards, by position.', {
    name: text('The {shard} macro; the position by default. Changing it replaces the shard.'),
    definitionType: text('Has no effect.'),
    weight: z.int().min(0).optional().describe('Its share of the rows that Distributed tables write.'),
    internalReplication: flag('Distributed tables write to one replica. On with several replicas.'),
    replicasCount: count('The replicas of this shard.'),
    replicas: list('Its hosts, by position.', host),
    ...inherited,
  }),
  replicas: list('The replicas, by position. Hosts inherit from them only if there is no list of shards.', {
    name: text('The position by default. Changing it replaces the hosts.'),
    shardsCount: count('Enlarges the number of shards.'),
    shards: list('Its hosts, by position.', host),
    ...ports,
    ...inherited,
  }),
});

export const clusters = list('The clusters. By default, one named "cluster" with one host.', {
  name: z
    .string()
    .regex(/^[a-z][a-z0-9-]*$/, 'must start with a letter, and hold lower-case letters, digits and hyphens')
    .describe('Its name in SQL and in the names of objects. Changing it replaces the cluster.'),
  layout,
  zookeeper,
  ...inherited,
  ...listeners,
  schemaPolicy: section('Which tables a new host gets.', {
    replica: choice(['All', 'None'], 'For a new replica of a shard; All by default.'),
    shard: choice(['All', 'DistributedTablesOnly', 'None'], 'For a new shard; All by default.'),
  }),
  secret: section('Lets distributed queries run as the user who started them.', {
    value: text('The secret itself, which is then kept in a ConfigMap.'),
    valueFrom: valueFrom.optional(),
    auto: flag('Generates one, in the Secret <name>-<cluster>-auto-secret.'),
  }),
  pdbManaged: flag('Keeps a disruption budget for each shard. On by default.'),
  pdbMaxUnavailable: count('How many replicas of a shard may be evicted at once; 1 by default.'),
  reconcile: section('Overrides spec.reconcile for this cluster.', clusterReconcile),
});

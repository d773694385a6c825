import type { k8s } from '../../index.ts';
import { knowsMembershipFlag, MEMBERSHIP_FLAG, MONITOR_PORT, nodeId } from './flags.ts';
import { foundingFlags } from './founding.ts';
import type { Mode } from './layout.ts';
import type { ServerGroup } from './names.ts';
import { partitionsConfigName } from './partitions.ts';
import type { Spec } from './schema.ts';
import { absolute, OWN_CLAIMS, OWN_VOLUME, type Store } from './store.ts';

export const NATS_PORT = 4222;
const PARTITIONS_DIRECTORY = '/etc/stan-partitions';

/** What decides how the servers of a group are started. Size is no part of it, so scaling restarts none. */
export interface Blueprint {
  spec: Spec;
  group: ServerGroup;
  mode: Mode;
  store: Store;
  image: string;
}

/** What one concern adds to a member's pod. */
export interface Part {
  flags?: string[];
  env?: k8s.V1EnvVar[];
  mounts?: { path: string; volume: k8s.V1Volume }[];
}

export function serverParts(blueprint: Blueprint, member: string): Part[] {
  const { spec, group, store } = blueprint;
  const nats = spec.natsSvc ? ['-nats_server', `nats://${spec.natsSvc}:${NATS_PORT}`] : [];
  return [
    { flags: ['-cluster_id', group.clusterId, ...nats, '-m', String(MONITOR_PORT), '-store', store.type] },
    ...(blueprint.mode === 'Raft' ? raft(blueprint, member) : []),
    store.type === 'file' ? files(blueprint, member) : {},
    blueprint.mode === 'FaultTolerance' ? faultTolerance(blueprint) : {},
    logging(blueprint),
    ...configuration(blueprint),
  ];
}

export function claimName(member: string): string {
  return `data-${member}`;
}

function raft({ group, image }: Blueprint, member: string): Part[] {
  return [
    { flags: ['-clustered', `--cluster_node_id=${nodeId(member)}`] },
    foundingFlags(group.clusterId, member),
    { flags: knowsMembershipFlag(image) ? [MEMBERSHIP_FLAG] : [] },
  ];
}

function files({ spec, group, mode, store }: Blueprint, member: string): Part {
  const { parent, volume, place } = store;
  const mount = (directory: string, volume: k8s.V1Volume): NonNullable<Part['mounts']> => [
    { path: absolute(spec.template?.spec?.containers?.[0], directory), volume },
  ];
  // Without a volume, a restart of the container alone would erase the store.
  const scratch = (directory: string, name: string): NonNullable<Part['mounts']> =>
    volume ? [] : mount(directory, { name, emptyDir: {} });

  if (!parent) {
    const raftLog = mode === 'Raft' && !volume;
    return {
      flags: ['-dir', 'store', ...(raftLog ? ['--cluster_log_path', 'raft'] : [])],
      mounts: [...scratch('store', OWN_VOLUME), ...(raftLog ? scratch('raft', 'stan-raft') : [])],
    };
  }
  return {
    flags:
      mode === 'FaultTolerance'
        ? ['-dir', `${parent}/${group.prefix}-1`]
        : ['-dir', `${parent}/${member}`, '--cluster_log_path', `${parent}/raft/${member}`],
    mounts:
      place === OWN_CLAIMS
        ? mount(parent, { name: OWN_VOLUME, persistentVolumeClaim: { claimName: claimName(member) } })
        : scratch(parent, OWN_VOLUME),
  };
}

function faultTolerance({ spec, group }: Blueprint): Part {
  const name = spec.config?.ftGroup || group.clusterId;
  return { flags: [`--ft_group=${group.partition ? `${name}-${group.partition.name}` : name}`] };
}

function logging({ spec: { config }, mode }: Blueprint): Part {
  return {
    flags: [
      ...(config?.debug ? ['-SD'] : []),
      ...(config?.trace ? ['-SV'] : []),
      ...(mode === 'Raft' && config?.raftLogging ? ['--cluster_raft_logging'] : []),
    ],
  };
}

function configuration({ spec, group: { clusterId, partition }, store }: Blueprint): Part[] {
  if (!partition) return [{ flags: spec.configFile ? ['-sc', spec.configFile] : [] }];
  const volume = { name: 'stan-partitions', configMap: { name: partitionsConfigName(clusterId) } };
  const channels = {
    flags: ['-sc', `${PARTITIONS_DIRECTORY}/${partition.name}.conf`],
    mounts: [{ path: PARTITIONS_DIRECTORY, volume }],
  };
  if (store.type !== 'SQL' || !partition.sql) return [channels];
  const { driver, source } = partition.sql;
  return [
    channels,
    {
      flags: [`--sql_driver=${driver}`, '--sql_source=$(STAN_SQL_SOURCE)'],
      env: [{ name: 'STAN_SQL_SOURCE', valueFrom: { secretKeyRef: source } }],
    },
  ];
}

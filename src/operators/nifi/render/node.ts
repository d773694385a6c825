import type { Inputs } from '../../../index.ts';
import type { Cluster } from '../schema/cluster.ts';
import type { ReadOnlyConfig } from '../schema/config.ts';
import type { NodeConfig, NodeSpec } from '../schema/node.ts';
import { type Version, versionOf } from '../version.ts';

/** A node's settings, looked up through the levels of the spec. A level is read only where it decides. */
export interface Node {
  id: number;
  spec: NodeSpec;
  image: string;
  version: Version | undefined;
  clustered: boolean;
  /** Its own, then its group's. */
  configs: NodeConfig[];
  /** Its own, then the cluster's. */
  levels: ReadOnlyConfig[];
  get<Key extends keyof NodeConfig>(key: Key): NodeConfig[Key] | undefined;
  setting<T>(pick: (level: ReadOnlyConfig) => T | undefined): T | undefined;
}

/** To NiFiKop, an empty string was the same as no value. */
function firstSet<Level, T>(levels: Level[], pick: (level: Level) => T | undefined): T | undefined {
  for (const level of levels) {
    const value = pick(level);
    if (value !== undefined && value !== '') return value;
  }
  return undefined;
}

/** Joins lists, keeping the first of the items that have one key. */
export function distinctBy<T>(items: T[], keyOf: (item: T) => unknown): T[] {
  const seen = new Set<unknown>();
  return items.filter((item) => !seen.has(keyOf(item)) && seen.add(keyOf(item)));
}

function groupOf({ spec: cluster }: Cluster, spec: NodeSpec, inputs: Inputs): NodeConfig | undefined {
  const name = spec.nodeConfigGroup;
  if (!name) return undefined;
  if (Object.hasOwn(cluster.nodeConfigGroups, name)) return cluster.nodeConfigGroups[name];
  const known = Object.keys(cluster.nodeConfigGroups).join(', ') || 'none';
  return inputs.reject(
    [spec, 'nodeConfigGroup'],
    `there is no group ${name}; spec.nodeConfigGroups has ${known}`,
  );
}

function nodeOf(cluster: Cluster, spec: NodeSpec, inputs: Inputs): Node {
  const configs = [spec.nodeConfig, groupOf(cluster, spec, inputs)].filter((config) => config !== undefined);
  const levels = [spec.readOnlyConfig, cluster.spec.readOnlyConfig];
  const get: Node['get'] = (key) => firstSet(configs, (config) => config[key]);
  const image =
    (get('image') ?? cluster.spec.clusterImage) ||
    inputs.reject('spec.clusterImage', `is required, since node ${spec.id} names no image of its own`);
  for (const key of ['maximumTimerDrivenThreadCount', 'maximumEventDrivenThreadCount']) {
    inputs.ignore(
      [spec.readOnlyConfig, key],
      'NiFi has one value for all nodes; set it in spec.readOnlyConfig',
    );
  }
  return {
    id: spec.id,
    spec,
    image,
    version: versionOf(image),
    clustered: get('isNode') ?? true,
    configs,
    levels,
    get,
    setting: (pick) => firstSet(levels, pick),
  };
}

export function nodesOf(cluster: Cluster, inputs: Inputs): Node[] {
  const { nodes, nodeConfigGroups } = cluster.spec;
  const repeated = nodes.find((node, index) => nodes.findIndex(({ id }) => id === node.id) < index);
  if (repeated) inputs.reject([repeated, 'id'], `another node has the id ${repeated.id}; give each its own`);
  for (const name of Object.keys(nodeConfigGroups)) {
    if (!nodes.some((node) => node.nodeConfigGroup === name)) {
      inputs.ignore([nodeConfigGroups, name], 'no node is in this group');
    }
  }
  return nodes.map((spec) => nodeOf(cluster, spec, inputs));
}

import type { Inputs, KubeObject } from '../../index.ts';
import type { Partition, Spec } from './schema.ts';
import type { StoreType } from './store.ts';

/** Whether some channel matches both patterns. */
export function overlap(a: string, b: string): boolean {
  const [left, right] = [a.split('.'), b.split('.')];
  for (const [index, ours] of left.entries()) {
    const theirs = right[index];
    if (theirs === undefined) return false;
    if (ours === '>' || theirs === '>') return true;
    if (ours !== theirs && ours !== '*' && theirs !== '*') return false;
  }
  return left.length === right.length;
}

/** Rejects partitions that could not run side by side. */
export function checkPartitions(spec: Spec, store: StoreType, inputs: Inputs): void {
  const partitions = spec.partitions ?? [];
  if (partitions.length > 0 && spec.configFile) {
    inputs.reject(
      'spec.configFile',
      "the server reads one file, and partitions need it for their channels; pass your settings as the template's args",
    );
  }
  partitions.forEach((partition, index) => {
    if (store !== 'SQL') inputs.ignore([partition, 'sql'], 'spec.store is not SQL');
    else if (!partition.sql) inputs.reject([partition, 'sql'], 'each partition needs a database of its own');
    for (const earlier of partitions.slice(0, index)) checkApart(partition, earlier, store, inputs);
  });
}

function checkApart(partition: Partition, other: Partition, store: StoreType, inputs: Inputs): void {
  if (partition.name === other.name) inputs.reject([partition, 'name'], 'give each partition its own name');
  const taken = [...other.channels];
  for (const channel of partition.channels) {
    const clash = taken.find((theirs) => overlap(channel, theirs));
    if (!clash) continue;
    inputs.reject(
      [partition, 'channels'],
      `${channel} overlaps ${clash} of partition ${other.name}; give each channel to one partition`,
    );
  }
  if (store !== 'SQL') return;
  const [ours, theirs] = [partition.sql?.source, other.sql?.source];
  if (ours?.name === theirs?.name && ours?.key === theirs?.key) {
    inputs.reject([partition, 'sql'], `partition ${other.name} uses this database; give each its own`);
  }
}

export function partitionsConfigName(clusterId: string): string {
  return `${clusterId}-partitions`;
}

/** One configuration file for each partition, in JSON, which the server's own format includes. */
export function partitionsConfig(clusterId: string, partitions: Partition[]): KubeObject {
  const fileOf = ({ channels }: Partition): string => {
    const store_limits = { channels: Object.fromEntries(channels.map((channel) => [channel, {}])) };
    return JSON.stringify({ streaming: { partitioning: true, store_limits } }, null, 2);
  };
  return {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: partitionsConfigName(clusterId) },
    data: Object.fromEntries(partitions.map((partition) => [`${partition.name}.conf`, fileOf(partition)])),
  };
}

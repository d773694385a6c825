import type { Labels } from '../../index.ts';
import type { Partition } from './schema.ts';

export const ownership = { common: { app: 'nats-streaming' }, owner: 'stan_cluster' };
export const PARTITION_LABEL = 'stan_partition';

/** Servers over one store: all of a resource's, or those of one partition. */
export interface ServerGroup {
  clusterId: string;
  /** Its members are `<prefix>-1` and up. */
  prefix: string;
  labels: Labels;
  partition: Partition | undefined;
}

export function groupOf(clusterId: string, partition?: Partition): ServerGroup {
  return {
    clusterId,
    prefix: partition ? `${clusterId}-${partition.name}` : clusterId,
    labels: {
      ...ownership.common,
      [ownership.owner]: clusterId,
      ...(partition && { [PARTITION_LABEL]: partition.name }),
    },
    partition,
  };
}

export function memberNames(prefix: string, count: number): string[] {
  return Array.from({ length: count }, (_, index) => `${prefix}-${index + 1}`);
}

export function highestOrdinal(members: Iterable<string>): number {
  return Math.max(0, ...[...members].map((name) => Number(/-(\d{1,2})$/.exec(name)?.[1] ?? 0)));
}

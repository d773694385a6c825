import { imageTag } from '../../index.ts';

/** A ClickHouse release as a number that can be compared: 23.8 is 2308. */
export type Version = number;

/** The first release that has each of the things that not every server has. */
export const since = {
  flushDistributed: 1911,
  dropReplica: 2006,
  tableUuids: 2010,
  /** Also reloads its ZooKeeper servers. */
  tunedProfile: 2101,
  restoreReplica: 2107,
  functions: 2111,
  deprecations: 2208,
  lightweightSync: 2304,
  shownSecrets: 2305,
  databaseReplicas: 2308,
  dropSizeSetting: 2312,
} as const;

/** Reads `23.8.1.2`. What is no release, such as `latest`, counts as the newest. */
export function parseVersion(text: string): Version {
  const [, year, month] = /^(1[89]|[2-9]\d)\.(\d\d?)(?!\d)/.exec(text) ?? [];
  return year ? Number(year) * 100 + Number(month) : Number.POSITIVE_INFINITY;
}

export function versionOfImage(image: string | undefined): Version {
  return parseVersion(imageTag(image) ?? '');
}

import { z } from '../../../index.ts';
import { choice, flag, section } from './values.ts';

const runtime = section('How many shards of a cluster restart at once. By default, all.', {
  reconcileShardsThreadsNumber: z.int().min(1).optional().describe('At most this many shards.'),
  reconcileShardsMaxConcurrencyPercent: z
    .int()
    .min(0)
    .max(100)
    .optional()
    .describe('At most this share of the shards, and at least one.'),
});

const host = section('What happens when a host is added, restarted or removed.', {
  wait: section('What to wait for.', {
    exclude: flag('Before a restart, wait until its shard prefers other replicas. On by default.'),
    queries: flag('Before a host stops, wait up to five minutes for running queries. On by default.'),
    include: flag('Before a host serves, wait until it has the current configuration. On by default.'),
    replicas: section('Waiting for replication.', {
      all: flag('A restarted replica catches up before it serves. On by default.'),
      new: flag('A new replica fetches its data before it serves. On by default.'),
      delay: z.int().min(0).optional().describe('The lag that counts as caught up; 10 seconds by default.'),
    }),
    probes: section('Waiting for probes.', {
      startup: flag('Adds a startup probe to a container that has none.'),
      readiness: flag('Wait for the readiness probe. This is always done.'),
    }),
  }),
  drop: section('What to clear from ZooKeeper.', {
    replicas: section('Which replicas to drop.', {
      onDelete: flag('A replica that was removed. On by default.'),
      onLostVolume: flag('A replica that lost its disk, so that it can be rebuilt. On by default.'),
      active: flag('A replica that still has a session. This is never done.'),
    }),
  }),
});

export const clusterReconcile = { runtime, host };

const fates = {
  statefulSet: choice(['Retain', 'Delete'], 'For StatefulSets.'),
  pvc: choice(['Retain', 'Delete'], 'For claims.'),
  configMap: choice(['Retain', 'Delete'], 'For ConfigMaps.'),
  service: choice(['Retain', 'Delete'], 'For Services.'),
};

const expansion = { enabled: flag('Expands macros such as {chi} in its keys and values.') };

export const reconcile = {
  policy: choice(['wait', 'nowait'], '"nowait" turns off host.wait.exclude and host.wait.queries.'),
  configMapPropagationTimeout: z
    .int()
    .min(0)
    .optional()
    .describe('The longest that host.wait.exclude waits, in seconds. No limit by default.'),
  cleanup: section('What happens to objects that are left over.', {
    unknownObjects: section('Objects that the spec no longer has: deleted, except for claims.', fates),
    reconcileFailedObjects: section('Objects whose update failed: always kept.', fates),
  }),
  macros: section('Macros in the configuration.', {
    sections: section('Where they are expanded. By default, nowhere.', {
      users: section('configuration.users', expansion),
      profiles: section('configuration.profiles', expansion),
      quotas: section('configuration.quotas', expansion),
      settings: section('Settings at every level.', expansion),
      files: section('Files at every level.', expansion),
    }),
  }),
  ...clusterReconcile,
};
